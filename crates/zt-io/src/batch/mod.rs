//! Many files as one array.

mod filling;
mod options;
mod random;
mod row;
mod slots;
mod stream;

use zt_core::codec::Buffer;
use zt_core::{DType, Error, Result};

pub use self::filling::Batch;
use self::filling::Filling;
pub use self::options::BatchOptions;
use self::row::Recipe;
use self::slots::Slots;
pub use self::stream::BatchStream;
use crate::{IntoSource, OpenOptions};

impl OpenOptions {
    /// Decodes files in parallel into one array, in the order given. [`BatchOptions`] does so
    /// with random crops, into your own buffer, or as a stream.
    ///
    /// # Errors
    /// As [`BatchOptions::load`].
    pub fn load_batch<I>(&self, inputs: I) -> Result<Batch>
    where
        I: IntoIterator<Item: IntoSource, IntoIter: ExactSizeIterator + Send>,
    {
        BatchOptions::new(self.clone()).load(inputs)
    }
}

/// Loading.
impl BatchOptions {
    /// Decodes files in parallel into one array, in the order given. A bad file costs only its
    /// own row.
    ///
    /// Pictures are RGB unless [`color`](OpenOptions::color) says otherwise, and animations and
    /// files of several pages give their first. Sound and frames are padded with zeros to the
    /// longest row.
    ///
    /// # Errors
    /// If the options give pictures no one size, there is no memory for the array, or the call is
    /// interrupted.
    pub fn load<I>(&self, inputs: I) -> Result<Batch>
    where
        I: IntoIterator<Item: IntoSource, IntoIter: ExactSizeIterator + Send>,
    {
        let (recipe, inputs) = (Recipe::new(self)?, inputs.into_iter());
        let mut filling = Filling::new(&recipe, inputs.len(), Buffer::recycled)?;
        filling.add(0, inputs)?;
        filling.finish()
    }

    /// As [`load`](Self::load), into `out`, which is an array of `dtype` and `shape` with a row for
    /// each input. The good rows come first and the rest is zeros; the result's own `array` has no
    /// rows. Sound and frames are padded to the length of axis 1, and a longer row is an error.
    ///
    /// # Errors
    /// As [`load`](Self::load), or if `out` does not suit the options and the inputs.
    pub fn load_into<I>(
        &self,
        inputs: I,
        dtype: &DType,
        shape: &[usize],
        out: &mut [u8],
    ) -> Result<Batch>
    where
        I: IntoIterator<Item: IntoSource, IntoIter: ExactSizeIterator + Send>,
    {
        let (recipe, inputs) = (Recipe::new(self)?, inputs.into_iter());
        let is_row_right = |(row_dtype, row): &(DType, Vec<usize>)| {
            row_dtype == dtype && shape.get(1..) == Some(row)
        };
        if let Some((dtype, row)) = recipe.picture.as_ref().filter(|row| !is_row_right(row)) {
            return Err(Error::invalid(format!("out must have rows of {dtype} and shape {row:?}")));
        }
        if shape.first() != Some(&inputs.len()) || dtype.byte_len(shape)? != out.len() {
            let rows = inputs.len();
            return Err(Error::invalid(format!("out must have {rows} rows, one for each input")));
        }
        let slots = Slots::lent(dtype, &shape[1..], out)?;
        let mut filling = Filling::with_slots(&recipe, slots);
        filling.add(0, inputs)?;
        filling.finish()
    }

    /// Batches of `size` rows, decoded ahead on other threads while the caller works. Each but the
    /// last is full although files are skipped, and positions count from the start of `inputs`.
    ///
    /// `inputs` is advanced only on the caller's thread, at most two batches ahead. An error in it
    /// comes out after the rows before it, and ends the stream.
    ///
    /// # Errors
    /// If `size` is 0, or the options give pictures no one size.
    pub fn stream<I, T>(&self, inputs: I, size: usize) -> Result<BatchStream<I::IntoIter, T>>
    where
        I: IntoIterator<Item = Result<T>>,
        T: IntoSource + Send + 'static,
    {
        BatchStream::start(self, inputs.into_iter(), size)
    }
}
