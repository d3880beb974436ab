//! The blocks of a file, by the sections of the GIF89a specification.

use std::ops::Range;
use std::sync::Arc;

use zt_core::{Context, Error, Result, Source};

use crate::scanline::{BLACK, gray_ramp, is_gray_ramp, rgb_palette};
use crate::stream::Stream;

pub(super) const SIGNATURE: &[u8] = b"GIF89a";
pub(super) const EXTENSION: u8 = b'!';
pub(super) const IMAGE: u8 = b',';
pub(super) const TRAILER: u8 = b';';
pub(super) const GRAPHIC_CONTROL: u8 = 0xf9;
pub(super) const HAS_PALETTE: u8 = 0x80;
const INTERLACED: u8 = 0x40;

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

/// The logical screen, grown to hold every frame, of which there is at least one.
pub(super) struct Screen {
    pub(super) source: Source,
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) background: u8,
    pub(super) frames: Vec<Frame>,
}

/// What the graphic control extensions so far say of the next frame.
#[derive(Default)]
struct Control {
    transparent: Option<u8>,
    disposal: Disposal,
    centiseconds: u16,
}

impl Screen {
    pub(super) fn read(source: &Source, context: &Context) -> Result<Self> {
        let mut stream = Stream::at(source, 0)?;
        if !has_signature(&stream.array::<6>()?) {
            return Err(Error::damaged("the GIF signature is missing"));
        }
        let (mut width, mut height) = (read_length(&mut stream)?, read_length(&mut stream)?);
        let [flags, background, _aspect] = stream.array()?;
        let grays = gray_ramp().collect();
        let global = read_palette(&mut stream, flags, &grays)?;
        let background = if global.is_some() { background } else { 0 };
        let global = global.unwrap_or_else(|| grays.clone());
        let (mut frames, mut control) = (Vec::new(), Control::default());
        loop {
            match stream.byte()? {
                EXTENSION => control.read_extension(&mut stream)?,
                IMAGE => {
                    context.check_interrupt()?;
                    context.limits().check_header_bytes(size_of_val(&frames[..]) as u64)?;
                    let frame = read_frame(&mut stream, &control, &global, &grays)?;
                    (width, height) = (width.max(frame.columns.end), height.max(frame.rows.end));
                    frames.push(frame);
                    // Pillow keeps a disposal in force until a frame states another.
                    control = Control { disposal: control.disposal, ..Control::default() };
                }
                TRAILER if frames.is_empty() => return Err(Error::damaged("there are no frames")),
                TRAILER => break,
                // Some writers end a block twice.
                0 => {}
                byte => return Err(Error::damaged(format!("no block starts with {byte:#04x}"))),
            }
        }
        Ok(Self { source: source.clone(), width, height, background, frames })
    }

    /// Later frames cannot open holes in a canvas that began without any.
    pub(super) fn has_alpha(&self) -> bool {
        self.frames[0].transparent.is_some()
    }

    pub(super) fn is_gray(&self) -> bool {
        !self.has_alpha() && self.frames.iter().all(|frame| is_gray_ramp(&frame.palette))
    }

    /// The colours of the canvas, if an index means the same in every frame.
    pub(super) fn shared_palette(&self) -> Option<Vec<[u8; 4]>> {
        let Frame { palette, transparent, .. } = &self.frames[0];
        let agrees = |frame: &Frame| {
            frame.palette == *palette && (!self.has_alpha() || frame.transparent == *transparent)
        };
        let mut colors = self.frames.iter().all(agrees).then(|| palette.to_vec())?;
        if let Some(index) = transparent.map(usize::from) {
            colors.resize(colors.len().max(index + 1), BLACK);
            colors[index][3] = 0;
        }
        Some(colors)
    }
}

impl Control {
    fn read_extension(&mut self, stream: &mut Stream) -> Result<()> {
        let label = stream.byte()?;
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
            _ => {}
        }
        skip_sub_blocks(stream)
    }
}

fn read_length(stream: &mut Stream) -> Result<usize> {
    Ok(u16::from_le_bytes(stream.array()?).into())
}

/// The table that `flags` announce. One that holds only its own indices stands for all `grays`.
fn read_palette(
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

fn read_frame(
    stream: &mut Stream,
    control: &Control,
    global: &Arc<[[u8; 4]]>,
    grays: &Arc<[[u8; 4]]>,
) -> Result<Frame> {
    let (left, top) = (read_length(stream)?, read_length(stream)?);
    let (width, height) = (read_length(stream)?, read_length(stream)?);
    let flags = stream.byte()?;
    let palette = read_palette(stream, flags, grays)?.unwrap_or_else(|| global.clone());
    let start = stream.position();
    let _code_size = stream.byte()?;
    skip_sub_blocks(stream)?;
    Ok(Frame {
        columns: left..left + width,
        rows: top..top + height,
        is_interlaced: flags & INTERLACED != 0,
        palette,
        transparent: control.transparent,
        disposal: control.disposal,
        centiseconds: control.centiseconds,
        data: start..stream.position(),
    })
}

/// The next sub-block (section 15). The last of a block is empty.
pub(super) fn read_sub_block<'a>(
    stream: &mut Stream,
    block: &'a mut [u8; 255],
) -> Result<&'a [u8]> {
    let block = &mut block[..stream.byte()?.into()];
    stream.fill(block)?;
    Ok(block)
}

fn skip_sub_blocks(stream: &mut Stream) -> Result<()> {
    let mut block = [0; 255];
    while !read_sub_block(stream, &mut block)?.is_empty() {}
    Ok(())
}
