//! Makes an entry of a dataset.

use std::collections::BTreeMap;

use zt_core::codec::{Decoder, Layout, Output};
use zt_core::{Attributes, ByteOrder, Context, Entry, Error, Result, Source};

use crate::chunk::{Chunked, Pipeline};
use crate::dataspace::Dataspace;
use crate::datatype::{Class, Conversion, Datatype, Element};
use crate::header::{Header, Kind};
use crate::metadata::{File, Metadata};
use crate::shared::Shared;
use crate::storage::Storage;
use crate::{fill, strings};

pub(crate) struct Datasets {
    file: File,
    /// Where each contiguous dataset so far ends, by where it starts.
    taken: BTreeMap<u64, u64>,
}

impl Datasets {
    pub(crate) fn new(file: File) -> Self {
        Self { file, taken: BTreeMap::new() }
    }

    /// An entry with no name, and the shape of its dataspace. What else interprets its elements is
    /// added to `attributes`.
    pub(crate) fn read(
        &mut self,
        metadata: &mut Metadata<'_>,
        shared: &mut Shared,
        header: &Header,
        attributes: &mut Attributes,
    ) -> Result<(Entry, Vec<usize>)> {
        let widths = metadata.widths;
        let mut required = |kind, what: &str| {
            let message = shared.message(metadata, header, kind)?;
            message.ok_or_else(|| Error::damaged(format!("the dataset has no {what}")))
        };
        let dataspace = Dataspace::parse(&required(Kind::DATASPACE, "dataspace")?, widths)?
            .ok_or_else(|| Error::unsupported("its dataspace is null: it has not even a shape"))?;
        let storage = Storage::parse(&required(Kind::LAYOUT, "layout")?, widths)?;
        let datatype = required(Kind::DATATYPE, "datatype")?;
        let datatype = Datatype::parse(metadata, &datatype)?;
        if header.has(Kind::EXTERNAL_FILES) {
            return Err(Error::unsupported(
                "its elements are in external files, which are not read",
            ));
        }
        if let Class::Enum(_, members) = &datatype.class
            && !datatype.is_bool()
            && attributes.get("enum").is_none()
        {
            attributes.insert("enum", Attributes::from_iter(members.iter().cloned()));
        }

        let shape = dataspace.shape.clone();
        let mut entry = self.stored(metadata, shared, header, dataspace, storage, &datatype)?;
        if datatype.has_variable_strings() {
            let (file, context) = (self.file.clone(), metadata.context.clone());
            entry = strings::resolve(entry, datatype, shape.clone(), file, context);
        }
        Ok((entry, shape))
    }

    /// The elements as they lie in the dataset itself.
    fn stored(
        &mut self,
        metadata: &mut Metadata<'_>,
        shared: &mut Shared,
        header: &Header,
        dataspace: Dataspace,
        storage: Storage,
        datatype: &Datatype,
    ) -> Result<Entry> {
        let (widths, element) = (metadata.widths, Element::new(datatype)?);
        let shape = [&dataspace.shape[..], &element.shape].concat();
        let len = element.dtype.byte_len(&shape)? as u64;
        let mut read_fill = |metadata: &mut Metadata<'_>| -> Result<Vec<u8>> {
            let mut value = fill::read(metadata, shared, header, datatype.size)?;
            element.conversion.apply(&mut value);
            Ok(value)
        };
        let bytes = match storage {
            _ if len == 0 => Source::from_bytes(Vec::<u8>::new()),
            Storage::Compact(bytes) => Source::from_bytes(bytes),
            Storage::Contiguous { address, size } => self.claim(address, size.unwrap_or(len))?,
            Storage::Unallocated => return repeated(read_fill(metadata)?, &element, &shape),
            Storage::Chunked(chunking) => {
                let fill = read_fill(metadata)?;
                let filters = shared.message(metadata, header, Kind::FILTERS)?;
                let pipeline = filters.map(|body| Pipeline::parse(&body, widths)).transpose()?;
                let (file, pipeline) = (self.file.clone(), pipeline.unwrap_or_default());
                let chunked =
                    Chunked::new(file, dataspace, chunking, pipeline, element.conversion, fill)?;
                return Entry::decoded("", element.dtype, &shape, chunked);
            }
        };
        if bytes.size() != len {
            return Err(Error::damaged(format!(
                "shape {shape:?} of {} takes {len} bytes, but {} are stored",
                element.dtype,
                bytes.size()
            )));
        }
        if element.conversion.suits_layout() {
            let layout = Layout::new(bytes).field_orders(element.orders);
            return Entry::raw("", element.dtype, &shape, layout);
        }
        let converted = Converted { bytes, rank: shape.len(), conversion: element.conversion };
        Entry::decoded("", element.dtype, &shape, converted)
    }

    fn claim(&mut self, start: u64, len: u64) -> Result<Source> {
        let bytes = self.file.source.slice(start, len)?;
        if self.taken.range(..start + len).next_back().is_some_and(|(_, &end)| end > start) {
            return Err(Error::damaged("its bytes overlap those of another dataset"));
        }
        self.taken.insert(start, start + len);
        Ok(bytes)
    }
}

/// An entry in which every element is `value`.
fn repeated(value: Vec<u8>, element: &Element, shape: &[usize]) -> Result<Entry> {
    let mut strides = vec![0; shape.len()];
    let mut stride = value.len();
    for (slot, len) in strides[shape.len() - element.shape.len()..].iter_mut().zip(&element.shape) {
        stride /= len;
        *slot = stride as u64;
    }
    let layout = Layout::new(Source::from_bytes(value)).byte_order(ByteOrder::NATIVE);
    Entry::raw("", element.dtype.clone(), shape, layout.strides(strides))
}

/// Elements that lie in one piece, but need more than a change of byte order.
struct Converted {
    bytes: Source,
    rank: usize,
    conversion: Conversion,
}

impl Decoder for Converted {
    fn selectable_axes(&self) -> usize {
        self.rank.min(1)
    }

    fn decode(&self, output: &mut Output<'_>, _: &Context) -> Result<()> {
        let rows = output.axes().first();
        let bytes = output.bytes()?;
        match rows {
            None => self.bytes.read_at(0, bytes)?,
            Some(rows) => {
                let row_len = bytes.len() / rows.len();
                let run = if rows.as_range().is_some() { bytes.len() } else { row_len };
                for (row, part) in rows.iter().zip(bytes.chunks_mut(run)) {
                    self.bytes.read_at((row * row_len) as u64, part)?;
                }
            }
        }
        self.conversion.apply(bytes);
        Ok(())
    }
}
