//! A datatype as the element of an array, as h5py maps it to NumPy.

use zt_core::{ByteOrder, DType, Error, Field, Kind, Result};

use super::class::{Class, Datatype, Member};
use super::conversion::Conversion;
use super::scalar::{Float, Integer, Padding};

const HAS_X87: bool = cfg!(any(target_arch = "x86", target_arch = "x86_64"));

pub(crate) struct Element {
    pub(crate) dtype: DType,
    /// The axes that an array type adds to those of the dataset.
    pub(crate) shape: Vec<usize>,
    /// As [`Layout::field_orders`](zt_core::codec::Layout::field_orders) takes them.
    pub(crate) orders: Vec<ByteOrder>,
    pub(crate) conversion: Conversion,
}

impl Element {
    pub(crate) fn new(datatype: &Datatype) -> Result<Self> {
        let size = datatype.size;
        let refuse =
            |what: &str| Error::unsupported(format!("{what} cannot be an array's element"));
        match &datatype.class {
            _ if datatype.is_bool() => Ok(Self::bytes(DType::BOOL, Conversion::Bool)),
            Class::Integer(integer) | Class::Enum(integer, _) => Self::integer(*integer, size)
                .ok_or_else(|| refuse(&format!("an integer of {size} bytes"))),
            Class::Float(float) => Self::floats(float.dtype.clone(), float),
            Class::Complex(part) => DType::number(Kind::Complex, size)
                .filter(|_| part.dtype != DType::BF16)
                .ok_or_else(|| refuse(&format!("a complex number of {}", part.dtype)))
                .and_then(|dtype| Self::floats(dtype, part)),
            Class::String(Padding::Zeros) => Ok(Self::bytes(DType::bytes(size), Conversion::None)),
            Class::String(padding) => {
                Ok(Self::bytes(DType::bytes(size), Conversion::Repad(*padding, size)))
            }
            Class::Opaque(tag) => Ok(Self::time(tag)
                .filter(|time| time.dtype.size() == size)
                .unwrap_or_else(|| Self::bytes(DType::void(size), Conversion::None))),
            Class::Compound(members) => Self::record(members, size),
            Class::Array(shape, item) => {
                let item = Self::new(item)?;
                Ok(Self { shape: [&shape[..], &item.shape].concat(), ..item })
            }
            // Where the string lies in the heap, until `strings` looks it up.
            Class::VariableString => Ok(Self::bytes(DType::void(size), Conversion::None)),
            Class::Sequence(_) => Err(refuse("a sequence of variable length")),
            Class::Reference => Err(refuse("a reference")),
            Class::Unsupported(what) => Err(refuse(what)),
        }
    }

    fn bytes(dtype: DType, conversion: Conversion) -> Self {
        Self { dtype, shape: Vec::new(), orders: vec![ByteOrder::NATIVE], conversion }
    }

    fn words(dtype: DType, order: ByteOrder, width: usize) -> Self {
        Self { orders: vec![order], ..Self::bytes(dtype, Conversion::from_order(order, width)) }
    }

    /// A `dtype` that is made of one `float` or two. NumPy's `float128` is the machine's long double.
    fn floats(dtype: DType, float: &Float) -> Result<Self> {
        let stored = Self::words(dtype, float.order, float.dtype.size());
        if float.dtype != DType::F128 || float.is_x87 == HAS_X87 {
            Ok(stored)
        } else if float.is_x87 {
            Ok(Self { conversion: Conversion::Quadruple(float.order), ..stored })
        } else {
            Err(Error::unsupported(
                "IEEE's float of 128 bits has no dtype on x86; store it as float64",
            ))
        }
    }

    fn integer(integer: Integer, size: usize) -> Option<Self> {
        let dtype = DType::number(if integer.is_signed { Kind::Int } else { Kind::Uint }, size)?;
        Some(if integer.precision == 8 * size {
            Self::words(dtype, integer.order, size)
        } else {
            Self::bytes(dtype, Conversion::Bits(integer, size))
        })
    }

    /// h5py stores NumPy's times as opaque bytes, with a tag such as `NUMPY:<M8[ns]`.
    fn time(tag: &str) -> Option<Self> {
        let (code, unit) = tag.strip_prefix("NUMPY:")?.split_at_checked(3)?;
        let unit = unit.trim_matches(['[', ']']);
        let dtype = match code {
            "<M8" | ">M8" => DType::datetime(unit).ok()?,
            "<m8" | ">m8" => DType::timedelta(unit).ok()?,
            _ => return None,
        };
        let order = if code.starts_with('>') { ByteOrder::Big } else { ByteOrder::Little };
        Some(Self::words(dtype, order, 8))
    }

    fn record(members: &[Member], size: usize) -> Result<Self> {
        let (mut fields, mut orders, mut conversions) = (Vec::new(), Vec::new(), Vec::new());
        for member in members {
            let element = Self::new(&member.datatype)?;
            let field = Field::new(&member.name, element.dtype, member.offset);
            fields.push(field.with_shape(&element.shape));
            orders.extend(element.orders);
            if !matches!(element.conversion, Conversion::None) {
                conversions.push((member.range(), element.conversion));
            }
        }
        let dtype = DType::record(fields, size).map_err(|error| Error::damaged(error.message()))?;
        let conversion = if conversions.is_empty() {
            Conversion::None
        } else {
            Conversion::Members(conversions, size)
        };
        Ok(Self { dtype, shape: Vec::new(), orders, conversion })
    }
}
