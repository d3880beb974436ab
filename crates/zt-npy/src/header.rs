//! Reading the header, as `numpy.lib.format` documents it.

use std::io::Read;

use zt_core::codec::Layout;
use zt_core::{ByteOrder, Context, DType, Entry, Error, Result};

use crate::descr;
use crate::literal::{self, Literal};

/// The first bytes of every `.npy` file.
pub const MAGIC: &[u8; 6] = b"\x93NUMPY";

/// What a `.npy` header says.
#[derive(Clone, Debug)]
pub struct Header {
    pub(crate) dtype: DType,
    pub(crate) shape: Vec<usize>,
    pub(crate) orders: Vec<ByteOrder>,
    pub(crate) fortran_order: bool,
    /// The offset of the elements.
    pub(crate) len: u64,
}

impl Header {
    /// Reads a header from the start of a file, and no further.
    ///
    /// # Errors
    /// If it is malformed or over the limit, or describes an object array.
    pub fn read(mut file: impl Read, context: &Context) -> Result<Self> {
        let mut take = |len: u64| {
            let mut bytes = Vec::with_capacity(len.min(4096) as usize);
            file.by_ref().take(len).read_to_end(&mut bytes).map_err(Error::from_codec)?;
            if bytes.len() as u64 == len {
                Ok(bytes)
            } else {
                Err(Error::damaged("the header is cut short"))
            }
        };
        let (length_bytes, is_utf8) = match take(8)?.strip_prefix(MAGIC) {
            Some([1, 0]) => (2, false),
            Some([2, 0]) => (4, false),
            Some([3, 0]) => (4, true),
            Some([major, minor]) => {
                return Err(Error::unsupported(format!("npy version {major}.{minor} is unknown")));
            }
            _ => return Err(Error::damaged("it does not start with NumPy's signature")),
        };
        let text_len =
            take(length_bytes)?.iter().rev().fold(0, |len, &byte| len << 8 | u64::from(byte));
        context.limits().check_header_bytes(text_len)?;
        let text = take(text_len)?;
        let text = if is_utf8 || text.is_ascii() {
            String::from_utf8(text).map_err(|_| Error::damaged("the header is not UTF-8"))?
        } else {
            text.into_iter().map(char::from).collect()
        };
        Self::interpret(&literal::parse(&text, context.limits())?, 8 + length_bytes + text_len)
    }

    fn interpret(literal: &Literal, len: u64) -> Result<Self> {
        let wrong_keys =
            || Error::damaged("the header must hold just descr, fortran_order and shape");
        let Literal::Dict(pairs) = literal else { return Err(wrong_keys()) };
        let value = |key: &str| {
            let pair =
                pairs.iter().find(|(name, _)| matches!(name, Literal::Text(name) if name == key));
            pair.filter(|_| pairs.len() == 3).map(|(_, value)| value).ok_or_else(wrong_keys)
        };
        let &Literal::Bool(fortran_order) = value("fortran_order")? else {
            return Err(Error::damaged("fortran_order is neither True nor False"));
        };
        let mut orders = Vec::new();
        let dtype = descr::parse(value("descr")?, &mut orders)?;
        Ok(Self { dtype, shape: descr::parse_shape(value("shape")?)?, orders, fortran_order, len })
    }

    /// The array, given the layout of the whole file that starts with this header.
    ///
    /// # Errors
    /// If the file is too short for it.
    pub fn entry(&self, name: &str, file: Layout) -> Result<Entry> {
        let mut layout = file.offset(self.len).field_orders(self.orders.clone());
        if self.fortran_order {
            let strides = self.shape.iter().scan(self.dtype.size() as u64, |stride, &len| {
                Some(std::mem::replace(stride, stride.saturating_mul(len as u64)))
            });
            layout = layout.strides(strides.collect());
        }
        Entry::raw(name, self.dtype.clone(), &self.shape, layout)
    }

    /// The offset just past the elements.
    pub(crate) fn end(&self) -> Result<u64> {
        Ok(self.len + self.dtype.byte_len(&self.shape)? as u64)
    }
}
