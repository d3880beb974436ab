//! An array's `zarr.json`, of the Zarr core specification version 3.

use zt_chunks::Grid;
use zt_core::{ByteOrder, Context, DType, Error, Result, Value};

use super::array::{KeyEncoding, Metadata, chunk_shape};
use super::element::{self, Element};
use super::fill;
use crate::chain::{Chain, Serial, Swap};
use crate::filter::{self, Filter};
use crate::json::{self, member, members};
use crate::shard::Sharding;

const KNOWN: [&str; 11] = [
    "attributes",
    "chunk_grid",
    "chunk_key_encoding",
    "codecs",
    "data_type",
    "dimension_names",
    "fill_value",
    "node_type",
    "shape",
    "storage_transformers",
    "zarr_format",
];

pub(super) fn parse(node: &Value, shape: Vec<usize>, context: &Context) -> Result<Metadata> {
    let unsupported =
        |what: &str, name: &str| Error::unsupported(format!("{what} {name:?} is not supported"));
    if json::text(node, "node_type")? != "array" {
        return Err(json::invalid("node_type"));
    }
    // An unknown field may change what the chunks mean, unless it says that it does not.
    for (name, value) in members(node).iter() {
        if !KNOWN.contains(&name) && *member(value, "must_understand") != Value::Bool(false) {
            return Err(unsupported("the extension", name));
        }
    }
    if let Some([first, ..]) = member(node, "storage_transformers").as_list() {
        return Err(unsupported("the storage transformer", json::extension(first)?.0));
    }
    let chunks = match json::extension(member(node, "chunk_grid"))? {
        ("regular", settings) => chunk_shape(settings, "chunk_shape", &shape)?,
        (name, _) => return Err(unsupported("the chunk grid", name)),
    };
    let encoding = match json::extension(member(node, "chunk_key_encoding"))? {
        (name @ ("default" | "v2"), settings) => {
            KeyEncoding::new(name == "default", member(settings, "separator"))?
        }
        (name, _) => return Err(unsupported("the chunk key encoding", name)),
    };
    let element = Element::from_v3(member(node, "data_type"))?;
    let chain = parse_chain(member(node, "codecs"), chunks, &element)?;
    let swap = element::swap(&element.dtype, ByteOrder::Little);
    let fill = fill::parse(member(node, "fill_value"), &element, &swap, context)?;
    Ok(Metadata { shape, element, encoding, chain, fill })
}

/// Codecs from arrays to arrays, then one from an array to bytes, then any from bytes to bytes.
fn parse_chain(codecs: &Value, shape: Vec<usize>, element: &Element) -> Result<Chain> {
    let mut codecs = codecs.as_list().unwrap_or_default().iter().map(json::extension);
    let mut order: Vec<usize> = (0..shape.len()).collect();
    let serial = loop {
        let (name, settings) = codecs.next().ok_or_else(|| json::invalid("codecs"))??;
        match name {
            "transpose" => order = transpose(&order, settings)?,
            "bitround" | "numcodecs.bitround" => {}
            "bytes" | "endian" if !element.is_variable => {
                break Serial::Plain(element::swap(&element.dtype, byte_order(settings)?));
            }
            "vlen-utf8" | "vlen-bytes" if element.is_variable => break Serial::Strings,
            "sharding_indexed" => {
                let stored: Vec<usize> = order.iter().map(|&axis| shape[axis]).collect();
                break parse_sharding(settings, &stored, element)?;
            }
            _ => return Err(filter::unsupported(name)),
        }
    };
    let filters = codecs.map(|codec| codec.and_then(|(name, it)| Filter::parse(name, it)));
    Ok(Chain { shape, order, serial, filters: filters.collect::<Result<_>>()? })
}

fn byte_order(settings: &Value) -> Result<ByteOrder> {
    match member(settings, "endian").as_str() {
        Some("big") => Ok(ByteOrder::Big),
        Some("little") | None => Ok(ByteOrder::Little),
        Some(_) => Err(json::invalid("endian")),
    }
}

fn transpose(order: &[usize], settings: &Value) -> Result<Vec<usize>> {
    // Drafts of the specification had NumPy's letters.
    let picks = match member(settings, "order").as_str() {
        Some("C") => (0..order.len()).collect(),
        Some("F") => (0..order.len()).rev().collect(),
        _ => json::sizes(settings, "order")?,
    };
    if picks.len() != order.len() || !(0..order.len()).all(|axis| picks.contains(&axis)) {
        return Err(json::invalid("order"));
    }
    Ok(picks.into_iter().map(|axis| order[axis]).collect())
}

fn parse_sharding(settings: &Value, shape: &[usize], element: &Element) -> Result<Serial> {
    let steps = json::sizes(settings, "chunk_shape")?;
    let grid = Grid::new(shape, &steps, 1)?;
    if !shape.iter().zip(&steps).all(|(len, &step)| len.is_multiple_of(step)) {
        return Err(Error::damaged(format!(
            "chunks of {steps:?} do not tile a shard of {shape:?}"
        )));
    }
    let is_index_first = match member(settings, "index_location").as_str() {
        Some("start") => true,
        Some("end") | None => false,
        Some(_) => return Err(json::invalid("index_location")),
    };
    let counts = grid.axes.iter().map(|axis| axis.count).chain([2]).collect();
    let index = parse_chain(member(settings, "index_codecs"), counts, &Element::fixed(DType::U64))?;
    let is_simple =
        index.order.is_sorted() && index.filters.iter().all(|it| it.overhead().is_some());
    let (Serial::Plain(swap), true) = (index.serial, is_simple) else {
        return Err(Error::unsupported("a shard's index is transposed or compressed"));
    };
    let is_native = matches!(swap, Swap::Words(1));
    let is_big = is_native == (ByteOrder::NATIVE == ByteOrder::Big);
    let index_order = if is_big { ByteOrder::Big } else { ByteOrder::Little };
    let inner = parse_chain(member(settings, "codecs"), steps, element)?;
    let sharding = Sharding { grid, is_index_first, index_order, index_filters: index.filters };
    Ok(Serial::Sharded(sharding, Box::new(inner)))
}
