//! The datatype message (specification, IV.A.2.d).

use zt_core::{ByteOrder, DType, Limits, Result};

use super::class::{Class, Datatype, Member};
use super::scalar::{Float, Integer, Padding};
use crate::fields::{Fields, name, until_zero, width_for};
use crate::metadata::Metadata;

/// A float's size in bytes; the bit of its sign; where its exponent and mantissa start, and their
/// lengths; its bias; and whether the mantissa's leading one is implied.
type FloatLayout = (usize, u64, [u8; 4], u64, bool);

const FLOATS: [(FloatLayout, DType); 6] = [
    ((2, 15, [10, 5, 0, 10], 15, true), DType::F16),
    ((2, 15, [7, 8, 0, 7], 127, true), DType::BF16),
    ((4, 31, [23, 8, 0, 23], 127, true), DType::F32),
    ((8, 63, [52, 11, 0, 52], 1023, true), DType::F64),
    ((16, 79, [64, 15, 0, 64], 16383, false), DType::F128),
    ((16, 127, [112, 15, 0, 112], 16383, true), DType::F128),
];

/// The classes, as the low half of a type's first byte numbers them.
const FIXED_POINT: u8 = 0;
const FLOATING_POINT: u8 = 1;
const TIME: u8 = 2;
const STRING: u8 = 3;
const BIT_FIELD: u8 = 4;
const OPAQUE: u8 = 5;
const COMPOUND: u8 = 6;
const REFERENCE: u8 = 7;
const ENUMERATED: u8 = 8;
const VARIABLE_LENGTH: u8 = 9;
const ARRAY: u8 = 10;
const COMPLEX: u8 = 11;

const IS_SIGNED: u64 = 0x08;
const VAX_ORDER: u64 = 0x40;

/// About how many times larger than its message a type is in memory.
const EXPANSION: usize = 4;

impl Datatype {
    pub(crate) fn parse(metadata: &mut Metadata<'_>, body: &[u8]) -> Result<Self> {
        metadata.reserve(body.len().saturating_mul(EXPANSION))?;
        let fields = metadata.widths.fields(body, "the datatype");
        Parser { fields, limits: metadata.context.limits(), depth: 0 }.datatype()
    }
}

struct Parser<'a> {
    fields: Fields<'a>,
    limits: &'a Limits,
    depth: usize,
}

/// The eight bytes that every type starts with, but for its class.
#[derive(Clone, Copy)]
struct Prefix {
    version: u8,
    flags: u64,
    size: usize,
}

impl Prefix {
    fn order(self) -> ByteOrder {
        if self.flags & 1 == 0 { ByteOrder::Little } else { ByteOrder::Big }
    }

    fn member_count(self) -> u64 {
        self.flags & 0xffff
    }

    fn name_alignment(self) -> usize {
        if self.version < 3 { 8 } else { 1 }
    }
}

impl Parser<'_> {
    fn datatype(&mut self) -> Result<Datatype> {
        self.depth += 1;
        self.limits.check_depth(self.depth)?;
        let first = self.fields.u8()?;
        let (flags, size) = (self.fields.number(3)?, self.fields.size(4)?);
        let prefix = Prefix { version: first >> 4, flags, size };
        if !(1..=5).contains(&prefix.version) || size == 0 {
            return Err(self.fields.damaged("has an unknown version, or no size"));
        }
        let class = match first & 0xf {
            FIXED_POINT => self.integer(prefix, flags & IS_SIGNED != 0)?,
            FLOATING_POINT => self.float(prefix)?,
            TIME => self.fields.skip(2).map(|()| Class::Unsupported("HDF5's time type"))?,
            STRING => Class::String(match flags & 0xf {
                0 => Padding::Terminated,
                1 => Padding::Zeros,
                2 => Padding::Spaces,
                _ => return Err(self.fields.damaged("has an unknown padding")),
            }),
            BIT_FIELD => self.integer(prefix, false)?,
            OPAQUE => Class::Opaque(name(until_zero(self.fields.take(flags as usize & 0xff)?))),
            COMPOUND => self.compound(prefix)?,
            REFERENCE => Class::Reference,
            ENUMERATED => self.enumeration(prefix)?,
            // A string too has an item type, which must be parsed to find its end.
            VARIABLE_LENGTH => match self.datatype()? {
                _ if flags & 0xf == 1 => Class::VariableString,
                item => Class::Sequence(Box::new(item)),
            },
            ARRAY => self.array(prefix)?,
            COMPLEX => self.complex(prefix)?,
            _ => return Err(self.fields.damaged("is of an unknown class")),
        };
        self.depth -= 1;
        Ok(Datatype { size, class })
    }

    fn integer(&mut self, prefix: Prefix, is_signed: bool) -> Result<Class> {
        let (offset, precision) = (self.fields.size(2)?, self.fields.size(2)?);
        if precision == 0 || (offset + precision).div_ceil(8) > prefix.size {
            return Err(self.fields.damaged("has bits outside its bytes"));
        }
        Ok(match prefix.size {
            ..=8 => Class::Integer(Integer { order: prefix.order(), is_signed, offset, precision }),
            _ => Class::Unsupported("an integer of more than 64 bits"),
        })
    }

    fn float(&mut self, prefix: Prefix) -> Result<Class> {
        let offset = self.fields.number(2)?;
        // The precision follows from the parts.
        self.fields.skip(2)?;
        let parts = (self.fields.number(4)? as u32).to_le_bytes();
        // The flags hold the sign's position, and how the mantissa is normalized: 2 implies its one.
        let (sign, is_implied) = (prefix.flags >> 8 & 0xff, prefix.flags >> 4 & 3 == 2);
        let layout = (prefix.size, sign, parts, self.fields.number(4)?, is_implied);
        Ok(match FLOATS.into_iter().find(|(known, _)| *known == layout) {
            Some((_, dtype)) if offset == 0 && prefix.flags & VAX_ORDER == 0 => {
                Class::Float(Float { order: prefix.order(), dtype, is_x87: !is_implied })
            }
            _ => Class::Unsupported("a float of an unusual layout"),
        })
    }

    fn complex(&mut self, prefix: Prefix) -> Result<Class> {
        let part = self.datatype()?;
        // The flags say that both parts are of one type, and real and imaginary rather than polar.
        let is_rectangular = prefix.flags & 7 == 1 && part.size == prefix.size / 2;
        Ok(match part.class {
            Class::Float(float) if is_rectangular && prefix.size.is_multiple_of(2) => {
                Class::Complex(float)
            }
            _ => Class::Unsupported("a complex number of an unusual layout"),
        })
    }

    fn compound(&mut self, prefix: Prefix) -> Result<Class> {
        let members = (0..prefix.member_count()).map(|_| self.member(prefix));
        let members = members.collect::<Result<Vec<_>>>()?;
        let mut ranges: Vec<_> = members.iter().map(Member::range).collect();
        ranges.sort_by_key(|range| range.start);
        if !ranges.is_sorted_by(|a, b| a.end <= b.start) {
            return Err(self.fields.damaged("has members that overlap"));
        }
        // This is how h5py stores complex numbers.
        if let [real, imaginary] = &members[..]
            && let (Class::Float(a), Class::Float(b)) =
                (&real.datatype.class, &imaginary.datatype.class)
            && (real.name == "r" && imaginary.name == "i" && a == b && a.dtype != DType::BF16)
            && (real.offset == 0 && prefix.size == 2 * real.datatype.size)
        {
            return Ok(Class::Complex(a.clone()));
        }
        Ok(Class::Compound(members))
    }

    fn member(&mut self, prefix: Prefix) -> Result<Member> {
        let name = name(self.fields.string(prefix.name_alignment())?);
        // From version 3 on, an offset is only as wide as the compound's size needs.
        let offset_width = if prefix.version < 3 { 4 } else { width_for(prefix.size as u64) };
        let offset = self.fields.size(offset_width)?;
        let mut shape = Vec::new();
        // Before array types, a member had room for four lengths, after an unused permutation.
        if prefix.version == 1 {
            let rank = self.fields.size(1)?;
            self.fields.skip(11)?;
            shape = self.shape(4)?;
            shape.truncate(rank);
        }
        let mut datatype = self.item(shape.len())?;
        if !shape.is_empty() {
            datatype = self.array_of(shape, datatype)?;
        }
        if offset.saturating_add(datatype.size) > prefix.size {
            return Err(self.fields.damaged("has a member outside its bytes"));
        }
        Ok(Member { name, offset, datatype })
    }

    fn enumeration(&mut self, prefix: Prefix) -> Result<Class> {
        let base = self.datatype()?;
        let names = (0..prefix.member_count()).map(|_| self.fields.string(prefix.name_alignment()));
        let names = names.collect::<Result<Vec<_>>>()?;
        let values = self.fields.take(names.len().saturating_mul(base.size))?.chunks(base.size);
        match base.class {
            Class::Integer(integer) if base.size == prefix.size => {
                let values = values.map(|value| integer.value(value));
                Ok(Class::Enum(integer, names.into_iter().map(name).zip(values).collect()))
            }
            Class::Unsupported(what) => Ok(Class::Unsupported(what)),
            _ => Err(self.fields.damaged("is an enum, but not of integers of its size")),
        }
    }

    fn array(&mut self, prefix: Prefix) -> Result<Class> {
        let (rank, is_old) = (self.fields.size(1)?, prefix.version < 3);
        self.fields.skip(if is_old { 3 } else { 0 })?;
        let shape = self.shape(rank)?;
        // A permutation of the axes, which was never implemented.
        self.fields.skip(if is_old { 4 * rank } else { 0 })?;
        let item = self.item(rank)?;
        let array = self.array_of(shape, item)?;
        if array.size != prefix.size {
            return Err(self.fields.damaged("is an array that its items do not fill"));
        }
        Ok(array.class)
    }

    /// The type of an array's items. Each axis is a level of nesting in an attribute's value.
    fn item(&mut self, rank: usize) -> Result<Datatype> {
        self.depth += rank;
        let item = self.datatype()?;
        self.depth -= rank;
        Ok(item)
    }

    fn array_of(&self, shape: Vec<usize>, item: Datatype) -> Result<Datatype> {
        match shape.iter().try_fold(item.size, |size, &len| size.checked_mul(len)) {
            Some(size @ 1..) => Ok(Datatype { size, class: Class::Array(shape, Box::new(item)) }),
            _ => Err(self.fields.damaged("is an array of an impossible size")),
        }
    }

    fn shape(&mut self, rank: usize) -> Result<Vec<usize>> {
        (0..rank).map(|_| self.fields.size(4)).collect()
    }
}
