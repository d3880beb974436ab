//! The headers of a track (sections 8.3 and 8.4), and its edit list (section 8.6.6).

use zt_core::codec::Fields;
use zt_core::{Context, Error, Result};

use crate::boxes::Mp4Box;
use crate::full_box::FullBox;

/// What an `mvhd` or `mdhd` box says of time.
#[derive(Clone, Copy, Debug)]
pub struct Clock {
    /// The ticks in a second, which some writers leave at 0.
    pub timescale: u32,
    /// In those ticks, if it was known when the header was written.
    pub duration: Option<u64>,
}

impl Clock {
    /// Reads either box.
    ///
    /// # Errors
    /// If it ends early.
    pub fn read(header: &Mp4Box) -> Result<Self> {
        let mut fields = Fields(&header.head()?);
        let time_len = fields.time_len()?;
        let (timescale, duration) = (fields.skip(2 * time_len)?.u32()?, fields.uint(time_len)?);
        let is_known = duration != 0 && duration != u64::MAX >> (64 - 8 * time_len);
        Ok(Self { timescale, duration: is_known.then_some(duration) })
    }
}

/// A row of an edit list.
#[derive(Clone, Copy, Debug)]
pub struct Edit {
    /// In the movie's ticks.
    pub duration: u64,
    /// In the track's ticks. A negative one marks a pause.
    pub start: i64,
    /// Whether it is to be played at another rate than 1.
    pub changes_speed: bool,
}

/// One coded frame or packet.
#[derive(Clone, Copy, Debug)]
pub struct Sample {
    /// Where it starts in the file.
    pub offset: u64,
    /// Its bytes, which a file that was cut may not have.
    pub len: u32,
    /// The presentation time in the track's ticks, before edits.
    pub time: i64,
    /// The ticks until the next sample is decoded.
    pub duration: i64,
    /// Whether the file claims that decoding can start here.
    pub is_key: bool,
}

/// What a `trak` box holds: `vide`, `soun` and so on.
///
/// # Errors
/// If it has no whole `hdlr` box.
pub fn handler(trak: &Mp4Box) -> Result<[u8; 4]> {
    Fields(&trak.require(b"mdia")?.require(b"hdlr")?.head()?).skip(8)?.array()
}

/// The number by which fragments and references name a `trak` box.
///
/// # Errors
/// If it has no whole `tkhd` box.
pub fn track_id(trak: &Mp4Box) -> Result<u32> {
    let mut fields = Fields(&trak.require(b"tkhd")?.head()?);
    let time_len = fields.time_len()?;
    fields.skip(2 * time_len)?.u32()
}

/// A track, whose tables are not read until its samples are listed.
#[derive(Clone, Debug)]
pub struct Mp4Track {
    /// The track's own box.
    pub trak: Mp4Box,
    /// The time of its media.
    pub clock: Clock,
    pub(super) file: Mp4Box,
    pub(super) moov: Mp4Box,
    pub(super) stbl: Mp4Box,
}

impl Mp4Track {
    /// Finds the boxes of `trak`, a child of `moov`.
    ///
    /// # Errors
    /// If one is missing, or the samples lie in another file.
    pub fn new(file: &Mp4Box, moov: &Mp4Box, trak: Mp4Box) -> Result<Self> {
        let mdia = trak.require(b"mdia")?;
        let (clock, minf) = (Clock::read(&mdia.require(b"mdhd")?)?, mdia.require(b"minf")?);
        if is_external(&minf) == Some(true) {
            return Err(Error::unsupported("the track's data is in another file"));
        }
        let stbl = minf.require(b"stbl")?;
        Ok(Self { trak, clock, file: file.clone(), moov: moov.clone(), stbl })
    }

    /// The edit list, which is empty if there is none.
    ///
    /// # Errors
    /// If it is damaged or over the limit on headers.
    pub fn edits(&self, context: &Context) -> Result<Vec<Edit>> {
        let Some(elst) = self.trak.find_path(&[b"edts", b"elst"])? else { return Ok(Vec::new()) };
        let bytes = elst.bytes(context)?;
        let time_len = Fields(&bytes).time_len()?;
        let edit = |mut row: Fields<'_>| {
            let duration = row.uint(time_len)?;
            let start = if time_len == 4 { row.i32()?.into() } else { row.uint(8)?.cast_signed() };
            Ok(Edit { duration, start, changes_speed: !matches!(row.u32()?, 0 | 0x1_0000) })
        };
        Fields(&bytes).table(2 * time_len + 4)?.map(edit).collect()
    }
}

/// Whether the first data reference names a file other than this one (section 8.7.2).
fn is_external(minf: &Mp4Box) -> Option<bool> {
    let references = minf.find_path(&[b"dinf", b"dref"]).ok()??.after(8).ok()?;
    let first = references.children_until_junk().next()?;
    let mut fields = Fields(&first.head().ok()?);
    Some(fields.flags().ok()? & 1 == 0 && fields.0.iter().any(|&byte| byte != 0))
}
