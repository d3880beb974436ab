//! Opens the fixtures, and reads the numbers that their frames show.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use zt_core::{Archive, Context, Entry, Format, ReadAt, Result, Source, Tensor};
use zt_video::{Asf, Avi, Flv, Matroska, Mp4, MpegPs, MpegTs};

/// The values of `builtin_only` that choose different decoders in this build.
pub(crate) const DECODERS: &[bool] = if cfg!(any(feature = "ffmpeg", feature = "ffmpeg-bundled")) {
    &[true, false]
} else {
    &[true]
};

/// The clips that the built-in decoders read, and the numbers that they show.
pub(crate) const BUILT_IN: &[(&str, Range<usize>)] = &[
    ("b_frames.avi", 0..40),
    ("b_frames.mkv", 0..40),
    ("b_frames.mp4", 0..40),
    ("baseline.mp4", 0..40),
    ("clusters.mkv", 0..40),
    ("cropped.mp4", 0..40),
    ("dropped_frames.avi", 0..40),
    ("edit_list.mp4", 17..40),
    ("faststart.mov", 0..40),
    ("fragmented.mp4", 0..40),
    ("interlaced.mp4", 0..40),
    ("intra_refresh.mp4", 0..40),
    ("late_start.mkv", 0..40),
    ("late_start.mp4", 0..40),
    ("mjpeg.avi", 0..40),
    ("no_first_keyframe.mp4", 12..40),
    ("no_offsets.mp4", 0..40),
    ("open_gop.avi", 0..40),
    ("open_gop.mp4", 0..40),
    ("open_start.mkv", 12..40),
    ("recording.mp4", 0..40),
    ("short_open_gop.mp4", 0..40),
    ("slices.mp4", 0..40),
    ("sound_pcm.avi", 0..40),
    ("streamed.avi", 0..40),
    ("streamed.mkv", 0..40),
    ("ten_bit_422.mp4", 0..40),
    ("variable_rate.mkv", 0..40),
    ("variable_rate.mp4", 0..40),
];

/// The clips that need libavcodec, how many frames they show, and what a refusal calls their codec.
pub(crate) const NEED_FFMPEG: &[(&str, usize, &str)] = &[
    ("needs_ffmpeg_444.mp4", 40, "4:4:4"),
    ("needs_ffmpeg_av1.mp4", 40, "AV1"),
    ("needs_ffmpeg_ffv1.mkv", 40, "FFV1"),
    ("needs_ffmpeg_hevc.mp4", 40, "HEVC"),
    ("needs_ffmpeg_hevc_10_bit.mkv", 40, "HEVC"),
    ("needs_ffmpeg_hevc_slices.mp4", 40, "HEVC"),
    ("needs_ffmpeg_mpeg2.mkv", 40, "MPEG-2"),
    ("needs_ffmpeg_mpeg4.avi", 40, "MPEG-4"),
    ("needs_ffmpeg_vp8.webm", 40, "VP8"),
    ("needs_ffmpeg_vp9.webm", 40, "VP9"),
    ("needs_ffmpeg_xvid.avi", 38, "MPEG-4"),
];

pub(crate) fn bytes(name: &str) -> Vec<u8> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/video");
    std::fs::read(format!("{folder}/{name}")).unwrap()
}

pub(crate) fn source(name: &str) -> Source {
    Source::from_bytes(bytes(name)).with_name(name)
}

/// Opens `source` as the container that its name ends with.
pub(crate) fn open_source(source: &Source, builtin_only: bool, threads: usize) -> Result<Archive> {
    open_with(source, builtin_only, &Context::new().with_threads(threads))
}

pub(crate) fn open_with(source: &Source, builtin_only: bool, context: &Context) -> Result<Archive> {
    let format: Box<dyn Format> = match source.name().unwrap().extension().unwrap().to_str() {
        Some("avi") => Box::new(Avi::new().builtin_only(builtin_only)),
        Some("mkv" | "webm") => Box::new(Matroska::new().builtin_only(builtin_only)),
        Some("ts" | "m2ts") => Box::new(MpegTs::new()),
        Some("mpg") => Box::new(MpegPs::new()),
        Some("flv") => Box::new(Flv::new()),
        Some("wmv") => Box::new(Asf::new()),
        #[cfg(feature = "ogv")]
        Some("ogv") => Box::new(zt_video::Ogv::new()),
        _ => Box::new(Mp4::new().builtin_only(builtin_only)),
    };
    format.open(source, context)
}

pub(crate) fn open(name: &str) -> Archive {
    open_source(&source(name), false, 1).unwrap()
}

pub(crate) fn open_bytes(name: &str, bytes: &[u8], builtin_only: bool) -> Result<Archive> {
    open_source(&named(name, bytes), builtin_only, 1)
}

pub(crate) fn named(name: &str, bytes: &[u8]) -> Source {
    Source::from_bytes(bytes.to_vec()).with_name(name)
}

/// Where `pattern` starts in `file`, each time.
pub(crate) fn find_all(file: &[u8], pattern: &[u8]) -> Vec<usize> {
    (0..file.len()).filter(|&offset| file[offset..].starts_with(pattern)).collect()
}

pub(crate) fn video(name: &str, builtin_only: bool, threads: usize) -> Entry {
    open_source(&source(name), builtin_only, threads).unwrap().entry("video").unwrap().clone()
}

/// The number that each frame shows in eight blocks along its top.
pub(crate) fn numbers(frames: &Tensor) -> Vec<usize> {
    let &[_, height, width, channels] = frames.shape() else { panic!("{:?}", frames.shape()) };
    let number = |frame: &[u8]| {
        let is_lit =
            |bit: usize| frame[(height / 6 * width + (2 * bit + 1) * width / 16) * channels] > 128;
        (0..8).map(|bit| usize::from(is_lit(bit)) << bit).sum()
    };
    frames.bytes().chunks(height * width * channels).map(number).collect()
}

pub(crate) fn timestamps(archive: &Archive) -> Vec<f64> {
    archive.entry("timestamps").unwrap().read().unwrap().as_slice().unwrap().to_vec()
}

/// Where the body of the last MP4 box of that type starts.
pub(crate) fn box_body(file: &[u8], kind: &[u8; 4]) -> usize {
    file.windows(4).rposition(|window| window == kind).unwrap() + 4
}

pub(crate) fn word(file: &[u8], offset: usize) -> usize {
    u32::from_be_bytes(file[offset..][..4].try_into().unwrap()) as usize
}

pub(crate) fn set_word(file: &mut [u8], offset: usize, value: usize) {
    file[offset..][..4].copy_from_slice(&(value as u32).to_be_bytes());
}

/// The bytes of each sample of an MP4 file that has one chunk.
pub(crate) fn samples(file: &[u8]) -> Vec<Range<usize>> {
    let (sizes, mut offset) = (box_body(file, b"stsz"), word(file, box_body(file, b"stco") + 8));
    let sample = |number| {
        let start = offset;
        offset += word(file, sizes + 12 + 4 * number);
        start..offset
    };
    (0..word(file, sizes + 8)).map(sample).collect()
}

struct Metered(Vec<u8>, Arc<AtomicU64>);

impl ReadAt for Metered {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.1.fetch_add(buffer.len() as u64, Ordering::Relaxed);
        buffer.copy_from_slice(&self.0[offset as usize..][..buffer.len()]);
        Ok(())
    }
}

/// A source, and a function that gives the bytes read from it since it was last called.
pub(crate) fn metered(name: &str) -> (Source, impl Fn() -> usize + use<>) {
    let meter = Arc::new(AtomicU64::new(0));
    let source = Source::from_reader(Metered(bytes(name), meter.clone())).with_name(name);
    (source, move || meter.swap(0, Ordering::Relaxed) as usize)
}
