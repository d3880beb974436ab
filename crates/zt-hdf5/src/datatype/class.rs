//! A parsed datatype.

use super::scalar::{Float, Integer, Padding};

pub(crate) struct Datatype {
    /// The bytes of one element in the file; never zero.
    pub(crate) size: usize,
    pub(crate) class: Class,
}

pub(crate) enum Class {
    /// Bit fields too, which are unsigned.
    Integer(Integer),
    Float(Float),
    /// The real part, then the imaginary.
    Complex(Float),
    String(Padding),
    /// Bytes, and the tag that says what they are.
    Opaque(String),
    Compound(Vec<Member>),
    Enum(Integer, Vec<(String, i128)>),
    Array(Vec<usize>, Box<Datatype>),
    VariableString,
    Sequence(Box<Datatype>),
    Reference,
    /// What is valid, but has no counterpart among zt's types.
    Unsupported(&'static str),
}

/// A member of a compound, which lies within it.
pub(crate) struct Member {
    pub(crate) name: String,
    pub(crate) offset: usize,
    pub(crate) datatype: Datatype,
}

impl Member {
    pub(crate) fn range(&self) -> std::ops::Range<usize> {
        self.offset..self.offset + self.datatype.size
    }
}

impl Datatype {
    pub(crate) fn has_variable_strings(&self) -> bool {
        match &self.class {
            Class::VariableString => true,
            Class::Array(_, item) => item.has_variable_strings(),
            Class::Compound(members) => members.iter().any(|it| it.datatype.has_variable_strings()),
            _ => false,
        }
    }

    /// Whether this is the enum that h5py stores bools as.
    pub(crate) fn is_bool(&self) -> bool {
        let Class::Enum(_, members) = &self.class else { return false };
        let has =
            |name: &str, value| members.iter().any(|found| found.0 == name && found.1 == value);
        self.size == 1 && members.len() == 2 && has("FALSE", 0) && has("TRUE", 1)
    }
}
