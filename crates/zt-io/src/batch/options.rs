//! What a caller asks of a batch.

use std::fmt;
use std::sync::Arc;

use crate::OpenOptions;

type Adjust = Arc<dyn Fn(usize, OpenOptions) -> OpenOptions + Send + Sync>;

/// Options for decoding many files into one array: the [`OpenOptions`] of every row, and what
/// differs from row to row. A row depends on its file, the seed and its position alone.
///
/// ```
/// # #[cfg(feature = "png")] {
/// # let photo = zt::encode(zt::Tensor::from_vec(&[30, 40, 3], vec![9_u8; 3600])?, &zt::image::Png::new())?;
/// # let files = [&photo, &photo];
/// let rows = zt::OpenOptions::new().resize(8, 8).normalize(&[0.5], &[0.25]).channels_first(true);
/// let batch = zt::BatchOptions::new(rows).random_crop(0.08, 1.0).random_flip(true).seed(7).load(files)?;
/// assert_eq!(batch.array.shape(), [2, 3, 8, 8]);
/// assert_eq!((batch.crops.len(), batch.flips.len()), (2, 2));
/// # }
/// # Ok::<(), zt::Error>(())
/// ```
#[derive(Clone)]
pub struct BatchOptions {
    pub(super) opening: OpenOptions,
    pub(super) name: Option<String>,
    pub(super) areas: Option<(f64, f64)>,
    pub(super) random_flip: bool,
    pub(super) seed: Option<u64>,
    pub(super) stop_on_error: bool,
    pub(super) adjust: Option<Adjust>,
}

impl BatchOptions {
    /// Rows that are opened with `opening`. They are pictures, unless it has only options for
    /// sound or chooses a video's frames.
    pub fn new(opening: OpenOptions) -> Self {
        Self {
            opening,
            name: None,
            areas: None,
            random_flip: false,
            seed: None,
            stop_on_error: false,
            adjust: None,
        }
    }

    /// Takes this entry of each file, such as `audio` or `video`.
    #[must_use]
    pub fn name(self, name: &str) -> Self {
        Self { name: Some(name.to_owned()), ..self }
    }

    /// Crops a random part of between these shares of the area, 3/4 to 4/3 as wide as high, as
    /// torchvision's `RandomResizedCrop` does. All the frames of a clip get one crop.
    #[must_use]
    pub fn random_crop(self, min_area: f64, max_area: f64) -> Self {
        Self { areas: Some((min_area, max_area)), ..self }
    }

    /// Flips each row left to right with a chance of one half.
    #[must_use]
    pub fn random_flip(self, random_flip: bool) -> Self {
        Self { random_flip, ..self }
    }

    /// Fixes the random crops and flips. By default each call draws a new seed.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// Fails with the error of the first bad file, and starts no later one.
    #[must_use]
    pub fn stop_on_error(self, stop_on_error: bool) -> Self {
        Self { stop_on_error, ..self }
    }

    /// Changes the options for the input at each position, such as its crop or its seconds.
    ///
    /// `adjust` is also asked about position 0 beforehand, even if there are no inputs, since its
    /// options settle the shape of a row.
    #[must_use]
    pub fn each(
        self,
        adjust: impl Fn(usize, OpenOptions) -> OpenOptions + Send + Sync + 'static,
    ) -> Self {
        Self { adjust: Some(Arc::new(adjust)), ..self }
    }
}

impl fmt::Debug for BatchOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BatchOptions")
            .field("opening", &self.opening)
            .field("name", &self.name)
            .field("seed", &self.seed)
            .finish_non_exhaustive()
    }
}
