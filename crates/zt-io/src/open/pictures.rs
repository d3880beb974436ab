//! Options for images and video.

use zt_picture::{Color, Filter, Float, Transform};

use super::OpenOptions;

/// Options for images and video. Whatever the order of the calls, they apply in this one: `orient`,
/// `color`, `crop`, `resize`, `center_crop`, `flip`, `normalize`, `dtype`, `channels_first`.
impl OpenOptions {
    pub(crate) fn change(mut self, change: impl FnOnce(Transform) -> Transform) -> Self {
        self.reading.transform = change(self.reading.transform);
        self
    }

    /// Normalising straight into the float that is wanted spares a pass and a rounding.
    pub(super) fn normalize_into_dtype(self) -> Self {
        let float = self.dtype.as_ref().and_then(Float::of).unwrap_or_default();
        self.change(|transform| float.apply(transform))
    }

    /// Applies the EXIF orientation, or a video's rotation.
    #[must_use]
    pub fn orient(self, orient: bool) -> Self {
        self.change(|transform| transform.orient(orient))
    }

    /// Converts to grey, RGB or RGBA, or gives a palette's indices.
    #[must_use]
    pub fn color(self, color: Color) -> Self {
        self.change(|transform| transform.color(color))
    }

    /// Keeps this part of the picture. A part that reaches outside it is an error.
    #[must_use]
    pub fn crop(self, top: usize, left: usize, height: usize, width: usize) -> Self {
        self.change(|transform| transform.crop(top, left, height, width))
    }

    /// Resizes with the antialiased [`filter`](Self::filter).
    #[must_use]
    pub fn resize(self, height: usize, width: usize) -> Self {
        self.change(|transform| transform.resize(height, width))
    }

    /// Resizes so that the shorter side is `side`, keeping the proportions as torchvision does.
    #[must_use]
    pub fn resize_shorter(self, side: usize) -> Self {
        self.change(|transform| transform.resize_shorter(side))
    }

    /// The filter that resizes. By default bilinear.
    #[must_use]
    pub fn filter(self, filter: Filter) -> Self {
        self.change(|transform| transform.filter(filter))
    }

    /// Lets [`resize`](Self::resize) use JPEG's scaled decode, which is faster and gives slightly
    /// different pixels.
    #[must_use]
    pub fn draft(self, draft: bool) -> Self {
        self.change(|transform| transform.draft(draft))
    }

    /// Keeps the middle of the picture, padded with zeros if it is smaller, as torchvision does.
    #[must_use]
    pub fn center_crop(self, height: usize, width: usize) -> Self {
        self.change(|transform| transform.center_crop(height, width))
    }

    /// Flips left to right.
    #[must_use]
    pub fn flip(self, flip: bool) -> Self {
        self.change(|transform| transform.flip(flip))
    }

    /// Gives `(value / full scale - mean) / std` as `float32`, or as the float that `dtype` names.
    /// Each has one value, or one for each channel.
    #[must_use]
    pub fn normalize(self, mean: &[f64], std: &[f64]) -> Self {
        self.change(|transform| transform.normalize(mean, std)).normalize_into_dtype()
    }

    /// Gives `(C, H, W)` in place of `(H, W, C)`. Grey gains its axis.
    #[must_use]
    pub fn channels_first(self, channels_first: bool) -> Self {
        self.change(|transform| transform.channels_first(channels_first))
    }

    /// Takes this frame of an animation or a movie, as one picture. A still has frame 0.
    #[must_use]
    pub fn frame(self, index: usize) -> Self {
        self.change(|transform| transform.frame(index))
    }

    /// Reads a grey APNG as a stack of masks, `(H, W, N)`.
    #[must_use]
    pub fn masks(mut self, masks: bool) -> Self {
        self.reading.masks = masks;
        self
    }
}
