//! Negated and conjugated views, whose storage holds the values before the change of sign.

use zt_core::codec::{Decoder, Output, Verification};
use zt_core::{ByteOrder, Context, Entry, Error, Integrity, Kind, Result};
use zt_pickle::Node;

#[derive(Clone, Copy, Default)]
pub(crate) struct Signs {
    is_negated: bool,
    is_conjugated: bool,
}

impl Signs {
    /// From a tensor's metadata; `None` if that changes nothing.
    pub(crate) fn parse(flags: Node<'_>) -> Result<Option<Self>> {
        let mut signs = Self::default();
        for (position, (key, value)) in flags.pairs().enumerate() {
            match key.text().filter(|_| position < 2) {
                Some("neg") => signs.is_negated = value.is_true(),
                Some("conj") => signs.is_conjugated = value.is_true(),
                _ => return Err(Error::unsupported("the tensor has a flag that zt does not know")),
            }
        }
        Ok((signs.is_negated || signs.is_conjugated).then_some(signs))
    }

    pub(crate) fn apply(self, stored: Entry, has_checksum: bool) -> Entry {
        Entry::deferred("", move || {
            let dtype = stored.dtype()?;
            let has_sign = match dtype.kind() {
                Kind::Int | Kind::Uint | Kind::Complex => true,
                Kind::Float => dtype.size() > 1,
                _ => false,
            };
            if !has_sign {
                return Err(Error::unsupported(format!(
                    "zt does not read negated views of {dtype}"
                )));
            }
            let decoder = Signed { stored: stored.clone(), signs: self, has_checksum };
            Entry::decoded("", dtype.clone(), &stored.exact_shape()?, decoder)
        })
    }
}

struct Signed {
    stored: Entry,
    signs: Signs,
    has_checksum: bool,
}

impl Decoder for Signed {
    /// Only a whole read checks the storage's CRC.
    fn selectable_axes(&self) -> usize {
        0
    }

    fn decode(&self, output: &mut Output<'_>, _: &Context) -> Result<()> {
        let (dtype, bytes) = (self.stored.dtype()?, output.bytes()?);
        self.stored.read_into_bytes(bytes)?;
        let Signs { is_negated, is_conjugated } = self.signs;
        for element in bytes.chunks_exact_mut(dtype.size()) {
            match dtype.kind() {
                Kind::Complex => {
                    let (real, imaginary) = element.split_at_mut(dtype.size() / 2);
                    flip_sign_bit(real, is_negated);
                    flip_sign_bit(imaginary, is_negated != is_conjugated);
                }
                Kind::Float => flip_sign_bit(element, is_negated),
                _ if is_negated => negate_integer(element),
                _ => {}
            }
        }
        Ok(())
    }

    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        verification.decode_all()?;
        Ok(if self.has_checksum { Integrity::Checksummed } else { Integrity::Decoded })
    }
}

fn flip_sign_bit(float: &mut [u8], flip: bool) {
    let highest = if ByteOrder::NATIVE == ByteOrder::Little { float.len() - 1 } else { 0 };
    float[highest] ^= u8::from(flip) << 7;
}

fn negate_integer(integer: &mut [u8]) {
    let mut wide = [0; size_of::<u64>()];
    let start = if ByteOrder::NATIVE == ByteOrder::Little { 0 } else { wide.len() - integer.len() };
    let low = start..start + integer.len();
    wide[low.clone()].copy_from_slice(integer);
    integer.copy_from_slice(&u64::from_ne_bytes(wide).wrapping_neg().to_ne_bytes()[low]);
}
