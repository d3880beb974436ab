//! What the tracks of a movie share (ISO 14496-12, section 8.2).

use zt_bmff::{Clock, FullBox, Mp4Box};
use zt_core::Result;
use zt_core::codec::Fields;

use crate::listing::Ending;

/// The part `[a, b, c, d]` of a matrix that turns and flips: (x, y) goes to (ax + cy, bx + dy).
type Turn = [f64; 4];

pub(super) struct Headers {
    pub(super) file: Mp4Box,
    pub(super) moov: Mp4Box,
    pub(super) fragments: Vec<Mp4Box>,
    /// How the list of fragments ends.
    pub(super) ending: Ending,
    /// The ticks in a second of the movie's own time.
    pub(super) timescale: u32,
    /// In seconds.
    pub(super) duration: Option<f64>,
    turn: Option<Turn>,
}

impl Headers {
    pub(super) fn new(
        file: Mp4Box,
        moov: Mp4Box,
        fragments: Vec<Mp4Box>,
        ending: Ending,
    ) -> Result<Self> {
        let mvhd = moov.require(b"mvhd")?;
        let clock = Clock::read(&mvhd)?;
        let timescale = timescale(clock);
        let duration = clock.duration.map(|ticks| ticks as f64 / f64::from(timescale));
        // Some writers leave the matrix all zeros.
        let turn = turn(&mvhd, 20).ok().filter(|[a, b, c, d]| a * d != b * c);
        Ok(Self { file, moov, fragments, ending, timescale, duration, turn })
    }

    /// The EXIF orientation nearest to a track's matrix followed by the movie's (section 6.2.2).
    pub(super) fn orientation(&self, trak: &Mp4Box) -> Result<u8> {
        let [a, b, c, d] = turn(&trak.require(b"tkhd")?, 24)?;
        let [e, f, g, h] = self.turn.unwrap_or([1.0, 0.0, 0.0, 1.0]);
        let [a, b, c, d] = [a * e + b * g, a * f + b * h, c * e + d * g, c * f + d * h];
        Ok(if a.abs() >= b.abs() {
            [[1, 4], [2, 3]][usize::from(a < 0.0)][usize::from(d < 0.0)]
        } else {
            [[5, 6], [8, 7]][usize::from(b < 0.0)][usize::from(c < 0.0)]
        })
    }
}

/// As FFmpeg, takes the zero that some writers leave for 1.
pub(super) fn timescale(clock: Clock) -> u32 {
    clock.timescale.max(1)
}

/// Reads the matrix of a header in which three times and `fixed_len` other bytes precede it.
fn turn(header: &Mp4Box, fixed_len: usize) -> Result<Turn> {
    let mut fields = Fields(&header.head()?);
    let time_len = fields.time_len()?;
    fields.skip(fixed_len + 3 * time_len)?;
    Ok([fields.i32()?, fields.i32()?, fields.skip(4)?.i32()?, fields.i32()?].map(f64::from))
}
