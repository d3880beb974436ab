//! `.zarray`, of the Zarr storage specification version 2.

use zt_core::{Context, DType, Error, Kind, Result, Value};

use super::array::{KeyEncoding, Metadata, chunk_shape};
use super::element::{self, Element};
use super::fill;
use crate::chain::{Chain, Serial, Swap};
use crate::filter::{self, Filter};
use crate::json::{self, member};

pub(super) fn parse(node: &Value, shape: Vec<usize>, context: &Context) -> Result<Metadata> {
    let mut codecs = match member(node, "filters") {
        Value::Null => &[],
        filters => filters.as_list().ok_or_else(|| json::invalid("filters"))?,
    };
    let (element, swap) = if member(node, "dtype").as_str() == Some("|O") {
        // The first filter says what the objects are.
        match codecs.split_off_first().map(|codec| json::text(codec, "id")).transpose()? {
            Some("vlen-utf8") => (Element::variable(true), Swap::Words(1)),
            Some("vlen-bytes") => (Element::variable(false), Swap::Words(1)),
            other => {
                let codec = other.unwrap_or("no codec");
                return Err(Error::unsupported(format!(
                    "it holds Python objects ({codec}), of which only strings are read"
                )));
            }
        }
    } else {
        let (dtype, swap) = element::from_v2(member(node, "dtype"))?;
        (Element::fixed(dtype), swap)
    };
    let compressor = Some(member(node, "compressor")).filter(|codec| **codec != Value::Null);
    let mut filters = Vec::new();
    for codec in codecs.iter().chain(compressor) {
        filters.extend(parse_filter(codec)?);
    }
    let order = match json::text(node, "order")? {
        "C" => (0..shape.len()).collect(),
        "F" => (0..shape.len()).rev().collect(),
        _ => return Err(json::invalid("order")),
    };
    let fill = fill::parse(member(node, "fill_value"), &element, &swap, context)?;
    let serial = if element.is_variable { Serial::Strings } else { Serial::Plain(swap) };
    let chain = Chain { shape: chunk_shape(node, "chunks", &shape)?, order, serial, filters };
    let encoding = KeyEncoding::new(false, member(node, "dimension_separator"))?;
    Ok(Metadata { shape, element, encoding, chain, fill })
}

/// `None` for a filter that only rounds, and so leaves nothing to undo.
fn parse_filter(codec: &Value) -> Result<Option<Filter>> {
    let name = json::text(codec, "id")?;
    let stored_as = member(codec, "astype");
    let keeps_type = *stored_as == Value::Null || stored_as == member(codec, "dtype");
    match name {
        "bitround" => Ok(None),
        "quantize" if keeps_type => Ok(None),
        "delta" if keeps_type => match element::scalar(json::text(codec, "dtype")?) {
            Some((dtype, order))
                if matches!(dtype.kind(), Kind::Int | Kind::Uint)
                    || matches!(dtype, DType::F32 | DType::F64) =>
            {
                let is_float = dtype.kind() == Kind::Float;
                Ok(Some(Filter::Delta { size: dtype.size(), is_float, order }))
            }
            _ => Err(filter::unsupported(name)),
        },
        _ => Filter::parse(name, codec).map(Some),
    }
}
