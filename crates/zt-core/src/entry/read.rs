//! Reading an entry in one call.

use super::Entry;
use crate::buffer::Buffer;
use crate::{Element, Error, Result, Stored, Tensor, element};

/// Reading.
impl Entry {
    /// Reads the array. Elements that a mapping or bytes in memory already hold in C order,
    /// native byte order and aligned are shared, not copied.
    ///
    /// # Errors
    /// If the entry is unreadable, damaged or over the limit on decoded bytes.
    pub fn read(&self) -> Result<Tensor> {
        self.guard(|| {
            let view = self.view()?;
            let bytes = self.session(&view, true)?.read_last(&view)?;
            let tensor = Tensor::from_bytes(self.content()?.dtype.clone(), &view.shape(), bytes)?;
            Ok(tensor.with_warnings(self.warnings()))
        })
    }

    /// Reads the array into `values`. After a failure they hold nothing of use.
    ///
    /// # Errors
    /// As [`read`](Self::read), or if their type or number is not the entry's.
    pub fn read_into<T: Element>(&self, values: &mut [T]) -> Result<()> {
        self.guard(|| element::expect::<T>(self.dtype()?))?;
        if let Some(bytes) = T::bytes_mut(values) {
            return self.read_into_bytes(bytes);
        }
        let mut bytes = Buffer::zeroed(size_of_val(values))?;
        self.read_into_bytes(&mut bytes)?;
        values.copy_from_slice(
            T::view(&bytes).ok_or_else(|| Error::damaged("a bool is neither 0 nor 1"))?,
        );
        Ok(())
    }

    /// As [`read_into`](Self::read_into), for any element type.
    ///
    /// # Errors
    /// As [`read`](Self::read), or if the length of `bytes` is not the entry's.
    pub fn read_into_bytes(&self, bytes: &mut [u8]) -> Result<()> {
        self.guard(|| {
            let view = self.view()?;
            self.session(&view, false)?.read_last_into(&view, bytes)
        })
    }

    /// Lends the bytes as they are stored, whatever their strides, byte order and alignment.
    ///
    /// # Errors
    /// Rather than copy: unless the entry is whole and stored raw, in one byte order, in a source
    /// that is mapped or in memory.
    pub fn stored(&self) -> Result<Stored> {
        self.guard(|| {
            let is_whole = self.selected()?.is_none();
            let stored = self.readable_content()?.stored().filter(|_| is_whole);
            self.check_pixels()?;
            stored.ok_or_else(|| {
                Error::unsupported("only a whole, uncompressed entry of a mapped file can be lent")
            })
        })
    }
}
