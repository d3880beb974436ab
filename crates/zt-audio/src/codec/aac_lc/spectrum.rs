//! Reads scale factors and quantised lines (sections 4.6.1 to 4.6.3).

use std::sync::LazyLock;

use super::codes::CODES;
use super::{Fault, ensure};
use crate::entropy::{Code, Reader, Table, power};

pub(super) const LAST_BOOK: u8 = 11;

/// In the last book, the value that stands for a larger one.
const ESCAPE: i32 = 16;

/// Set in the place of a pair that has an [`ESCAPE`].
const HAS_ESCAPE: u16 = 1 << 15;

struct Book {
    table: Table,
    /// How many bits after a code may be its signs.
    sign_bits: u32,
    /// The lines of each code, once for each value of those bits.
    lines: Vec<f32>,
}

impl Book {
    fn new(number: usize) -> Self {
        let width = if number < 5 { 4 } else { 2 };
        let (base, lowest) = match number {
            1 | 2 => (3, -1),
            3 | 4 => (3, 0),
            5 | 6 => (9, -4),
            7 | 8 => (8, 0),
            9 | 10 => (13, 0),
            _ => (17, 0),
        };
        let sign_bits = if lowest == 0 { width } else { 0 };
        let (mut codes, mut lines) = (Vec::new(), Vec::new());
        for (place, &code) in CODES[number].iter().enumerate() {
            let digit = |at: u32| i32::from(code % 1000) / i32::pow(base, at) % base + lowest;
            let values: Vec<i32> = (0..width).rev().map(digit).collect();
            let has_sign = |value: i32| lowest == 0 && value > 0;
            for signs in 0..1 << sign_bits {
                let mut left = sign_bits;
                for &value in &values {
                    left -= u32::from(has_sign(value));
                    let is_negative = value < 0 || (has_sign(value) && signs >> left & 1 == 1);
                    let magnitude = power(value.unsigned_abs() as usize);
                    lines.push(if is_negative { -magnitude } else { magnitude });
                }
            }
            let code_len = (code / 1000) as u8;
            let len = code_len + values.iter().filter(|&&value| has_sign(value)).count() as u8;
            let flag = if values.contains(&ESCAPE) { HAS_ESCAPE } else { 0 };
            codes.push(Code { len, code_len, place: (place as u16) << sign_bits | flag });
        }
        Self { table: Table::new(codes), sign_bits, lines }
    }

    /// The lines of the next code, and whether one is an escape.
    #[inline(always)]
    fn read<const N: usize>(&self, reader: &mut Reader<'_>) -> ([f32; N], bool) {
        let code = self.table.find(reader.cache);
        let signs = (reader.cache << code.code_len >> 1 >> (63 - self.sign_bits)) as usize;
        reader.skip(code.len.into());
        let place = usize::from(code.place & !HAS_ESCAPE) | signs;
        (self.lines.as_chunks().0[place], code.place & HAS_ESCAPE != 0)
    }
}

pub(super) struct Books {
    steps: Table,
    books: Vec<Book>,
    /// Of every value that an escape can give.
    powers: Vec<f32>,
}

impl Books {
    pub(super) fn shared() -> &'static Self {
        static SHARED: LazyLock<Books> = LazyLock::new(|| Books {
            steps: Table::new(CODES[0].iter().map(|code| {
                let len = (code / 1000) as u8;
                Code { len, code_len: len, place: code % 1000 }
            })),
            books: (1..CODES.len()).map(Book::new).collect(),
            powers: (0..1 << 13).map(power).collect(),
        });
        &SHARED
    }

    /// The difference of a scale factor from the one before.
    #[inline(always)]
    pub(super) fn read_step(&self, reader: &mut Reader<'_>) -> i32 {
        reader.refill();
        let code = self.steps.find(reader.cache);
        reader.skip(code.len.into());
        i32::from(code.place) - 60
    }

    /// Fills one window's `lines` of a band, which are a multiple of four.
    #[inline(always)]
    pub(super) fn read_band(
        &self,
        reader: &mut Reader<'_>,
        number: u8,
        gain: f32,
        lines: &mut [f32],
    ) -> Result<(), Fault> {
        let book = &self.books[usize::from(number) - 1];
        if number < 5 {
            for four in lines.as_chunks_mut().0 {
                reader.refill();
                let [a, b, c, d] = book.read(reader).0;
                *four = [a * gain, b * gain, c * gain, d * gain];
            }
            return Ok(());
        }
        for four in lines.as_chunks_mut::<2>().0.as_chunks_mut::<2>().0 {
            reader.refill();
            for pair in four {
                let ([mut a, mut b], has_escape) = book.read(reader);
                if has_escape {
                    (a, b) = (self.extend(reader, a)?, self.extend(reader, b)?);
                    reader.refill();
                }
                *pair = [a * gain, b * gain];
            }
        }
        Ok(())
    }

    /// An escape is followed by `n` ones, a zero, and the `n + 4` bits below the value's top one.
    #[inline(always)]
    fn extend(&self, reader: &mut Reader<'_>, line: f32) -> Result<f32, Fault> {
        if line.abs() < self.powers[ESCAPE as usize] {
            return Ok(line);
        }
        reader.refill();
        let ones = reader.cache.leading_ones();
        ensure(ones <= 8)?;
        reader.skip(ones + 1);
        Ok(self.powers[1 << (ones + 4) | reader.take_ready(ones + 4)].copysign(line))
    }
}
