//! Reading the header, as `numpy.lib.format` documents it.

use std::io::{self, Read};

use zt_core::codec::Layout;
use zt_core::{ByteOrder, Context, DType, Entry, Error, Result};

use crate::descr;
use crate::literal::{self, Literal};

pub(crate) const MAGIC: &[u8; 6] = b"\x93NUMPY";

/// What a `.npy` header says, for formats that embed `.npy` data.
#[derive(Clone, Debug)]
pub struct Header {
    /// `None` for objects.
    dtype: Option<DType>,
    pub(crate) shape: Vec<usize>,
    pub(crate) orders: Vec<ByteOrder>,
    pub(crate) fortran_order: bool,
    /// The offset of the elements.
    pub(crate) len: u64,
}

impl Header {
    /// The first bytes of every `.npy` file.
    pub const MAGIC: &[u8; 6] = MAGIC;

    /// Reads a header from the start of a file, and no further.
    ///
    /// # Errors
    /// If it is malformed or over the limit, or its dtype is unknown.
    pub fn read(mut file: impl Read, context: &Context) -> Result<Self> {
        let cut_short = || Error::damaged("the header is cut short");
        let mut fill = |bytes: &mut [u8]| {
            file.read_exact(bytes).map_err(|error| match error.kind() {
                io::ErrorKind::UnexpectedEof => cut_short(),
                _ => Error::from_codec(error),
            })
        };
        let (mut start, mut length) = ([0; 8], [0; 8]);
        fill(&mut start)?;
        let (length_bytes, is_utf8) = match start.strip_prefix(MAGIC) {
            Some([1, 0]) => (2, false),
            Some([2, 0]) => (4, false),
            Some([3, 0]) => (4, true),
            Some([major, minor]) => {
                return Err(Error::unsupported(format!("npy version {major}.{minor} is unknown")));
            }
            _ => return Err(Error::damaged("it does not start with NumPy's signature")),
        };
        fill(&mut length[..length_bytes])?;
        let text_len = u64::from_le_bytes(length);
        context.limits().check_header_bytes(text_len)?;
        // The text grows as it arrives, so that a false length allocates nothing.
        let mut text = Vec::with_capacity(text_len.min(4096) as usize);
        if file.take(text_len).read_to_end(&mut text).map_err(Error::from_codec)? as u64 != text_len
        {
            return Err(cut_short());
        }
        let text = if is_utf8 || text.is_ascii() {
            String::from_utf8(text).map_err(|_| Error::damaged("the header is not UTF-8"))?
        } else {
            text.into_iter().map(char::from).collect()
        };
        let len = 8 + length_bytes as u64 + text_len;
        match Self::parse_plain(&text, len) {
            // Its lengths lie in a tuple in a dictionary.
            Some(header) => context.limits().check_depth(2).map(|()| header),
            None => Self::interpret(&literal::parse(&text, context.limits())?, len),
        }
    }

    /// The header that NumPy writes for a simple dtype in C order. Skipping the general parser
    /// matters to archives of many small members.
    fn parse_plain(text: &str, len: u64) -> Option<Self> {
        let (typestr, rest) = text.strip_prefix("{'descr': '")?.split_once('\'')?;
        let (lengths, rest) =
            rest.strip_prefix(", 'fortran_order': False, 'shape': (")?.split_once(')')?;
        let (order, dtype) = descr::parse_typestr(typestr).ok()?;
        if lengths.len() > 1024 || rest.trim_ascii_end() != ", }" {
            return None;
        }
        let shape = lengths
            .split_terminator(',')
            .map(|len| len.trim_ascii_start().parse().ok())
            .collect::<Option<_>>()?;
        Some(Self { dtype: Some(dtype), shape, orders: vec![order], fortran_order: false, len })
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
        let descr = value("descr")?;
        let dtype =
            (!descr::is_object(descr)).then(|| descr::parse(descr, &mut orders)).transpose()?;
        Ok(Self { dtype, shape: descr::parse_shape(value("shape")?)?, orders, fortran_order, len })
    }

    /// The array, given the layout of the whole file that starts with this header.
    ///
    /// # Errors
    /// If the file is too short for it, or it [holds objects](Self::holds_objects).
    pub fn entry(&self, name: &str, file: Layout) -> Result<Entry> {
        let dtype = self.dtype()?;
        let mut layout = file.offset(self.len).field_orders(self.orders.clone());
        if self.fortran_order {
            layout = layout.fortran_order();
        }
        Entry::raw(name, dtype.clone(), &self.shape, layout)
    }

    /// Whether the elements are Python objects, which [`list_objects`](Self::list_objects) reads.
    pub fn holds_objects(&self) -> bool {
        self.dtype.is_none()
    }

    /// The offset just past the elements.
    ///
    /// # Errors
    /// If they are objects, or more than any array holds.
    pub fn end(&self) -> Result<u64> {
        Ok(self.len + self.dtype()?.byte_len(&self.shape)? as u64)
    }

    pub(crate) fn dtype(&self) -> Result<&DType> {
        self.dtype.as_ref().ok_or_else(|| refuse_objects("this one cannot be listed here"))
    }
}

pub(crate) fn refuse_objects(reason: &str) -> Error {
    Error::unsupported(format!(
        "object arrays are pickles, which give only the numeric arrays in them, and {reason}; save the data with a numeric or string dtype"
    ))
}
