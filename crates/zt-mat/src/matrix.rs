//! The start of a matrix element: its flags, shape and name.

use zt_core::{Context, DType, Error, Result};

use crate::element::{Element, Elements, MATRIX};

const COMPLEX: u32 = 0x800;
const LOGICAL: u32 = 0x200;
const OPAQUE: u32 = 17;

/// The most axes that an array can have.
const MAX_AXES: u64 = 64;

pub(crate) enum Class {
    Cell,
    Struct,
    /// A struct with the name of a class.
    Object,
    Char,
    Sparse,
    Numbers(DType),
    /// What holds no array, in words.
    Other(&'static str),
}

pub(crate) struct Matrix {
    pub(crate) class: Class,
    pub(crate) is_complex: bool,
    pub(crate) is_logical: bool,
    pub(crate) shape: Vec<usize>,
    pub(crate) name: String,
    /// The elements after the name that have not been taken.
    position: u64,
    end: u64,
}

impl Matrix {
    pub(crate) fn read(elements: &Elements, whole: Element, context: &Context) -> Result<Self> {
        if whole.kind != MATRIX {
            return Err(Error::damaged(format!(
                "an element of type {} is no variable",
                whole.kind
            )));
        }
        let mut matrix = Self {
            class: Class::Numbers(DType::F64),
            is_complex: false,
            is_logical: false,
            shape: vec![1, 0],
            name: String::new(),
            position: whole.start,
            end: whole.end(),
        };
        // A field or a cell that was never set has no content at all.
        if whole.len == 0 {
            return Ok(matrix);
        }
        let flags = elements.words(matrix.take(elements)?, context)?.first().copied().unwrap_or(0);
        (matrix.is_complex, matrix.is_logical) = (flags & COMPLEX != 0, flags & LOGICAL != 0);
        matrix.class = class(flags & 0xff)?;
        if flags & 0xff != OPAQUE {
            let shape = matrix.take(elements)?;
            let is_sound = (8..=4 * MAX_AXES).contains(&shape.len);
            let lengths = is_sound.then(|| elements.words(shape, context)).transpose()?;
            let lengths = lengths.filter(|all| all.iter().all(|&len| i32::try_from(len).is_ok()));
            let lengths =
                lengths.ok_or_else(|| Error::damaged("a variable has an impossible shape"))?;
            matrix.shape = lengths.into_iter().map(|len| len as usize).collect();
        }
        let name = elements.bytes(matrix.take(elements)?, context)?;
        matrix.name = String::from_utf8_lossy(&name).into_owned();
        Ok(matrix)
    }

    /// The next of its elements.
    pub(crate) fn take(&mut self, elements: &Elements) -> Result<Element> {
        let element = elements.element(self.position, self.end)?;
        self.position = element.next;
        Ok(element)
    }

    pub(crate) fn len(&self) -> usize {
        self.shape.iter().fold(1, |len, &axis| len.saturating_mul(axis))
    }
}

fn class(code: u32) -> Result<Class> {
    const NUMBERS: [DType; 10] = [
        DType::F64,
        DType::F32,
        DType::I8,
        DType::U8,
        DType::I16,
        DType::U16,
        DType::I32,
        DType::U32,
        DType::I64,
        DType::U64,
    ];
    Ok(match code {
        1 => Class::Cell,
        2 => Class::Struct,
        3 => Class::Object,
        4 => Class::Char,
        5 => Class::Sparse,
        6..=15 => Class::Numbers(NUMBERS[code as usize - 6].clone()),
        16 => Class::Other("a function handle"),
        OPAQUE => Class::Other("an object, such as a string, a table or a datetime"),
        _ => return Err(Error::damaged(format!("{code} is not a class"))),
    })
}
