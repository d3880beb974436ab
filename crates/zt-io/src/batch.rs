//! Many images as one array.

use zt_core::codec::Buffer;
use zt_core::{DType, Error, ErrorKind, Registry, Result, Tensor, Warning};
use zt_image::Color;

use crate::catalog::{self, Medium};
use crate::{IntoSource, OpenOptions};

/// The images that could be read, and why the others could not.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Batch {
    /// One `uint8` row an image: `(N, H, W, C)`, or `(N, H, W)` for grey and palette indices.
    pub array: Tensor,
    /// For each row, the position of its image among the inputs.
    pub indices: Vec<usize>,
    /// The position of each input that failed, with the reason.
    pub errors: Vec<(usize, Error)>,
    /// The position of each input that gave a row in spite of damage, once for each warning.
    pub warnings: Vec<(usize, Warning)>,
}

impl OpenOptions {
    /// Decodes and resizes images in parallel, straight into one array, in the order given.
    ///
    /// The colour is RGB unless [`color`](Self::color) says otherwise. Animations and files of
    /// several pages give their first picture. A bad file costs only its own row.
    ///
    /// # Errors
    /// If [`resize`](Self::resize) is not set, there is no memory for the array, or the call is
    /// interrupted.
    pub fn load_batch<I>(&self, inputs: I) -> Result<Batch>
    where
        I: IntoIterator<Item: IntoSource, IntoIter: ExactSizeIterator + Send>,
    {
        let inputs = inputs.into_iter();
        let size = self.size.filter(|size| !size.contains(&0));
        let [height, width] =
            size.ok_or_else(|| Error::invalid("a batch needs a size to resize to"))?;
        let color = self.color.unwrap_or(Color::Rgb);
        let mut shape = vec![inputs.len(), height, width];
        shape.extend(match color {
            Color::Rgb => Some(3),
            Color::Rgba => Some(4),
            _ => None,
        });
        let row_len = DType::U8.byte_len(&shape[1..])?;
        let mut rows = Buffer::zeroed(DType::U8.byte_len(&shape)?)?;

        let options = self.clone().color(color);
        let registry = options.registry();
        let outcomes =
            self.context.map(inputs.zip(rows.chunks_exact_mut(row_len)), |(input, row)| {
                match options.load_row(&registry, input, row) {
                    Err(error) if error.kind() == ErrorKind::Interrupted => Err(error),
                    outcome => Ok(outcome),
                }
            })?;

        let (mut indices, mut errors) = (Vec::new(), Vec::new());
        for (index, outcome) in outcomes.into_iter().enumerate() {
            match outcome {
                Ok(()) if errors.is_empty() => indices.push(index),
                Ok(()) => {
                    rows.copy_within(
                        index * row_len..(index + 1) * row_len,
                        indices.len() * row_len,
                    );
                    indices.push(index);
                }
                Err(error) => errors.push((index, error)),
            }
        }
        shape[0] = indices.len();
        rows.truncate(indices.len() * row_len);
        Ok(Batch {
            array: Tensor::from_bytes(DType::U8, &shape, rows)?,
            indices,
            errors,
            warnings: Vec::new(),
        })
    }

    fn load_row(&self, registry: &Registry, input: impl IntoSource, row: &mut [u8]) -> Result<()> {
        let source = input.into_source(&self.context)?;
        let format = registry.detect(&source)?;
        if catalog::known(format.name()).is_none_or(|known| known.medium != Medium::Pictures) {
            let error = Error::new(
                ErrorKind::UnknownFormat,
                format!("the content is {}, not an image", format.name()),
            );
            return Err(source.name().into_iter().fold(error, Error::with_path));
        }
        let archive = format.open(&source, &self.context)?;
        let entry = archive.entries().first().map_or_else(|| archive.primary(), Ok)?;
        if entry.shape()?.len() == 4 {
            entry.select(0)?.read_into(row)
        } else {
            entry.read_into(row)
        }
    }
}
