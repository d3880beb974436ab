//! The RIFF chunks of a file, by RFC 9649.

use std::ops::Range;

use zt_core::{Context, Error, ErrorKind, Result, Source};
use zt_picture::Orientation;

use super::libwebp;
use crate::exif;
use crate::trailing::remark_trailing;

pub(super) const RIFF_HEADER_LEN: usize = 12;
pub(super) const CHUNK_HEADER_LEN: usize = 8;
pub(super) const EXTENDED_LEN: usize = 10;
const FRAME_HEADER_LEN: usize = 16;

// Flags of `VP8X`.
pub(super) const ANIMATED: u8 = 0x02;
const HAS_XMP: u8 = 0x04;
const HAS_EXIF: u8 = 0x08;
pub(super) const HAS_ALPHA: u8 = 0x10;
// Flags of `ANMF`.
const DISPOSES: u8 = 0x01;
pub(super) const REPLACES: u8 = 0x02;
/// The bit of a `VP8L` header's fifth byte that says that alpha is used.
pub(super) const LOSSLESS_ALPHA: u8 = 0x10;

/// The first directory, which holds the orientation, comes well within this.
const EXIF_PREFIX_LEN: u64 = 64 << 10;
const XMP_PREFIX_LEN: u64 = 1 << 20;

pub(super) fn has_signature(head: &[u8]) -> bool {
    head.starts_with(b"RIFF") && head.get(8..RIFF_HEADER_LEN) == Some(b"WEBP")
}

pub(super) struct Frame {
    pub(super) columns: Range<usize>,
    pub(super) rows: Range<usize>,
    pub(super) milliseconds: u32,
    pub(super) has_alpha: bool,
    /// Whether it is laid over the canvas, rather than put in its place.
    pub(super) blends: bool,
    /// Whether its area is cleared before the next frame.
    pub(super) disposes: bool,
    /// The chunks from `ALPH`, if there is one, to `VP8 ` or `VP8L`.
    data: Source,
    /// Whether the file ends within them.
    is_cut: bool,
}

pub(super) struct Container {
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) has_alpha: bool,
    pub(super) orientation: Orientation,
    pub(super) frames: Vec<Frame>,
    /// Why the frames of an animation stop short, if they may.
    pub(super) cut: Option<Error>,
}

/// What the chunks so far say besides pixels.
#[derive(Default)]
struct Found {
    exif: Option<Orientation>,
    xmp: Option<Orientation>,
    /// Whether the last one was metadata that follows a frame.
    has_metadata: bool,
}

impl Container {
    pub(super) fn read(
        source: &Source,
        needs_orientation: bool,
        context: &Context,
    ) -> Result<Self> {
        let header: [u8; RIFF_HEADER_LEN] = source.array(0)?;
        if !has_signature(&header) {
            return Err(Error::damaged("the WebP signature is missing"));
        }
        let end = CHUNK_HEADER_LEN as u64 + number(&header[4..8]) as u64;
        remark_trailing(source, end.next_multiple_of(2), context);
        let within = source.slice(0, end.min(source.size()))?;
        let mut chunks = Chunks { within, position: RIFF_HEADER_LEN as u64, end, is_cut: false };
        let (flags, canvas) = match chunks.clone().next()? {
            Some((name, payload)) if name == *b"VP8X" => {
                let fields: [u8; EXTENDED_LEN] = payload.array(0)?;
                (fields[0], Some((1 + number(&fields[4..7]), 1 + number(&fields[7..]))))
            }
            _ => (0, None),
        };
        let mut container = Self {
            width: 0,
            height: 0,
            has_alpha: flags & HAS_ALPHA != 0,
            orientation: Orientation::default(),
            frames: Vec::new(),
            cut: None,
        };
        if flags & ANIMATED == 0 {
            let (frame, is_lossless) = Frame::read(chunks.clone())?;
            // As libwebp has it, a lossless picture's own header overrules the container.
            container.has_alpha = frame.has_alpha || (container.has_alpha && !is_lossless);
            (container.width, container.height) = (frame.columns.end, frame.rows.end);
            container.frames.push(frame);
        }
        let canvas = canvas.unwrap_or((container.width, container.height));
        if flags & ANIMATED == 0 && canvas != (container.width, container.height) {
            return Err(Error::damaged("the picture and its canvas differ in size"));
        }
        (container.width, container.height) = canvas;
        let mut found = Found::default();
        let outcome =
            container.read_chunks(&mut chunks, flags & ANIMATED != 0, &mut found, context);
        container.orientation = found.exif.or(found.xmp).unwrap_or_default();
        let error = match outcome {
            Err(error) if error.kind() == ErrorKind::Damaged => error,
            outcome => return outcome.map(|()| container),
        };
        // Metadata comes after the last frame (section 2.7).
        if flags & ANIMATED != 0 && !found.has_metadata {
            container.cut = Some(error);
            return Ok(container);
        }
        if needs_orientation && flags & (HAS_EXIF | HAS_XMP) != 0 && found.exif.is_none() {
            context.salvage(error, "its orientation is lost, and it is taken as upright")?;
        } else if !container.frames.iter().any(|frame| frame.is_cut) {
            context.remark(format_args!("after the last pixel, {}", error.message()));
        }
        Ok(container)
    }

    fn read_chunks(
        &mut self,
        chunks: &mut Chunks,
        is_animated: bool,
        found: &mut Found,
        context: &Context,
    ) -> Result<()> {
        while let Some((name, payload)) = chunks.next()? {
            context.check_interrupt()?;
            let prefix = |len: u64| payload.bytes(0, payload.size().min(len));
            match &name {
                b"ANMF" if is_animated && !chunks.is_cut => {
                    found.has_metadata = false;
                    self.push_frame(payload)?;
                }
                b"EXIF" => found.exif = exif::stated_orientation(&prefix(EXIF_PREFIX_LEN)?),
                b"XMP " => found.xmp = exif::xmp_orientation(&prefix(XMP_PREFIX_LEN)?),
                _ => {}
            }
            found.has_metadata = matches!(&name, b"EXIF" | b"XMP ") && !self.frames.is_empty();
            if chunks.is_cut {
                return Err(Error::damaged("the file is cut short"));
            }
        }
        Ok(())
    }

    fn push_frame(&mut self, payload: Source) -> Result<()> {
        let header: [u8; FRAME_HEADER_LEN] = payload.array(0)?;
        let [x, y, _, _, milliseconds] = [0, 3, 6, 9, 12].map(|at| number(&header[at..at + 3]));
        let (frame, _) = Frame::read(Chunks {
            end: payload.size(),
            within: payload,
            position: header.len() as u64,
            is_cut: false,
        })?;
        let (columns, rows) = (2 * x..2 * x + frame.columns.end, 2 * y..2 * y + frame.rows.end);
        if columns.end > self.width || rows.end > self.height {
            return Err(Error::damaged("a frame reaches outside the canvas"));
        }
        self.frames.push(Frame {
            columns,
            rows,
            milliseconds: milliseconds as u32,
            blends: header[15] & REPLACES == 0 && !self.frames.is_empty(),
            disposes: header[15] & DISPOSES != 0,
            ..frame
        });
        Ok(())
    }

    pub(super) fn is_covered_by(&self, frame: &Frame) -> bool {
        (frame.columns.len(), frame.rows.len()) == (self.width, self.height)
    }

    /// Whether nothing of earlier frames shows once `frame` is drawn.
    pub(super) fn is_replaced_by(&self, frame: &Frame) -> bool {
        self.is_covered_by(frame) && !(frame.blends && frame.has_alpha)
    }
}

impl Frame {
    /// The first picture among `chunks`, at the origin, and whether it is lossless.
    fn read(mut chunks: Chunks) -> Result<(Self, bool)> {
        let mut alpha_at = None;
        loop {
            let start = chunks.position;
            let (name, payload) =
                chunks.next()?.ok_or_else(|| Error::damaged("a picture's chunk is missing"))?;
            let (start, (width, height, has_alpha)) = match &name {
                b"VP8 " => (alpha_at.unwrap_or(start), lossy_header(&payload, alpha_at.is_some())?),
                b"VP8L" => (start, lossless_header(&payload)?),
                b"ALPH" => {
                    alpha_at = Some(start);
                    continue;
                }
                _ => continue,
            };
            let end = chunks.position.min(chunks.within.size());
            let frame = Self {
                columns: 0..width,
                rows: 0..height,
                milliseconds: 0,
                has_alpha,
                blends: false,
                disposes: false,
                data: chunks.within.slice(start, end - start)?,
                is_cut: chunks.is_cut,
            };
            return Ok((frame, name == *b"VP8L"));
        }
    }

    /// Fills `pixels`, which have the frame's size, with RGB or RGBA.
    pub(super) fn decode(
        &self,
        with_alpha: bool,
        pixels: &mut [u8],
        intact: &mut Range<usize>,
    ) -> Result<()> {
        let data = self.data.bytes(0, self.data.size())?;
        libwebp::decode(&data, (self.rows.len(), self.columns.len()), with_alpha, pixels, intact)
    }
}

/// The width and height of a key frame (RFC 6386, section 9.1), with `has_alpha`.
fn lossy_header(payload: &Source, has_alpha: bool) -> Result<(usize, usize, bool)> {
    let header: [u8; 10] = payload.array(0)?;
    let [width, height] = [6, 8].map(|at| number(&header[at..at + 2]) & 0x3fff);
    if header[3..6] != [0x9d, 0x01, 0x2a] || width * height == 0 {
        return Err(Error::damaged("a lossy picture has no key frame header"));
    }
    Ok((width, height, has_alpha))
}

fn lossless_header(payload: &Source) -> Result<(usize, usize, bool)> {
    let [0x2f, fields @ ..] = payload.array::<5>(0)? else {
        return Err(Error::damaged("a lossless picture has no signature"));
    };
    let [width, height] = [0, 14].map(|shift| 1 + (number(&fields) >> shift & 0x3fff));
    Ok((width, height, fields[3] & LOSSLESS_ALPHA != 0))
}

/// A little-endian number of up to four bytes.
fn number(bytes: &[u8]) -> usize {
    bytes.iter().rfold(0, |number, &byte| number << 8 | usize::from(byte))
}

#[derive(Clone)]
struct Chunks {
    within: Source,
    position: u64,
    /// Where the chunks are stated to end, which is past the end of a file that is cut short.
    end: u64,
    /// Whether the last payload was shorter than stated.
    is_cut: bool,
}

impl Chunks {
    /// The name and payload of the next chunk, as far as the file holds it.
    fn next(&mut self) -> Result<Option<([u8; 4], Source)>> {
        if self.position >= self.end {
            return Ok(None);
        }
        let [a, b, c, d, len @ ..] = self.within.array::<CHUNK_HEADER_LEN>(self.position)?;
        let (start, len) = (self.position + CHUNK_HEADER_LEN as u64, number(&len) as u64);
        self.position = start + len.next_multiple_of(2);
        self.is_cut = start + len > self.within.size();
        Ok(Some(([a, b, c, d], self.within.slice(start, len.min(self.within.size() - start))?)))
    }
}
