//! Element types.

mod record;

use std::fmt;
use std::sync::Arc;

use crate::{Error, Result};

/// The family of a [`DType`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Kind {
    /// One byte: zero is false.
    Bool,
    /// A signed integer.
    Int,
    /// An unsigned integer.
    Uint,
    /// A floating-point number of one byte or more.
    Float,
    /// Two floats: the real part, then the imaginary.
    Complex,
    /// A byte string of fixed length, padded with zeros.
    Bytes,
    /// A UTF-32 string of fixed length, padded with zeros.
    Unicode,
    /// Bytes with no stated meaning.
    Void,
    /// A 64-bit count of time units since 1970.
    DateTime,
    /// A 64-bit count of time units.
    TimeDelta,
    /// Named [`Field`]s.
    Record,
    /// Several elements packed together: quantized blocks and types narrower than a byte.
    Block,
}

/// The type of an array's elements. It prints as NumPy and torch name it.
///
/// The constants can be compared with `==` and used as patterns.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct DType(Repr);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Number { kind: Kind, size: usize, name: &'static str },
    Flexible { kind: Kind, size: usize },
    Time { kind: Kind, unit: Arc<str> },
    Record(Arc<Record>),
    Block { size: usize, elements: usize, name: &'static str },
}

/// One named member of a record [`DType`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    name: String,
    title: Option<String>,
    dtype: DType,
    shape: Vec<usize>,
    offset: usize,
}

#[derive(PartialEq, Eq, Hash)]
struct Record {
    fields: Vec<Field>,
    size: usize,
    alignment: usize,
}

macro_rules! numbers {
    ($($constant:ident $name:literal $kind:ident $size:literal $($note:literal)?;)*) => {
        impl DType {
            $(
                #[doc = concat!("`", $name, "`", $($note)?)]
                pub const $constant: Self = Self(Repr::Number { kind: Kind::$kind, size: $size, name: $name });
            )*

            /// The constant that prints as `name`.
            pub fn from_name(name: &str) -> Option<Self> {
                match name {
                    $($name => Some(Self::$constant),)*
                    _ => None,
                }
            }
        }
    };
}

numbers! {
    BOOL "bool" Bool 1;
    I8 "int8" Int 1;
    I16 "int16" Int 2;
    I32 "int32" Int 4;
    I64 "int64" Int 8;
    U8 "uint8" Uint 1;
    U16 "uint16" Uint 2;
    U32 "uint32" Uint 4;
    U64 "uint64" Uint 8;
    F16 "float16" Float 2;
    BF16 "bfloat16" Float 2;
    F32 "float32" Float 4;
    F64 "float64" Float 8;
    F128 "float128" Float 16 ": NumPy's long double, in the encoding of the machine that wrote it";
    F8_E4M3FN "float8_e4m3fn" Float 1;
    F8_E4M3FNUZ "float8_e4m3fnuz" Float 1;
    F8_E5M2 "float8_e5m2" Float 1;
    F8_E5M2FNUZ "float8_e5m2fnuz" Float 1;
    F8_E8M0FNU "float8_e8m0fnu" Float 1;
    C32 "complex32" Complex 4;
    C64 "complex64" Complex 8;
    C128 "complex128" Complex 16;
    C256 "complex256" Complex 32 ": two long doubles";
}

const TIME_UNITS: [&str; 13] =
    ["Y", "M", "W", "D", "h", "m", "s", "ms", "us", "ns", "ps", "fs", "as"];

impl DType {
    /// The usual type of a kind and size in bytes: IEEE floats, integers, bool and complex.
    pub fn number(kind: Kind, size: usize) -> Option<Self> {
        let family = match kind {
            Kind::Bool => return (size == 1).then_some(Self::BOOL),
            Kind::Int => [Self::I8, Self::I16, Self::I32, Self::I64],
            Kind::Uint => [Self::U8, Self::U16, Self::U32, Self::U64],
            Kind::Float => [Self::F16, Self::F32, Self::F64, Self::F128],
            Kind::Complex => [Self::C32, Self::C64, Self::C128, Self::C256],
            _ => return None,
        };
        family.into_iter().find(|dtype| dtype.size() == size)
    }

    /// Byte strings of `len` bytes: NumPy's `S`.
    pub fn bytes(len: usize) -> Self {
        Self(Repr::Flexible { kind: Kind::Bytes, size: len })
    }

    /// Strings of `len` code points: NumPy's `U`.
    pub fn unicode(len: usize) -> Self {
        Self(Repr::Flexible { kind: Kind::Unicode, size: len.min(usize::MAX / 4) * 4 })
    }

    /// `size` opaque bytes: NumPy's `V`.
    pub fn void(size: usize) -> Self {
        Self(Repr::Flexible { kind: Kind::Void, size })
    }

    /// `datetime64[unit]`, with a unit as NumPy spells it (`ns`, `10ms`), or empty for none.
    ///
    /// # Errors
    /// If NumPy has no such unit.
    pub fn datetime(unit: &str) -> Result<Self> {
        Self::time(Kind::DateTime, unit)
    }

    /// `timedelta64[unit]`, with the units of [`DType::datetime`].
    ///
    /// # Errors
    /// If NumPy has no such unit.
    pub fn timedelta(unit: &str) -> Result<Self> {
        Self::time(Kind::TimeDelta, unit)
    }

    fn time(kind: Kind, unit: &str) -> Result<Self> {
        if !unit.is_empty()
            && !TIME_UNITS.contains(&unit.trim_start_matches(|c: char| c.is_ascii_digit()))
        {
            return Err(Error::invalid(format!("{unit:?} is not a unit of time")));
        }
        Ok(Self(Repr::Time { kind, unit: unit.into() }))
    }

    /// A type that packs `elements` neighbours on the last axis into `size` bytes.
    pub const fn block(name: &'static str, elements: usize, size: usize) -> Self {
        Self(Repr::Block { size, elements: if elements == 0 { 1 } else { elements }, name })
    }

    /// The type's family.
    pub fn kind(&self) -> Kind {
        match self.0 {
            Repr::Number { kind, .. } | Repr::Flexible { kind, .. } | Repr::Time { kind, .. } => {
                kind
            }
            Repr::Record(_) => Kind::Record,
            Repr::Block { .. } => Kind::Block,
        }
    }

    /// The bytes of one element, or of one block.
    pub fn size(&self) -> usize {
        match &self.0 {
            Repr::Number { size, .. } | Repr::Flexible { size, .. } | Repr::Block { size, .. } => {
                *size
            }
            Repr::Time { .. } => 8,
            Repr::Record(record) => record.size,
        }
    }

    /// How many elements share [`size`](Self::size) bytes: 1 for all but block types.
    pub fn block_len(&self) -> usize {
        match self.0 {
            Repr::Block { elements, .. } => elements,
            _ => 1,
        }
    }

    /// A record's fields; empty for other types.
    pub fn fields(&self) -> &[Field] {
        match &self.0 {
            Repr::Record(record) => &record.fields,
            _ => &[],
        }
    }

    /// The unit of a datetime or timedelta.
    pub fn time_unit(&self) -> Option<&str> {
        match &self.0 {
            Repr::Time { unit, .. } => Some(unit),
            _ => None,
        }
    }

    /// The bytes of an array of this type and `shape`.
    ///
    /// # Errors
    /// If the size overflows, or the elements do not fill whole blocks.
    pub fn byte_len(&self, shape: &[usize]) -> Result<usize> {
        if shape.contains(&0) {
            return Ok(0);
        }
        let impossible =
            || Error::damaged(format!("shape {shape:?} of {self} is larger than any array can be"));
        let count = shape
            .iter()
            .try_fold(1_usize, |count, &len| count.checked_mul(len))
            .ok_or_else(impossible)?;
        if !count.is_multiple_of(self.block_len()) {
            return Err(Error::damaged(format!(
                "shape {shape:?} does not fill whole blocks of {self}"
            )));
        }
        let len = (count / self.block_len()).checked_mul(self.size());
        len.filter(|&len| isize::try_from(len).is_ok()).ok_or_else(impossible)
    }

    /// The width of the words that byte order applies to; 1 where there are none.
    pub(crate) fn word_size(&self) -> usize {
        match self.kind() {
            Kind::Int | Kind::Uint | Kind::Float | Kind::DateTime | Kind::TimeDelta => self.size(),
            Kind::Complex => self.size() / 2,
            Kind::Unicode => 4,
            Kind::Bool | Kind::Bytes | Kind::Void | Kind::Record | Kind::Block => 1,
        }
    }

    pub(crate) fn alignment(&self) -> usize {
        match &self.0 {
            Repr::Record(record) => record.alignment,
            _ => self.word_size(),
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.0 {
            Repr::Number { name, .. } | Repr::Block { name, .. } => f.write_str(name),
            Repr::Flexible { kind: Kind::Bytes, size } => write!(f, "S{size}"),
            Repr::Flexible { kind: Kind::Unicode, size } => write!(f, "U{}", size / 4),
            Repr::Flexible { size, .. } => write!(f, "V{size}"),
            Repr::Time { kind, unit } => {
                f.write_str(if *kind == Kind::DateTime { "datetime64" } else { "timedelta64" })?;
                if unit.is_empty() { Ok(()) } else { write!(f, "[{unit}]") }
            }
            Repr::Record(record) => record.fmt(f),
        }
    }
}

impl fmt::Debug for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
