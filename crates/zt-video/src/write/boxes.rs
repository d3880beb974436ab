//! The boxes that describe a movie. Sections are those of ISO 14496-12.

use super::colors::Colors;

/// The version that makes times 64 bits wide, with no flags; and the other version.
const WIDE: &[u8] = &[1, 0, 0, 0];
const PLAIN: &[u8] = &[0; 4];

const IDENTITY: [u32; 9] = [0x1_0000, 0, 0, 0, 0x1_0000, 0, 0, 0, 0x4000_0000];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Media {
    /// The width and height, the shape of a pixel, and the EXIF orientation.
    Video {
        size: [u16; 2],
        aspect: f64,
        orientation: u8,
    },
    Audio,
}

/// Where the samples of a track lie.
#[derive(Default)]
pub(super) struct Samples {
    pub(super) sizes: Vec<u32>,
    /// The keyframes, counted from 1.
    pub(super) keys: Vec<u32>,
    /// The offset of each run of samples, and how many it has.
    pub(super) chunks: Vec<(u64, u32)>,
    /// Where the last sample ends.
    pub(super) end: u64,
}

pub(super) struct Track {
    pub(super) media: Media,
    /// Its sample entry.
    pub(super) entry: Vec<u8>,
    pub(super) timescale: u32,
    /// The seconds before it begins.
    pub(super) delay: f64,
    /// The ticks at its start that are not played.
    pub(super) skipped: u64,
    pub(super) durations: Vec<u32>,
    pub(super) samples: Samples,
}

impl Track {
    fn ticks(&self) -> u64 {
        self.durations.iter().copied().map(u64::from).sum()
    }

    /// Its delay and its length, in ticks of the movie.
    fn span(&self, timescale: u32) -> (u64, u64) {
        let played = u128::from(self.ticks() - self.skipped) * u128::from(timescale);
        let delay = (self.delay * f64::from(timescale)).round().min(i64::MAX as f64);
        (delay as u64, played.div_ceil(self.timescale.into()) as u64)
    }
}

fn boxed(kind: &[u8; 4], parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&(8 + body.len() as u32).to_be_bytes()[..], kind, &body].concat()
}

fn halves(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

fn words(values: &[u32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

/// A box that counts its rows.
fn table(kind: &[u8; 4], version: &[u8], rows: impl Iterator<Item = Vec<u8>>) -> Vec<u8> {
    let rows: Vec<_> = rows.collect();
    boxed(kind, &[version, &words(&[rows.len() as u32]), &rows.concat()])
}

pub(super) fn file_type() -> Vec<u8> {
    boxed(b"ftyp", &[b"isom", &[0; 4], b"isomiso2avc1mp41"])
}

/// Section 8.2. Times of creation are zero, so that the same arrays give the same file.
pub(super) fn movie(tracks: &[Track]) -> Vec<u8> {
    // The sound is the last track, and its clock is the one that must not round.
    let timescale = tracks.last().map_or(1, |track| track.timescale);
    let spans = tracks.iter().map(|track| track.span(timescale));
    let duration = spans.map(|(delay, len)| delay.saturating_add(len)).max().unwrap_or(0);
    let times = [&[0; 16][..], &timescale.to_be_bytes(), &duration.to_be_bytes()].concat();
    let (rate_and_volume, next_id) =
        (words(&[0x1_0000, 0x100_0000, 0, 0]), tracks.len() as u32 + 1);
    let header = boxed(
        b"mvhd",
        &[WIDE, &times, &rate_and_volume, &words(&IDENTITY), &[0; 24], &words(&[next_id])],
    );
    let tracks: Vec<_> =
        tracks.iter().zip(1..).map(|(one, id)| track(one, id, timescale)).collect();
    boxed(b"moov", &[&header, &tracks.concat()])
}

/// Sections 8.3 and 8.6.6.
fn track(track: &Track, id: u32, movie_timescale: u32) -> Vec<u8> {
    let (delay, len) = track.span(movie_timescale);
    let (volume, shown, matrix) = match track.media {
        Media::Video { size: [width, height], aspect, orientation } => {
            let shown = [(f64::from(width) * aspect * 65536.0) as u32, u32::from(height) << 16];
            (0, shown, matrix(orientation, shown))
        }
        Media::Audio => (0x100, [0, 0], IDENTITY),
    };
    let enabled_and_in_movie = [1, 0, 0, 3];
    let header = [
        &enabled_and_in_movie[..],
        &[0; 16],
        &words(&[id, 0]),
        &delay.saturating_add(len).to_be_bytes(),
        &halves(&[0, 0, 0, 0, 0, 0, volume, 0]),
        &words(&matrix),
        &words(&shown),
    ];
    // An edit that starts at -1 shows nothing.
    let edits = [(delay, u64::MAX), (len, track.skipped)].into_iter().filter(|edit| edit.0 > 0);
    let edits = edits
        .map(|(len, from)| [&len.to_be_bytes()[..], &from.to_be_bytes(), &[0, 1, 0, 0]].concat());
    boxed(
        b"trak",
        &[
            &boxed(b"tkhd", &header),
            &boxed(b"edts", &[&table(b"elst", WIDE, edits)]),
            &media(track),
        ],
    )
}

/// Section 6.2.2: turns the picture upright, and moves it back to the origin.
fn matrix(orientation: u8, [width, height]: [u32; 2]) -> [u32; 9] {
    let turn: [i32; 4] = match orientation {
        2 => [-1, 0, 0, 1],
        3 => [-1, 0, 0, -1],
        4 => [1, 0, 0, -1],
        5 => [0, 1, 1, 0],
        6 => [0, 1, -1, 0],
        7 => [0, -1, -1, 0],
        8 => [0, -1, 1, 0],
        _ => return IDENTITY,
    };
    let back = |across, down| u32::from(across < 0) * width + u32::from(down < 0) * height;
    let [a, b, c, d] = turn.map(|factor| (factor << 16).cast_unsigned());
    [a, b, 0, c, d, 0, back(turn[0], turn[2]), back(turn[1], turn[3]), IDENTITY[8]]
}

/// Section 8.4.
fn media(track: &Track) -> Vec<u8> {
    let no_language = [0x55, 0xc4, 0, 0];
    let times = [&track.timescale.to_be_bytes()[..], &track.ticks().to_be_bytes()].concat();
    let header = boxed(b"mdhd", &[WIDE, &[0; 16], &times, &no_language]);
    let (handler, kind) = match track.media {
        Media::Video { .. } => (b"vide", boxed(b"vmhd", &[&words(&[1, 0, 0])])),
        Media::Audio => (b"soun", boxed(b"smhd", &[&[0; 8]])),
    };
    let in_this_file = boxed(b"url ", &[&words(&[1])]);
    let place = boxed(b"dinf", &[&boxed(b"dref", &[PLAIN, &words(&[1]), &in_this_file])]);
    let information = boxed(b"minf", &[&kind, &place, &sample_table(track)]);
    boxed(b"mdia", &[&header, &boxed(b"hdlr", &[&[0; 8], handler, &[0; 13]]), &information])
}

/// Sections 8.5 to 8.7.
fn sample_table(track: &Track) -> Vec<u8> {
    let Samples { sizes, keys, chunks, .. } = &track.samples;
    let count = sizes.len() as u32;
    let runs =
        track.durations.chunk_by(PartialEq::eq).map(|run| words(&[run.len() as u32, run[0]]));
    let numbered: Vec<_> = (1..).zip(chunks).map(|(number, chunk)| [number, chunk.1, 1]).collect();
    let layout = numbered.chunk_by(|a, b| a[1] == b[1]).map(|run| words(&run[0]));
    let offsets = if chunks.iter().all(|chunk| u32::try_from(chunk.0).is_ok()) {
        table(b"stco", PLAIN, chunks.iter().map(|chunk| words(&[chunk.0 as u32])))
    } else {
        table(b"co64", PLAIN, chunks.iter().map(|chunk| chunk.0.to_be_bytes().to_vec()))
    };
    let access = match track.media {
        Media::Video { .. } => boxed(b"stss", &[PLAIN, &words(&[keys.len() as u32]), &words(keys)]),
        // Section 10.1: each packet needs the one before. Without this, Apple's players assume a
        // delay of their own.
        Media::Audio => [
            boxed(b"sgpd", &[WIDE, b"roll", &words(&[2, 1]), &(-1_i16).to_be_bytes()]),
            boxed(b"sbgp", &[PLAIN, b"roll", &words(&[1, count, 1])]),
        ]
        .concat(),
    };
    let tables = [
        boxed(b"stsd", &[PLAIN, &words(&[1]), &track.entry]),
        table(b"stts", PLAIN, runs),
        table(b"stsc", PLAIN, layout),
        boxed(b"stsz", &[PLAIN, &words(&[0, count]), &words(sizes)]),
        offsets,
        access,
    ];
    boxed(b"stbl", &[&tables.concat()])
}

/// Section 12.1, with the configuration record of ISO 14496-15 for units that have 4-byte lengths.
pub(super) fn avc_entry(
    size: [u16; 2],
    aspect: f64,
    [sequence, picture]: [&[u8]; 2],
    colors: Colors,
) -> Vec<u8> {
    let sized = |set: &[u8]| [&halves(&[set.len() as u16]), set].concat();
    let record = boxed(
        b"avcC",
        &[&[1], &sequence[1..4], &[0xff, 0xe1], &sized(sequence), &[1], &sized(picture)],
    );
    let codes = halves(&[colors.primaries, colors.transfer, colors.matrix].map(u16::from));
    let color = boxed(b"colr", &[b"nclx", &codes, &[0]]);
    // The denominator has the factors of every ratio in H.264's table E-1.
    let spacing = if aspect == 1.0 { [1, 1] } else { [(aspect * 59400.0).round() as u32, 59400] };
    let dots_per_inch = words(&[72 << 16, 72 << 16, 0]);
    let fields = [
        &words(&[0, 1, 0, 0, 0, 0])[..],
        &halves(&size),
        &dots_per_inch,
        &[0, 1],
        &[0; 32],
        &halves(&[24, 0xffff]),
    ];
    boxed(b"avc1", &[&fields.concat(), &record, &color, &boxed(b"pasp", &[&words(&spacing)])])
}

/// Section 12.2, with the descriptors of ISO 14496-1. A rate that the entry cannot hold is left to
/// the configuration.
pub(super) fn aac_entry(rate: u32, channels: u16, bit_rate: u32, config: &[u8]) -> Vec<u8> {
    let described = |tag: u8, parts: &[&[u8]]| {
        let body = parts.concat();
        [&[tag, body.len() as u8][..], &body].concat()
    };
    let (audio_stream, buffer_len) = ([0x40, 0x15], (768 * u32::from(channels)).to_be_bytes());
    let decoder = described(
        4,
        &[&audio_stream, &buffer_len[1..], &words(&[bit_rate, 0]), &described(5, &[config])],
    );
    let stream = described(3, &[&[0; 3], &decoder, &described(6, &[&[2]])]);
    let fields = halves(&[channels, 16, 0, 0, u16::try_from(rate).unwrap_or(0), 0]);
    boxed(b"mp4a", &[&words(&[0, 1, 0, 0]), &fields, &boxed(b"esds", &[PLAIN, &stream])])
}
