//! Models that llama.cpp's `gguf-split` has cut into parts.

use std::path::Path;

use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Error, Format, Result, Source, Value};
use zt_shards::ShardName;

use crate::format::Gguf;

/// All parts of a split GGUF model, opened by any one, such as `model-00001-of-00003.gguf`.
///
/// It is never detected: a part by itself opens as [`Gguf`]. The attributes are the first part's.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct GgufSplit;

impl GgufSplit {
    /// The format, which has no options.
    pub fn new() -> Self {
        Self
    }
}

impl Format for GgufSplit {
    fn name(&self) -> &'static str {
        "gguf-split"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &[]
    }

    fn sniff(&self, _: &[u8], _: &Source) -> Confidence {
        Confidence::No
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        // The name of a URL may end in a query.
        let name = source.name().and_then(Path::file_name).and_then(|name| name.to_str());
        let name = name.and_then(|name| Some(&name[..name.rfind(".gguf")? + ".gguf".len()]));
        let given =
            name.and_then(ShardName::parse).filter(|name| name.count > 0).ok_or_else(|| {
                Error::invalid(
                    "the parts of a split model are named like model-00001-of-00003.gguf",
                )
            })?;
        let mut model = Archive::new();
        for number in 1..=given.count {
            context.check_interrupt()?;
            let file = ShardName { number, ..given }.to_string();
            let part = Gguf.open(&source.sibling(&file)?, context)?;
            if (stated(&part, "no"), stated(&part, "count"))
                != (Some(number - 1), Some(given.count))
            {
                return Err(Error::damaged(format!("{file:?} is not the part that its name says")));
            }
            if number == 1 {
                *model.attributes_mut() = part.attributes().clone();
            }
            part.entries().iter().try_for_each(|entry| model.push(entry.clone()))?;
            part.remarks()
                .iter()
                .for_each(|remark| model.add_remark(format!("{file:?}: {remark}")));
        }
        match stated(&model, "tensors.count") {
            Some(count) if count != model.entries().len() => Err(Error::damaged(format!(
                "the parts hold {} tensors, but should hold {count}",
                model.entries().len()
            ))),
            _ => Ok(model),
        }
    }
}

fn stated(part: &Archive, key: &str) -> Option<usize> {
    part.attributes().get(&format!("split.{key}")).and_then(Value::as_int)
}
