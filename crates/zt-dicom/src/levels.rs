//! From stored values to real ones, and on to grey levels (PS3.3 C.11.1 and C.11.2).

use zt_core::{Attributes, DType, Entry, Error, Result, Tensor, Value};

/// The range of real values that becomes black to white.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Window {
    /// The first that the file suggests.
    Stored,
    /// This one, such as a centre of 40 and a width of 400 for soft tissue in CT.
    At {
        /// The value that becomes middle grey.
        center: f64,
        /// The distance from black to white.
        width: f64,
    },
}

/// What becomes of the stored values of each frame.
pub(crate) struct Levels {
    /// What the format found, with the values that differ by frame as lists.
    attributes: Attributes,
    window: Option<Window>,
    stored: DType,
    /// `float32` with no window, and with one an unsigned type, over all of its range.
    pub(crate) dtype: DType,
}

impl Levels {
    pub(crate) fn new(
        attributes: Attributes,
        stored: DType,
        window: Option<Window>,
        is_deep: bool,
    ) -> Result<Self> {
        let dtype = match window {
            None => DType::F32,
            Some(_) if is_deep => DType::U16,
            Some(_) => DType::U8,
        };
        let levels = Self { attributes, window, stored, dtype };
        levels.window(0).map(|_| levels)
    }

    /// The first number of an attribute, for one frame.
    fn number(&self, name: &str, frame: usize) -> Option<f64> {
        let value = match self.attributes.get(&format!("{name}_by_frame")) {
            Some(list) => list.as_list()?.get(frame)?,
            None => self.attributes.get(name)?,
        };
        value.as_list().and_then(<[Value]>::first).unwrap_or(value).as_float()
    }

    /// The value that becomes black, and the distance from it to white.
    fn window(&self, frame: usize) -> Result<Option<(f64, f64)>> {
        let (center, width) = match self.window {
            None => return Ok(None),
            Some(Window::At { center, width }) if (center + width).is_finite() && width > 0.0 => {
                (center, width)
            }
            Some(Window::At { .. }) => {
                return Err(Error::invalid("a window needs a finite centre and a width above 0"));
            }
            Some(Window::Stored) => {
                let stored =
                    self.number("window_center", frame).zip(self.number("window_width", frame));
                stored.filter(|&(_, width)| width > 0.0).ok_or_else(|| {
                    Error::unsupported("the file suggests no window; give a centre and a width")
                })?
            }
        };
        // The standard counts whole values, so its window is one shorter, and a width of 1 is a
        // threshold (C.11.2.1.2.1). Dividing by that span of 0 gives black, or white above it.
        Ok(Some((center - width / 2.0, if width >= 1.0 { width - 1.0 } else { width })))
    }

    /// Fills `output` from the values of `frame`, or of its first rows.
    fn apply(&self, frame: usize, stored: Tensor, output: &mut [u8]) -> Result<()> {
        let slope = self.number("rescale_slope", frame).unwrap_or(1.0);
        let intercept = self.number("rescale_intercept", frame).unwrap_or(0.0);
        let wide = Entry::from_tensor("", stored).cast(DType::F64)?.read()?;
        let reals = wide.as_slice::<f64>()?.iter().map(|value| value * slope + intercept);
        let Some((black, span)) = self.window(frame)? else {
            let slots = output.as_chunks_mut().0.iter_mut();
            slots.zip(reals).for_each(|(slot, real)| *slot = (real as f32).to_ne_bytes());
            return Ok(());
        };
        // A cast to an integer saturates, which is the clipping that a window calls for.
        let level = |real: f64, white: f64| (real - black) / span * white + 0.5;
        if self.dtype == DType::U8 {
            output.iter_mut().zip(reals).for_each(|(slot, real)| *slot = level(real, 255.0) as u8);
        } else {
            let slots = output.as_chunks_mut().0.iter_mut();
            slots
                .zip(reals)
                .for_each(|(slot, real)| *slot = (level(real, 65535.0) as u16).to_ne_bytes());
        }
        Ok(())
    }

    /// Runs `decode` on room for the stored values that `output` takes, and converts them, also
    /// after damage: the caller knows which rows are real.
    pub(crate) fn fill(
        &self,
        frame: usize,
        output: &mut [u8],
        decode: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        let count = output.len() / self.dtype.size();
        let mut stored = zt_core::codec::Buffer::zeroed(self.stored.byte_len(&[count])?)?;
        let outcome = decode(&mut stored);
        self.apply(frame, Tensor::from_bytes(self.stored.clone(), &[count], stored)?, output)?;
        outcome
    }
}
