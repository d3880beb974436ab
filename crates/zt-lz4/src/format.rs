//! The [`Format`] itself, and the same for plain bytes.

use std::io::Write;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Bytes, Context, DType, Entry, Error, Format, Result, Source};

use crate::block::{self, Block};
use crate::frame::{self, Frames};

/// How LZ4 data is written. Reading tells the two apart by content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Framing {
    /// One frame with its size and checksum, which the `lz4` command reads.
    #[default]
    Frame,
    /// A little-endian `u32` of the raw size, then one block, which numcodecs reads. Empty input
    /// is written as no bytes.
    Block,
}

/// LZ4 data, which opens as one `uint8` entry. An array is written as its bytes in C order.
#[derive(Clone, Debug, Default)]
pub struct Lz4 {
    framing: Framing,
}

impl Lz4 {
    /// The format with its default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// The layout to write; a frame by default.
    #[must_use]
    pub fn framing(self, framing: Framing) -> Self {
        Self { framing }
    }
}

fn may_be_frames(head: &[u8]) -> bool {
    frame::starts_a_frame(head) || frame::starts_a_skippable_frame(head)
}

impl Format for Lz4 {
    fn name(&self) -> &'static str {
        "lz4"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["lz4"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        let may_be_block = block::claimed_size(head, source.size()).is_ok();
        Confidence::Certain
            .when(frame::starts_a_frame(head))
            .max(Confidence::IfNamed.when(may_be_block || may_be_frames(head)))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let head = source.bytes(0, source.size().min(block::PREFIX_LEN as u64 + 1))?;
        let as_block = || {
            Entry::decoded(
                "data",
                DType::U8,
                &[block::raw_size(&head, source.size())?],
                Block(source.clone()),
            )
        };
        let frames = match may_be_frames(&head).then(|| Frames::walk(source, context)) {
            Some(Ok(frames)) => frames,
            // The size of a block can spell a frame's magic number, but hardly a whole frame header.
            Some(Err(error)) if frame::descriptor(source, 4).is_none() => {
                return as_block().map(Archive::from).map_err(|_| error);
            }
            Some(Err(error)) => return Err(error),
            None if frame::is_legacy(source) => {
                return Err(Error::unsupported(
                    "legacy LZ4 frames are not read; recompress without -l",
                ));
            }
            None => return as_block().map(Archive::from),
        };
        let trailing = frames.trailing;
        let mut archive = Archive::from(match frames.size.map(usize::try_from) {
            Some(size) => {
                Entry::decoded("data", DType::U8, &[size.map_err(Error::unsupported)?], frames)?
            }
            None => Entry::counted("data", DType::U8, &[], frames)?,
        });
        if trailing > 0 {
            archive.add_remark(format!("{trailing} bytes follow the last frame and are not read"));
        }
        Ok(archive)
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _: &Context) -> Result<()> {
        let entry = archive.primary()?;
        match self.framing {
            Framing::Frame => {
                frame::write(sink, entry.dtype()?.byte_len(&entry.exact_shape()?)?, |to| {
                    entry.write_to(to)
                })
            }
            Framing::Block => Ok(sink.write_all(&block::compress(entry.read()?.bytes())?)?),
        }
    }
}

/// Compresses bytes.
///
/// # Errors
/// If they are too many for [`Framing::Block`], which holds just under 2 GiB.
pub fn compress(bytes: &[u8], framing: Framing) -> Result<Vec<u8>> {
    match framing {
        Framing::Block => block::compress(bytes),
        Framing::Frame => {
            let mut output = Vec::new();
            frame::write(&mut output, bytes.len(), |to| Ok(to.write_all(bytes)?))?;
            Ok(output)
        }
    }
}

/// Decompresses either layout. The result is aligned for
/// [`Tensor::from_bytes`](zt_core::Tensor::from_bytes).
///
/// # Errors
/// If the buffer is damaged, or its contents are over the limit on decoded bytes.
pub fn decompress(buffer: &[u8], context: &Context) -> Result<Bytes> {
    if may_be_frames(buffer) {
        let archive = Lz4::new().open(&Source::from_bytes(buffer.to_vec()), context)?;
        return Ok(archive.primary()?.read()?.into_bytes());
    }
    let mut output = context.allocate(block::raw_size(buffer, buffer.len() as u64)?)?;
    if !output.is_empty() {
        block::decompress(buffer, &mut output)?;
    }
    Ok(output.into())
}
