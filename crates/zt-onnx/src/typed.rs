//! Elements that are the values of a repeated field, such as `int64_data`.

use zt_core::codec::{Decoder, Layout, Output};
use zt_core::{Context, DType, Entry, Error, Result, Source};

use crate::types::{ElementType, Encoding};
use crate::wire::{Payload, Span, Wire};

/// What opening learns about a repeated field without reading its packed values.
#[derive(Clone, Default)]
pub(crate) struct Repeated {
    occurrences: u64,
    longest: Span,
}

impl Repeated {
    pub(crate) fn observe(&mut self, payload: Payload) {
        self.occurrences += 1;
        if let Payload::Delimited(span) = payload
            && span.end - span.start > self.longest_len()
        {
            self.longest = span;
        }
    }

    fn longest_len(&self) -> u64 {
        self.longest.end - self.longest.start
    }
}

/// The values of one field of a message.
pub(crate) struct Values {
    source: Source,
    message: Span,
    field: u64,
    encoding: Encoding,
    dtype: DType,
    seen: Repeated,
}

impl Values {
    pub(crate) fn new(
        source: &Source,
        message: Span,
        element: ElementType,
        seen: Repeated,
    ) -> Self {
        let ElementType { mut dtype, field, mut encoding } = element;
        if let Encoding::Text(width) = &mut encoding {
            *width = usize::try_from(seen.longest_len()).unwrap_or(usize::MAX).max(1);
            dtype = DType::bytes(*width);
        }
        Self { source: source.clone(), message, field, encoding, dtype, seen }
    }

    /// The number of values, which takes a pass over packed varints.
    pub(crate) fn count(&self, wire: &mut Wire) -> Result<usize> {
        let mut count = 0;
        self.for_each(wire, |_, _| {
            count += 1;
            Ok(())
        })?;
        Ok(count)
    }

    pub(crate) fn into_entry(self, name: &str, shape: &[usize]) -> Result<Entry> {
        let dtype = self.dtype.clone();
        let len = dtype.byte_len(shape)? as u64;
        let is_packed_floats = matches!(self.encoding, Encoding::Float | Encoding::Double)
            && self.seen.occurrences == 1
            && self.seen.longest_len() == len;
        if is_packed_floats {
            let bytes = self.source.slice(self.seen.longest.start, len)?;
            return Entry::raw(name, dtype, shape, Layout::new(bytes));
        }
        // Every value takes at least a byte.
        let wanted = len.saturating_mul(8) / self.encoding.bits();
        if wanted > self.message.end - self.message.start || len == 0 && self.seen.longest_len() > 0
        {
            return Err(miscounted());
        }
        Entry::decoded(name, dtype, shape, self)
    }

    /// Visits every value. A writer may pack them, or not, in any number of runs.
    fn for_each(
        &self,
        wire: &mut Wire,
        mut visit: impl FnMut(&mut Wire, Payload) -> Result<()>,
    ) -> Result<()> {
        let mut message = self.message.clone();
        while let Some((number, payload)) = wire.field(&mut message)? {
            match payload {
                _ if number != self.field => {}
                Payload::Delimited(mut run) if !matches!(self.encoding, Encoding::Text(_)) => {
                    while !run.is_empty() {
                        let value = self.unpack(wire, &mut run)?;
                        visit(wire, value)?;
                    }
                }
                value => visit(wire, value)?,
            }
        }
        Ok(())
    }

    fn unpack(&self, wire: &mut Wire, run: &mut Span) -> Result<Payload> {
        Ok(match self.encoding {
            Encoding::Float => Payload::Fixed32(u32::from_le_bytes(wire.fixed(run)?)),
            Encoding::Double => Payload::Fixed64(u64::from_le_bytes(wire.fixed(run)?)),
            _ => Payload::Varint(wire.varint(run)?),
        })
    }

    /// Writes a value that starts `shift` bits into `slot`.
    fn put(&self, wire: &mut Wire, value: Payload, slot: &mut [u8], shift: u64) -> Result<()> {
        match (self.encoding, value) {
            (Encoding::Float, Payload::Fixed32(bits)) => slot.copy_from_slice(&bits.to_ne_bytes()),
            (Encoding::Double, Payload::Fixed64(bits)) => slot.copy_from_slice(&bits.to_ne_bytes()),
            (Encoding::Bool, Payload::Varint(value)) => slot[0] = u8::from(value != 0),
            (Encoding::Integer(width), Payload::Varint(value)) if fits(value, width) => {
                slot.copy_from_slice(&value.to_le_bytes()[..width]);
                if cfg!(target_endian = "big") {
                    slot.reverse();
                }
            }
            (Encoding::SixBits, Payload::Varint(value @ ..64)) => {
                let bits = (value << shift).to_le_bytes();
                slot.iter_mut().zip(bits).for_each(|(byte, bits)| *byte |= bits);
            }
            (Encoding::Text(_), Payload::Delimited(span)) => {
                let text =
                    slot.get_mut(..(span.end - span.start) as usize).ok_or_else(miscounted)?;
                wire.read_at(span.start, text)?;
                if text.ends_with(&[0]) {
                    return Err(Error::unsupported(
                        "a string ends with a zero byte, which would be taken for padding",
                    ));
                }
            }
            _ => return Err(Error::damaged(format!("a value does not fit {}", self.dtype))),
        }
        Ok(())
    }
}

impl Decoder for Values {
    fn selectable_axes(&self) -> usize {
        0
    }

    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let bytes = output.bytes()?;
        if matches!(self.encoding, Encoding::SixBits | Encoding::Text(_)) {
            bytes.fill(0);
        }
        let mut bit = 0;
        self.for_each(&mut Wire::new(&self.source, context.limits()), |wire, value| {
            let start = bit;
            bit += self.encoding.bits();
            let slot = bytes.get_mut((start / 8) as usize..bit.div_ceil(8) as usize);
            self.put(wire, value, slot.ok_or_else(miscounted)?, start % 8)
        })?;
        if bit / 8 == bytes.len() as u64 { Ok(()) } else { Err(miscounted()) }
    }
}

/// Writers differ in whether they extend the sign of a bit pattern, so either way is taken.
fn fits(value: u64, width: usize) -> bool {
    let bits = 8 * width;
    (-(1_i128 << (bits - 1))..1 << bits).contains(&i128::from(value as i64))
}

fn miscounted() -> Error {
    Error::damaged("the number of values is not that of the shape")
}
