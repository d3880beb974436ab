//! Strings of any length as elements of one size.

use zt_core::DType;

/// The size that the strings seen so far need.
#[derive(Clone, Copy, Debug, Default)]
pub struct TextWidth {
    bytes: usize,
    characters: usize,
    is_binary: bool,
}

impl TextWidth {
    /// For strings that are bytes, even if they could be UTF-8.
    pub const BINARY: Self = Self { bytes: 0, characters: 0, is_binary: true };

    /// Makes room for one more string.
    pub fn include(&mut self, string: &[u8]) {
        self.bytes = self.bytes.max(string.len());
        match str::from_utf8(string) {
            Ok(text) => self.characters = self.characters.max(text.chars().count()),
            Err(_) => self.is_binary = true,
        }
    }

    /// Makes room for the strings that `other` has seen.
    pub fn merge(&mut self, other: Self) {
        self.bytes = self.bytes.max(other.bytes);
        self.characters = self.characters.max(other.characters);
        self.is_binary |= other.is_binary;
    }

    /// `U<n>` for the longest string, or `S<n>` if any is not UTF-8. NumPy has no empty type.
    pub fn dtype(self) -> DType {
        if self.is_binary {
            DType::bytes(self.bytes.max(1))
        } else {
            DType::unicode(self.characters.max(1))
        }
    }

    /// Writes `string` as one element, padded with zeros. `None` if it does not fit.
    #[must_use]
    pub fn write(self, string: &[u8], element: &mut [u8]) -> Option<()> {
        element.fill(0);
        if self.is_binary {
            element.get_mut(..string.len())?.copy_from_slice(string);
            return Some(());
        }
        let mut slots = element.as_chunks_mut().0.iter_mut();
        for character in str::from_utf8(string).ok()?.chars() {
            *slots.next()? = u32::from(character).to_ne_bytes();
        }
        Some(())
    }
}
