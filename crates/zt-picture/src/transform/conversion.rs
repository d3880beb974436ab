//! The steps from a stored picture to the one that a transform asks for.

use zt_core::codec::Buffer;
use zt_core::{Attributes, Context, DType, Error, Result, Value};

use super::{Color, Request, Transform, color, orient, resize};
use crate::picture::{Model, Orientation, Picture};

#[derive(Clone, Copy, Debug)]
enum Step {
    Color,
    Orient,
    Resize,
}

/// A [`Transform`] made ready for the frames of one [`Picture`].
#[derive(Clone, Debug)]
pub struct Conversion {
    stored: Picture,
    /// Each step, and the picture that it makes.
    steps: Vec<(Step, Picture)>,
}

impl Conversion {
    /// Plans `transform`, and the expansion of a palette.
    ///
    /// # Errors
    /// If the picture is empty or impossibly large, or `transform` does not apply to it.
    pub fn new(stored: &Picture, transform: Transform) -> Result<Self> {
        if stored.byte_len()? == 0 {
            let Picture { height, width, .. } = stored;
            return Err(Error::damaged(format!("the picture is empty: {height}x{width} pixels")));
        }
        let transform = Request::of(transform);
        let mut conversion = Self { stored: stored.clone(), steps: Vec::new() };
        if let Some(model) = target_model(stored, transform.color)? {
            let mut recolored = Picture::new(stored.height, stored.width, DType::U8, model);
            recolored.orientation = stored.orientation;
            recolored.checksummed = stored.checksummed;
            conversion.push(Step::Color, recolored);
        }
        if transform.orient {
            let mut upright = conversion.result().clone();
            if std::mem::take(&mut upright.orientation).transposes() {
                (upright.height, upright.width) = (upright.width, upright.height);
            }
            conversion.push(Step::Orient, upright);
        }
        if let Some((height, width)) = transform.size {
            if height == 0 || width == 0 {
                return Err(Error::invalid(format!("cannot resize to {height}x{width} pixels")));
            }
            conversion.push(Step::Resize, Picture { height, width, ..conversion.result().clone() });
        }
        Ok(conversion)
    }

    fn push(&mut self, step: Step, picture: Picture) {
        if picture != *self.result() {
            self.steps.push((step, picture));
        }
    }

    pub fn stored(&self) -> &Picture {
        &self.stored
    }

    fn result(&self) -> &Picture {
        self.steps.last().map_or(&self.stored, |(_, picture)| picture)
    }

    /// The height, width and channels of a converted frame.
    pub fn shape(&self) -> [usize; 3] {
        let Picture { height, width, model, .. } = self.result();
        [*height, *width, model.channels()]
    }

    /// The type of its samples.
    pub fn dtype(&self) -> &DType {
        &self.result().dtype
    }

    /// What interprets it: `color`, and where they apply `bits`, `color_key`, `palette` and an
    /// `orientation` that is still to be applied.
    pub fn attributes(&self) -> Attributes {
        let result = self.result();
        let mut attributes = Attributes::new();
        attributes.insert("color", result.model.name());
        if result.bits < 8 * result.dtype.size() as u32 {
            attributes.insert("bits", result.bits);
        }
        if let Some(key) = result.color_key {
            let samples = key.into_iter().take(result.model.channels());
            attributes.insert("color_key", samples.collect::<Value>());
        }
        if let Model::Palette(colors) = &self.stored.model {
            let channels = expanded(colors).channels();
            let colors = colors.iter().map(|rgba| rgba[..channels].to_vec());
            attributes.insert("palette", colors.collect::<Value>());
        }
        if result.orientation != Orientation::default() {
            attributes.insert("orientation", result.orientation.exif());
        }
        attributes
    }

    /// Fills `output` with the frame that `decode` writes as stored: straight into `output` if
    /// there is nothing to convert. `output` must be aligned for its samples.
    ///
    /// # Errors
    /// If `decode` fails, `output` has the wrong length, or a step is over the limit on decoded
    /// bytes.
    pub fn fill(
        &self,
        output: &mut [u8],
        context: &Context,
        decode: impl FnOnce(&mut [u8]) -> Result<()>,
    ) -> Result<()> {
        check_len(output, self.result())?;
        if self.steps.is_empty() {
            return decode(output);
        }
        let mut stored = context.allocate(self.stored.byte_len()?)?;
        decode(&mut stored)?;
        self.run(&[], Some(stored), output, context)
    }

    /// As [`fill`](Self::fill), from a frame that is decoded already.
    pub fn apply(&self, stored: &[u8], output: &mut [u8], context: &Context) -> Result<()> {
        check_len(stored, &self.stored)?;
        if self.steps.is_empty() {
            output.copy_from_slice(stored);
        }
        self.run(stored, None, output, context)
    }

    /// Starts from `held` if there is one, and frees each frame once the next is made.
    fn run(
        &self,
        lent: &[u8],
        mut held: Option<Buffer>,
        output: &mut [u8],
        context: &Context,
    ) -> Result<()> {
        let mut from = &self.stored;
        for (position, (step, to)) in self.steps.iter().enumerate() {
            let is_last = position + 1 == self.steps.len();
            let mut next = if is_last { None } else { Some(context.allocate(to.byte_len()?)?) };
            let source = held.as_deref().unwrap_or(lent);
            let target = next.as_deref_mut().unwrap_or(output);
            match step {
                Step::Color => color::convert(from, source, &to.model, target)?,
                Step::Orient => orient::turn_upright(from, source, target),
                Step::Resize => resize::resize(from, source, to, target, context)?,
            }
            (held, from) = (next, to);
        }
        Ok(())
    }
}

fn check_len(frame: &[u8], picture: &Picture) -> Result<()> {
    let (given, needed) = (frame.len(), picture.byte_len()?);
    if given == needed {
        return Ok(());
    }
    Err(Error::invalid(format!("a frame takes {needed} bytes, not {given}")))
}

fn expanded(palette: &[[u8; 4]]) -> Model {
    if palette.iter().all(|rgba| rgba[3] == u8::MAX) { Model::Rgb } else { Model::Rgba }
}

/// The 8-bit model to convert to, unless the samples stay as they are.
fn target_model(stored: &Picture, color: Option<Color>) -> Result<Option<Model>> {
    let name = stored.model.name();
    match (color, &stored.model) {
        (None, Model::Palette(colors)) => Ok(Some(expanded(colors))),
        (None, _) | (Some(Color::Index), Model::Palette(_)) => Ok(None),
        (Some(Color::Index), _) => Err(Error::invalid(format!(
            "the colour index needs a palette, and this picture is {name}"
        ))),
        (_, Model::Other { .. }) => Err(Error::unsupported(format!(
            "{name} pixels cannot be converted to another colour; read them as stored"
        ))),
        (Some(Color::Gray), _) => Ok(Some(Model::Gray)),
        (Some(Color::Rgb), _) => Ok(Some(Model::Rgb)),
        (Some(Color::Rgba), _) => Ok(Some(Model::Rgba)),
    }
}
