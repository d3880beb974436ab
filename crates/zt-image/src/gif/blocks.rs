//! The blocks of a file, by the sections of the GIF89a specification.

use std::ops::Range;
use std::sync::Arc;

use zt_core::{Error, Result, Source};

use crate::scanline::{is_gray_ramp, rgb_palette};
use crate::stream::Stream;

pub(super) const SIGNATURE: &[u8] = b"GIF89a";
pub(super) const EXTENSION: u8 = b'!';
pub(super) const IMAGE: u8 = b',';
pub(super) const TRAILER: u8 = b';';
pub(super) const GRAPHIC_CONTROL: u8 = 0xf9;
pub(super) const HAS_PALETTE: u8 = 0x80;
const INTERLACED: u8 = 0x40;
const APPLICATION: u8 = 0xff;
/// The application whose extension makes an animation loop.
const LOOPING: &[u8] = b"NETSCAPE2.0";

pub(super) fn has_signature(head: &[u8]) -> bool {
    head.starts_with(SIGNATURE) || head.starts_with(b"GIF87a")
}

/// What becomes of a frame's area before the next is drawn (section 23).
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Disposal {
    #[default]
    Keep = 1,
    Clear = 2,
    Restore = 3,
}

pub(super) struct Frame {
    pub(super) columns: Range<usize>,
    pub(super) rows: Range<usize>,
    pub(super) is_interlaced: bool,
    pub(super) palette: Arc<[[u8; 4]]>,
    pub(super) transparent: Option<u8>,
    pub(super) disposal: Disposal,
    pub(super) centiseconds: u16,
    /// The LZW code size and the sub-blocks.
    pub(super) data: Range<u64>,
}

/// What the graphic control extensions so far say of the next frame.
#[derive(Default)]
pub(super) struct Control {
    transparent: Option<u8>,
    disposal: Disposal,
    centiseconds: u16,
    /// Whether a graphic control or an image descriptor has begun a frame.
    pub(super) has_begun: bool,
    /// Whether the file has asked to be played in a loop.
    pub(super) loops: bool,
}

impl Control {
    /// Pillow keeps a disposal in force until a frame states another.
    pub(super) fn end_frame(&mut self) {
        *self = Self { disposal: self.disposal, loops: self.loops, ..Self::default() };
    }

    pub(super) fn read_extension(&mut self, stream: &mut Stream) -> Result<()> {
        let label = stream.byte()?;
        self.has_begun |= label == GRAPHIC_CONTROL;
        let mut block = [0; 255];
        match (label, read_sub_block(stream, &mut block)?) {
            (_, []) => return Ok(()),
            (GRAPHIC_CONTROL, &[flags, low, high, index, ..]) => {
                self.centiseconds = u16::from_le_bytes([low, high]);
                self.transparent = (flags & 1 == 1).then_some(index).or(self.transparent);
                self.disposal = match flags >> 2 & 7 {
                    0 => self.disposal,
                    1 => Disposal::Keep,
                    2 => Disposal::Clear,
                    _ => Disposal::Restore,
                };
            }
            (GRAPHIC_CONTROL, _) => return Err(Error::damaged("a graphic control is too short")),
            (APPLICATION, LOOPING) => self.loops = true,
            _ => {}
        }
        skip_sub_blocks(stream)
    }
}

pub(super) fn read_length(stream: &mut Stream) -> Result<usize> {
    Ok(u16::from_le_bytes(stream.array()?).into())
}

/// The table that `flags` announce. One that holds only its own indices stands for all `grays`.
pub(super) fn read_palette(
    stream: &mut Stream,
    flags: u8,
    grays: &Arc<[[u8; 4]]>,
) -> Result<Option<Arc<[[u8; 4]]>>> {
    if flags & HAS_PALETTE == 0 {
        return Ok(None);
    }
    let table = &mut [0; 3 * 256][..6 << (flags & 7)];
    stream.fill(table)?;
    let colors = rgb_palette(table);
    Ok(Some(if is_gray_ramp(&colors) { grays.clone() } else { colors.into() }))
}

/// A frame up to its data, which is taken to reach the end of `source`.
pub(super) fn read_frame(
    source: &Source,
    stream: &mut Stream,
    control: &Control,
    global: &Arc<[[u8; 4]]>,
    grays: &Arc<[[u8; 4]]>,
) -> Result<Frame> {
    let (left, top) = (read_length(stream)?, read_length(stream)?);
    let (width, height) = (read_length(stream)?, read_length(stream)?);
    let flags = stream.byte()?;
    let palette = read_palette(stream, flags, grays)?.unwrap_or_else(|| global.clone());
    Ok(Frame {
        columns: left..left + width,
        rows: top..top + height,
        is_interlaced: flags & INTERLACED != 0,
        palette,
        transparent: control.transparent,
        disposal: control.disposal,
        centiseconds: control.centiseconds,
        data: stream.position()..source.size(),
    })
}

/// The next sub-block (section 15). The last of a block is empty.
fn read_sub_block<'a>(stream: &mut Stream, block: &'a mut [u8; 255]) -> Result<&'a [u8]> {
    let block = &mut block[..stream.byte()?.into()];
    stream.fill(block)?;
    Ok(block)
}

pub(super) fn skip_sub_blocks(stream: &mut Stream) -> Result<()> {
    let mut block = [0; 255];
    while !read_sub_block(stream, &mut block)?.is_empty() {}
    Ok(())
}
