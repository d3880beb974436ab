//! Turns frames into the samples of an H.264 track.

use yuv::{
    YuvChromaSubsampling, YuvConversionMode, YuvPlanarImageMut, YuvRange, YuvStandardMatrix,
};
use zt_avcodec::H264Encoder;
use zt_core::{Axis, Batches, DType, Entry, Error, Result, Tensor, Value};

use super::boxes::{self, Media, Samples, Track};
use super::colors::Colors;
use super::muxer::Muxer;
use super::sps;
use super::timing::Timing;

/// About how many bytes of frames are read at once.
const BATCH_BYTES: usize = 32 << 20;

/// A keyframe comes every two seconds, but no more often than this, nor less.
const MIN_GROUP: f64 = 12.0;
const MAX_GROUP: f64 = 250.0;

pub(super) struct Pictures {
    batches: Batches,
    /// The frames that have been read, and how many of them are written.
    batch: Option<(Tensor, usize)>,
    /// Height, width and channels.
    shape: [usize; 3],
    /// A frame as RGB, with its edges repeated to fill whole macroblocks.
    padded: Vec<u8>,
    planes: YuvPlanarImageMut<'static, u8>,
    encoder: H264Encoder,
    colors: Colors,
    pixel_aspect: Option<f64>,
    orientation: u8,
    timing: Timing,
    group: usize,
    elapsed: u64,
    /// The sequence and picture parameter sets.
    sets: [Vec<u8>; 2],
    samples: Samples,
}

impl Pictures {
    pub(super) fn new(entry: &Entry, timing: Timing, quality: u8) -> Result<Self> {
        let shape @ [height, width, channels] = frame_shape(entry)?;
        let fps = timing.durations.len() as f64 / timing.seconds();
        // Six steps double the error. Below 10, the conversion to 4:2:0 loses more than coding does.
        let quantizer = (51.4 - 0.414 * f64::from(quality)).round() as u8;
        let [across, down] = [width, height].map(|side| side.div_ceil(H264Encoder::BLOCK));
        let encoder = H264Encoder::new(across, down, fps, quantizer)?;
        let [across, down] = [across, down].map(|blocks| blocks * H264Encoder::BLOCK);
        Ok(Self {
            batches: entry.batches((BATCH_BYTES / (height * width * channels)).max(1))?,
            batch: None,
            shape,
            padded: vec![0; across * down * 3],
            planes: YuvPlanarImageMut::alloc(
                across as u32,
                down as u32,
                YuvChromaSubsampling::Yuv420,
            ),
            encoder,
            colors: Colors::of(entry),
            pixel_aspect: entry.attributes().get("pixel_aspect").and_then(Value::as_float),
            orientation: entry.attributes().get("orientation").and_then(Value::as_int).unwrap_or(1),
            timing,
            group: (2.0 * fps).clamp(MIN_GROUP, MAX_GROUP).round() as usize,
            elapsed: 0,
            sets: Default::default(),
            samples: Samples::default(),
        })
    }

    pub(super) fn len(&self) -> usize {
        self.timing.durations.len()
    }

    pub(super) fn start(&self) -> Option<f64> {
        self.timing.start
    }

    pub(super) fn seconds(&self) -> f64 {
        self.timing.seconds()
    }

    /// The most that its tables of sizes, keyframes and durations take.
    pub(super) fn table_len(&self) -> usize {
        8 * self.len() + 8 * self.timing.durations.chunk_by(PartialEq::eq).count()
    }

    /// When the next frame is shown, if any is left.
    pub(super) fn next_time(&self) -> Option<f64> {
        let seconds = self.elapsed as f64 / f64::from(self.timing.timescale);
        (self.samples.sizes.len() < self.len()).then_some(seconds)
    }

    pub(super) fn write_next(&mut self, muxer: &mut Muxer<'_, '_>) -> Result<()> {
        let index = self.samples.sizes.len();
        self.read_next()?;
        let stride = self.planes.width * 3;
        let (range, matrix) = (YuvRange::Limited, YuvStandardMatrix::Bt601);
        yuv::rgb_to_yuv420(
            &mut self.planes,
            &self.padded,
            stride,
            range,
            matrix,
            YuvConversionMode::Balanced,
        )
        .map_err(Error::invalid)?;
        let YuvPlanarImageMut { y_plane, u_plane, v_plane, .. } = &self.planes;
        let planes = [y_plane.borrow(), u_plane.borrow(), v_plane.borrow()];
        let (mut sample, mut is_key) = (Vec::new(), false);
        for unit in self.encoder.encode(planes, index.is_multiple_of(self.group))? {
            // The types of ITU-T H.264, table 7-1. The parameter sets belong in the sample entry.
            match unit.first().map(|header| header & 31) {
                Some(7) => self.sets[0] = unit,
                Some(8) => self.sets[1] = unit,
                kind => {
                    is_key |= kind == Some(5);
                    sample.extend((unit.len() as u32).to_be_bytes());
                    sample.extend(unit);
                }
            }
        }
        self.elapsed += u64::from(self.timing.durations[index]);
        muxer.push(&mut self.samples, &sample, is_key)
    }

    /// Fills `padded`.
    fn read_next(&mut self) -> Result<()> {
        let (batch, used) = match &mut self.batch {
            Some(batch) if batch.1 < batch.0.shape()[0] => batch,
            spent => {
                *spent = None;
                let next = self.batches.next().transpose()?.filter(|batch| batch.shape()[0] > 0);
                spent.insert((next.ok_or_else(|| Error::damaged("the frames end early"))?, 0))
            }
        };
        let [height, width, channels] = self.shape;
        let row_len = width * channels;
        let frame = &batch.bytes()[*used * height * row_len..][..height * row_len];
        *used += 1;
        if channels % 2 == 0 && frame.chunks_exact(channels).any(|pixel| pixel[channels - 1] != 255)
        {
            return Err(Error::unsupported(
                "H.264 has no transparency; read the frames with `color` set to `rgb`",
            ));
        }
        for (at, padded) in self.padded.chunks_exact_mut(self.planes.width as usize * 3).enumerate()
        {
            let row = &frame[at.min(height - 1) * row_len..][..row_len];
            let (pixels, edge) = padded.as_chunks_mut::<3>().0.split_at_mut(width);
            let pairs = pixels.iter_mut().zip(row.chunks_exact(channels));
            match channels {
                3 => pixels.as_flattened_mut().copy_from_slice(row),
                4 => pairs.for_each(|(rgb, rgba)| rgb.copy_from_slice(&rgba[..3])),
                _ => pairs.for_each(|(rgb, gray)| rgb.fill(gray[0])),
            }
            edge.fill(pixels[width - 1]);
        }
        Ok(())
    }

    pub(super) fn finish(self, delay: f64) -> Result<Track> {
        // 4:2:0 is cropped two pixels at a time, so only the sample entry can state an odd side.
        // Players that go by the stream alone show one repeated row or column more.
        let [height, width, _] = self.shape;
        let excess = |coded: u32, side: usize| coded as usize - side.next_multiple_of(2);
        let excess = (excess(self.planes.width, width), excess(self.planes.height, height));
        let sequence = sps::rewrite(&self.sets[0], excess, self.colors)
            .ok_or_else(|| Error::unsupported("the H.264 encoder gave an unusual parameter set"))?;
        let size = [width as u16, height as u16];
        let aspect =
            self.pixel_aspect.filter(|aspect| (0.01..100.0).contains(aspect)).unwrap_or(1.0);
        Ok(Track {
            media: Media::Video { size, aspect, orientation: self.orientation },
            entry: boxes::avc_entry(size, aspect, [&sequence, &self.sets[1]], self.colors),
            timescale: self.timing.timescale,
            delay,
            skipped: 0,
            durations: self.timing.durations,
            samples: self.samples,
        })
    }
}

/// The height, width and channels of a frame.
fn frame_shape(entry: &Entry) -> Result<[usize; 3]> {
    let dtype = entry.dtype()?;
    if *dtype != DType::U8 {
        return Err(Error::unsupported(format!(
            "H.264 is written from uint8, not {dtype}; convert the frames"
        )));
    }
    let (shape, axes) = (entry.exact_shape()?, entry.axes());
    let has_axes = |wanted: &[Axis]| axes.as_deref().map(|axes| axes == wanted);
    let grey = [Axis::Frame, Axis::Height, Axis::Width];
    let colour = [Axis::Frame, Axis::Height, Axis::Width, Axis::Channel];
    match shape[..] {
        [_, height @ (1..), width @ (1..), channels @ 1..=4]
            if has_axes(&colour) != Some(false) =>
        {
            Ok([height, width, channels])
        }
        // A plain array that ends in so short an axis is one picture.
        [_, height @ (1..), width @ (1..)] if has_axes(&grey).unwrap_or(width > 4) => {
            Ok([height, width, 1])
        }
        _ => Err(Error::unsupported(format!(
            "a movie is (frames, height, width, 3), or grey (frames, height, width), not {shape:?}"
        ))),
    }
}
