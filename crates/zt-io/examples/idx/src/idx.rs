//! IDX, the container of MNIST, with nothing but `zt-core`.
//!
//! A file is two zero bytes, a type code, the number of axes, a big-endian `u32` for each length,
//! then big-endian elements. Declaring that layout is all it takes to get selections, streaming,
//! zero-copy mapping, limits and verification.

use std::io::Write;

use zt_core::codec::{Confidence, Layout, Sink};
use zt_core::{Archive, Axis, ByteOrder, Context, DType, Entry, Error, Format, Result, Source};

pub struct Idx;

const TYPES: [(u8, DType); 6] = [
    (0x08, DType::U8),
    (0x09, DType::I8),
    (0x0b, DType::I16),
    (0x0c, DType::I32),
    (0x0d, DType::F32),
    (0x0e, DType::F64),
];

fn dtype(code: u8) -> Option<DType> {
    TYPES.into_iter().find_map(|(known, dtype)| (known == code).then_some(dtype))
}

impl Format for Idx {
    fn name(&self) -> &'static str {
        "idx"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["idx"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        Confidence::Likely.when(matches!(head, [0, 0, code, 1..=4, ..] if dtype(*code).is_some()))
    }

    fn parse(&self, source: &Source, _: &Context) -> Result<Archive> {
        let [_, _, code, rank] = source.array(0)?;
        let dtype =
            dtype(code).ok_or_else(|| Error::damaged(format!("{code:#04x} is not a type code")))?;
        let length = |axis: u64| Ok(u32::from_be_bytes(source.array(4 + 4 * axis)?) as usize);
        let shape = (0..rank.into()).map(length).collect::<Result<Vec<_>>>()?;
        let layout =
            Layout::new(source.clone()).offset(4 + 4 * u64::from(rank)).byte_order(ByteOrder::Big);
        // The axes tell `resize` and batches that three of them are grey pictures, not one in colour.
        let axes: &[Axis] = match rank {
            2 => &[Axis::Height, Axis::Width],
            3 => &[Axis::Frame, Axis::Height, Axis::Width],
            _ => &[],
        };
        Ok(Entry::raw("data", dtype, &shape, layout)?.with_axes(axes).into())
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, _: &Context) -> Result<()> {
        let entry = archive.primary()?;
        let (dtype, shape) = (entry.dtype()?, entry.exact_shape()?);
        let Some((code, _)) = TYPES.into_iter().find(|(_, known)| known == dtype) else {
            return Err(Error::unsupported(format!("IDX cannot hold {dtype}")));
        };
        sink.write_all(&[0, 0, code, shape.len() as u8])?;
        for len in shape {
            let len = u32::try_from(len).map_err(|_| Error::unsupported("an axis is too long"))?;
            sink.write_all(&len.to_be_bytes())?;
        }
        for piece in entry.pieces()? {
            let mut bytes = piece?.to_vec();
            if ByteOrder::NATIVE != ByteOrder::Big {
                bytes.chunks_exact_mut(dtype.size()).for_each(<[u8]>::reverse);
            }
            sink.write_all(&bytes)?;
        }
        Ok(())
    }
}
