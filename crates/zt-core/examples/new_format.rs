//! A format added from outside, with nothing but `zt-core`: IDX, the container of MNIST.
//!
//! A file is two zero bytes, a type code, the number of axes, a big-endian `u32` for each length,
//! then big-endian elements. Declaring that layout is all it takes to get selections, streaming,
//! zero-copy mapping, limits and verification.

use zt_core::codec::{Confidence, Layout};
use zt_core::{Archive, ByteOrder, Context, DType, Entry, Error, Format, Registry, Result, Source};

struct Idx;

fn dtype(code: u8) -> Option<DType> {
    match code {
        0x08 => Some(DType::U8),
        0x09 => Some(DType::I8),
        0x0b => Some(DType::I16),
        0x0c => Some(DType::I32),
        0x0d => Some(DType::F32),
        0x0e => Some(DType::F64),
        _ => None,
    }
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
        let [_, _, code, axes] = source.array(0)?;
        let dtype =
            dtype(code).ok_or_else(|| Error::damaged(format!("{code:#04x} is not a type code")))?;
        let length = |axis: u64| Ok(u32::from_be_bytes(source.array(4 + 4 * axis)?) as usize);
        let shape = (0..axes.into()).map(length).collect::<Result<Vec<_>>>()?;
        let layout =
            Layout::new(source.clone()).offset(4 + 4 * u64::from(axes)).byte_order(ByteOrder::Big);
        Ok(Entry::raw("data", dtype, &shape, layout)?.into())
    }
}

fn main() -> Result<()> {
    let mut registry = Registry::new();
    registry.register(Idx);

    let file: Vec<u8> = vec![0, 0, 0x0b, 1, 0, 0, 0, 3, 0, 1, 0, 2, 1, 0];
    let archive = registry.open(&Source::from_bytes(file), &Context::new())?;
    let reversed = archive.primary()?.select("::-1")?.read()?;
    assert_eq!(reversed.as_slice::<i16>()?, [256, 2, 1]);
    Ok(())
}

#[test]
fn the_example_runs() -> Result<()> {
    main()
}
