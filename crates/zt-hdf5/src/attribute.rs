//! Attributes, and their elements as values (specification, IV.A.2.m).

use zt_core::{Attributes, Error, ErrorKind, Result, Value};

use crate::contain::contain;
use crate::dataspace::Dataspace;
use crate::datatype::{Class, Datatype};
use crate::fields::{name, until_zero};
use crate::header::{Header, IS_SHARED, Kind, dense_storage};
use crate::metadata::Metadata;
use crate::shared::Shared;
use crate::structure::btree2::{self, Records};
use crate::structure::fractal_heap::FractalHeap;
use crate::structure::global_heap::GlobalHeap;

const SHARES_DATATYPE: u8 = 1;
const SHARES_DATASPACE: u8 = 2;
const HEAP_ID_LEN: usize = 8;

pub(crate) struct AttributeReader<'a, 'b> {
    pub(crate) metadata: &'a mut Metadata<'b>,
    pub(crate) shared: &'a mut Shared,
    pub(crate) heap: &'a mut GlobalHeap,
    /// Receives the address of the first dimension scale that is attached to each axis.
    pub(crate) scales: &'a mut Vec<Option<u64>>,
}

/// An attribute whose type, shape and elements are still encoded.
struct Encoded<'a> {
    name: String,
    flags: u8,
    datatype: &'a [u8],
    dataspace: &'a [u8],
    data: &'a [u8],
}

impl AttributeReader<'_, '_> {
    /// The attributes of an object, and why any are left out: the object is of use without them.
    pub(crate) fn read(&mut self, header: &Header) -> Result<(Attributes, Vec<Error>)> {
        let (mut attributes, mut problems) = (Attributes::new(), Vec::new());
        let mut leave_out = |what: &str, error: Error| -> Result<()> {
            let error =
                if error.kind() == ErrorKind::LimitExceeded { error } else { contain(error)? };
            let reason = format!("{what} left out: {}", error.message());
            problems.push(Error::new(error.kind(), reason));
            Ok(())
        };
        let mut messages = Vec::new();
        if let Err(error) = self.gather(header, &mut messages) {
            leave_out("attributes are", error)?;
        }
        for message in &messages {
            match self.split(message) {
                Ok(encoded) => match self.decode(&encoded) {
                    Ok(value) => drop(attributes.insert(encoded.name, value)),
                    Err(error) => leave_out(&format!("attribute {:?} is", encoded.name), error)?,
                },
                Err(error) => leave_out("an attribute is", error)?,
            }
        }
        Ok((attributes, problems))
    }

    fn gather(&mut self, header: &Header, messages: &mut Vec<Vec<u8>>) -> Result<()> {
        let Self { metadata, shared, .. } = self;
        for found in header.all(Kind::ATTRIBUTE) {
            messages.push(shared.resolve(
                metadata,
                Kind::ATTRIBUTE,
                &found.body,
                found.is_shared,
            )?);
        }
        // Many or large attributes move to a heap, with a B-tree of their names (IV.A.2.v).
        let Some(info) = header.first(Kind::ATTRIBUTE_INFO) else { return Ok(()) };
        let info = metadata.widths.fields(&info.body, "the attribute info");
        let Some((heap, names)) = dense_storage(info, 2)? else { return Ok(()) };
        let heap = FractalHeap::read(metadata, heap)?;
        btree2::for_each(metadata, names, Records::AttributeNames, |metadata, mut record| {
            let id = record.take(HEAP_ID_LEN)?;
            messages.push(if record.u8()? & IS_SHARED == 0 {
                heap.object(metadata, id)?
            } else {
                shared.in_heap(metadata, Kind::ATTRIBUTE, id)?
            });
            Ok(())
        })
    }

    fn split<'m>(&self, message: &'m [u8]) -> Result<Encoded<'m>> {
        let mut fields = self.metadata.widths.fields(message, "its message");
        let (version, flags) = (fields.version(1..=3)?, fields.u8()?);
        let lens = [fields.size(2)?, fields.size(2)?, fields.size(2)?];
        // The name's character set: ASCII or UTF-8.
        fields.skip(usize::from(version == 3))?;
        // Version 1 has no flags in that byte, and pads each part to eight bytes.
        let (flags, alignment) = if version == 1 { (0, 8) } else { (flags, 1) };
        let mut part = |index: usize| fields.take(lens[index].next_multiple_of(alignment));
        let (name, datatype, dataspace) = (name(until_zero(part(0)?)), part(1)?, part(2)?);
        Ok(Encoded { name, flags, datatype, dataspace, data: fields.rest })
    }

    fn decode(&mut self, encoded: &Encoded<'_>) -> Result<Value> {
        let mut resolve = |kind, body, flag: u8| {
            self.shared.resolve(self.metadata, kind, body, encoded.flags & flag != 0)
        };
        let datatype = resolve(Kind::DATATYPE, encoded.datatype, SHARES_DATATYPE)?;
        let dataspace = resolve(Kind::DATASPACE, encoded.dataspace, SHARES_DATASPACE)?;
        let datatype = Datatype::parse(self.metadata, &datatype)?;
        let Some(Dataspace { shape, .. }) = Dataspace::parse(&dataspace, self.metadata.widths)?
        else {
            return Ok(Value::Null);
        };
        let len = shape.iter().try_fold(datatype.size, |size, &len| size.checked_mul(len));
        let data = len.and_then(|len| encoded.data.get(..len));
        let data = data.ok_or_else(|| Error::damaged("it is cut short"))?;
        if let Class::Sequence(item) = &datatype.class
            && matches!(item.class, Class::Reference)
            && encoded.name == "DIMENSION_LIST"
        {
            for axis in data.chunks(datatype.size) {
                let references = self.heap.items(self.metadata, axis, item.size)?;
                self.scales
                    .push(self.metadata.widths.fields(&references, "a scale").address().ok());
            }
        }
        self.list(&datatype, &shape, data)
    }

    /// Nested lists of the elements that fill `data`, or with no axes the one element.
    fn list(&mut self, datatype: &Datatype, shape: &[usize], data: &[u8]) -> Result<Value> {
        let Some((&len, inner)) = shape.split_first() else { return self.value(datatype, data) };
        self.metadata.reserve(len.saturating_mul(size_of::<Value>()))?;
        let step = data.len() / len.max(1);
        (0..len).map(|row| self.list(datatype, inner, &data[row * step..][..step])).collect()
    }

    fn value(&mut self, datatype: &Datatype, data: &[u8]) -> Result<Value> {
        let unsupported = |what: &str| Error::unsupported(format!("it holds {what}"));
        let long_double = || unsupported("a long double");
        Ok(match &datatype.class {
            _ if datatype.is_bool() => Value::Bool(data != [0]),
            Class::Integer(integer) | Class::Enum(integer, _) => Value::Int(integer.value(data)),
            Class::Float(float) => Value::Float(float.value(data).ok_or_else(long_double)?),
            Class::Complex(float) => {
                let parts = data.chunks(data.len() / 2).map(|part| float.value(part));
                parts.collect::<Option<Value>>().ok_or_else(long_double)?
            }
            Class::String(padding) => text(padding.trim(data).to_vec()),
            Class::Opaque(_) => Value::Bytes(data.to_vec()),
            Class::Compound(members) => {
                let mut values = Attributes::new();
                for member in members {
                    self.metadata.reserve(size_of::<(String, Value)>() + member.name.len())?;
                    values
                        .insert(&member.name, self.value(&member.datatype, &data[member.range()])?);
                }
                Value::Map(values)
            }
            Class::Array(shape, item) => self.list(item, shape, data)?,
            Class::VariableString => {
                text(until_zero(&self.heap.items(self.metadata, data, 1)?).to_vec())
            }
            Class::Sequence(item) => {
                let items = self.heap.items(self.metadata, data, item.size)?;
                self.list(item, &[items.len() / item.size], &items)?
            }
            Class::Reference => Value::Null,
            Class::Unsupported(what) => return Err(unsupported(what)),
        })
    }
}

fn text(bytes: Vec<u8>) -> Value {
    String::from_utf8(bytes).map_or_else(|error| Value::Bytes(error.into_bytes()), Value::Text)
}
