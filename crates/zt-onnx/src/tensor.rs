//! `TensorProto` and `SparseTensorProto`.

use zt_core::codec::Layout;
use zt_core::{Entry, Error, Result, Source};

use crate::external::Sidecars;
use crate::typed::{Repeated, Values};
use crate::types::{ElementType, FLOAT_DATA, STRING, UINT64_DATA};
use crate::wire::Payload::{self, Delimited, Varint};
use crate::wire::{Span, Wire};

const DIMS: u64 = 1;
const DATA_TYPE: u64 = 2;
const SEGMENT: u64 = 3;
const NAME: u64 = 8;
const RAW_DATA: u64 = 9;
const EXTERNAL_DATA: u64 = 13;
const DATA_LOCATION: u64 = 14;

const EXTERNAL: u64 = 1;

/// Everything about a tensor but its elements.
#[derive(Default)]
pub(crate) struct Tensor {
    pub(crate) name: String,
    message: Span,
    dims: Vec<i64>,
    type_code: u64,
    is_segment: bool,
    raw: Option<Span>,
    /// By field number.
    typed: [Repeated; UINT64_DATA as usize + 1],
    is_external: bool,
    external: Vec<(String, String)>,
}

impl Tensor {
    pub(crate) fn read(wire: &mut Wire, mut message: Span) -> Result<Self> {
        let mut tensor = Self { message: message.clone(), ..Self::default() };
        while let Some(field) = wire.field(&mut message)? {
            match field {
                (DIMS, lengths) => read_dims(wire, lengths, &mut tensor.dims)?,
                (DATA_TYPE, Varint(code)) => tensor.type_code = code,
                (SEGMENT, _) => tensor.is_segment = true,
                (NAME, Delimited(name)) => tensor.name = wire.text(name)?,
                (RAW_DATA, Delimited(bytes)) => tensor.raw = Some(bytes),
                (EXTERNAL_DATA, Delimited(pair)) => tensor.external.push(wire.pair(pair)?),
                (DATA_LOCATION, Varint(location)) => tensor.is_external = location == EXTERNAL,
                (number @ FLOAT_DATA..=UINT64_DATA, values) => {
                    tensor.typed[number as usize].observe(values);
                }
                _ => {}
            }
        }
        Ok(tensor)
    }

    pub(crate) fn entry(
        &self,
        name: &str,
        model: &Source,
        files: &mut Sidecars<'_>,
    ) -> Result<Entry> {
        if self.is_segment {
            return Err(Error::unsupported("a tensor stored in segments is not supported"));
        }
        let element = ElementType::from_code(self.type_code)?;
        let lengths = self.dims.iter().map(|&len| usize::try_from(len));
        let shape = lengths
            .collect::<Result<Vec<_>, _>>()
            .map_err(|_| Error::damaged(format!("shape {:?} has a negative length", self.dims)))?;
        let dtype = &element.dtype;
        let count = shape.iter().try_fold(1_usize, |count, &len| count.checked_mul(len));
        if count.is_some_and(|count| !count.is_multiple_of(dtype.block_len())) {
            return Err(Error::unsupported(format!(
                "shape {shape:?} of {dtype} ends inside a byte, which an array cannot"
            )));
        }

        let len = dtype.byte_len(&shape)? as u64;
        let bytes = match &self.raw {
            _ if self.is_external => files.locate(&self.external, len)?,
            Some(raw) => model.slice(raw.start, raw.end - raw.start)?,
            None => {
                let seen = self.typed[element.field as usize].clone();
                return Values::new(model, self.message.clone(), element, seen)
                    .into_entry(name, &shape)
                    .map(zt_quant::with_decoder);
            }
        };
        if self.type_code == STRING {
            return Err(Error::damaged("strings are stored as raw data"));
        }
        if bytes.size() != len {
            return Err(Error::damaged(format!(
                "shape {shape:?} of {dtype} takes {len} bytes, but {} are stored",
                bytes.size()
            )));
        }
        Entry::raw(name, element.dtype, &shape, Layout::new(bytes)).map(zt_quant::with_decoder)
    }
}

#[derive(Default)]
pub(crate) struct SparseTensor {
    pub(crate) values: Tensor,
    pub(crate) indices: Tensor,
    pub(crate) dims: Vec<i64>,
}

impl SparseTensor {
    pub(crate) fn read(wire: &mut Wire, mut message: Span) -> Result<Self> {
        let mut sparse = Self::default();
        while let Some(field) = wire.field(&mut message)? {
            match field {
                (1, Delimited(values)) => sparse.values = Tensor::read(wire, values)?,
                (2, Delimited(indices)) => sparse.indices = Tensor::read(wire, indices)?,
                (3, lengths) => read_dims(wire, lengths, &mut sparse.dims)?,
                _ => {}
            }
        }
        Ok(sparse)
    }
}

fn read_dims(wire: &mut Wire, lengths: Payload, dims: &mut Vec<i64>) -> Result<()> {
    let mut push = |wire: &mut Wire, len: u64| {
        dims.push(len as i64);
        wire.reserve(size_of::<i64>() as u64)
    };
    match lengths {
        Varint(len) => push(wire, len),
        Delimited(mut packed) => {
            while !packed.is_empty() {
                let len = wire.varint(&mut packed)?;
                push(wire, len)?;
            }
            Ok(())
        }
        _ => Err(Error::damaged("the lengths of a shape are not integers")),
    }
}
