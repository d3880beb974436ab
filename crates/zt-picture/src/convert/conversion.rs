//! The way from a stored picture to the one that a transform asks for.

use std::ops::Range;

use zt_core::Axis::{Channel, Frame, Height, Width};
use zt_core::{Attributes, Axis, Context, DType, Error, Result, Value};

use super::plan::{self, Framing, Plan, Step};
use super::scratch::Scratch;
use super::view::View;
use super::{color, orient, resize};
use crate::picture::{Model, Orientation, Picture};
use crate::region::Region;
use crate::transform::{Request, Transform};

/// Far above a photograph. From here on, sparing memory is worth some speed.
const HUGE_PIXELS: usize = 1 << 26;

/// A [`Transform`] made ready for the frames of one [`Picture`].
#[derive(Clone, Debug)]
pub struct Conversion {
    stored: Picture,
    transform: Transform,
    framing: Framing,
    plan: Plan,
    /// The part of the stored picture that the decoder gives.
    input: Region,
    /// The height and width that the file states, which a draft reduces.
    stated: (usize, usize),
}

/// Planning.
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
        Self::framed(stored.clone(), transform, Framing::new(stored, &Request::of(transform))?)
    }

    fn framed(stored: Picture, transform: Transform, framing: Framing) -> Result<Self> {
        let plan = Plan::new(&stored, &Request::of(transform), framing)?;
        let stated = (stored.height, stored.width);
        Ok(Self { input: Region::whole(&stored), stored, transform, framing, plan, stated })
    }

    /// How many times smaller a decoder may make each side, which is more than 1 only for a
    /// [`draft`](Transform::draft). As in Pillow, it never goes below the wanted size.
    pub fn max_reduction(&self) -> usize {
        let Framing { crop, height, width } = self.framing;
        let spare = (crop.height / height).min(crop.width / width);
        if Request::of(self.transform).draft { spare.max(1) } else { 1 }
    }

    /// The way to the same shape from a picture whose sides are `factor` times smaller, rounded up.
    ///
    /// # Errors
    /// If `factor` is not from 1 to [`max_reduction`](Self::max_reduction).
    pub fn reduced(self, factor: usize) -> Result<Self> {
        if factor == 1 {
            return Ok(self);
        }
        if !(1..=self.max_reduction()).contains(&factor) {
            return Err(Error::invalid(format!("the picture cannot be reduced {factor} times")));
        }
        let Region { height, width, .. } = Region::whole(&self.stored).reduced(factor);
        let framing = Framing { crop: self.framing.crop.reduced(factor), ..self.framing };
        let reduced =
            Self::framed(Picture { height, width, ..self.stored }, self.transform, framing)?;
        Ok(Self { stated: self.stated, ..reduced })
    }

    /// The part of the stored picture that the result depends on.
    pub fn needed(&self) -> Region {
        self.plan.needed
    }

    /// Takes only `input` of each frame from the decoder, packed as a picture of its own.
    ///
    /// # Errors
    /// Unless it lies within the picture and holds what is [`needed`](Self::needed).
    pub fn with_input(self, input: Region) -> Result<Self> {
        if !(Region::whole(&self.stored).contains(input) && input.contains(self.needed())) {
            return Err(Error::invalid(
                "the decoded region does not hold the pixels that are needed",
            ));
        }
        Ok(Self { input, ..self })
    }
}

/// Describing.
impl Conversion {
    /// The picture that it starts from.
    pub fn stored(&self) -> &Picture {
        &self.stored
    }

    pub(crate) fn transform(&self) -> Transform {
        self.transform
    }

    pub(crate) fn input(&self) -> Picture {
        Picture { height: self.input.height, width: self.input.width, ..self.stored.clone() }
    }

    pub(crate) fn input_region(&self) -> Region {
        self.input
    }

    pub(super) fn plan(&self) -> &Plan {
        &self.plan
    }

    pub(crate) fn is_huge(&self) -> bool {
        self.input.height * self.input.width > HUGE_PIXELS
    }

    pub(crate) fn check_pixels(&self, context: &Context) -> Result<()> {
        context.limits().check_pixels(self.stated.0, self.stated.1)
    }

    /// The height, width and channels of a converted frame, whatever the order of its axes.
    pub fn shape(&self) -> [usize; 3] {
        let Picture { height, width, model, .. } = self.plan.result();
        [*height, *width, model.channels()]
    }

    /// The shape of a converted frame as an array.
    pub fn frame_shape(&self) -> [usize; 3] {
        let [height, width, channels] = self.shape();
        if self.is_planar() { [channels, height, width] } else { [height, width, channels] }
    }

    /// The axes of an entry of converted frames: [`Axis::Frame`], then those of
    /// [`frame_shape`](Self::frame_shape).
    pub fn frame_axes(&self) -> &'static [Axis] {
        if self.is_planar() {
            &[Frame, Channel, Height, Width]
        } else {
            &[Frame, Height, Width, Channel]
        }
    }

    pub(crate) fn is_planar(&self) -> bool {
        Request::of(self.transform).channels_first
    }

    /// The rows of the decoder's input that these rows of the result depend on, or more.
    pub(crate) fn input_rows(&self, rows: Range<usize>) -> Range<usize> {
        let needed = self.needed().within(self.input).rows();
        let keeps_rows = |(step, _): &(Step, _)| match step {
            // Floats are scaled by the range of the whole frame.
            Step::Color => !plan::is_float(&self.stored.dtype),
            step => matches!(step, Step::Finish(_)),
        };
        if self.plan.steps.iter().all(keeps_rows) {
            return needed.start + rows.start..needed.start + rows.end;
        }
        needed
    }

    /// The type of a converted frame's samples.
    pub fn dtype(&self) -> &DType {
        &self.plan.result().dtype
    }

    /// What interprets it: `color`, and where they apply `bits`, `color_key`, `palette` and an
    /// `orientation` that is still to be applied.
    pub fn attributes(&self) -> Attributes {
        let result = self.plan.result();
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
            let channels = plan::expanded(colors).channels();
            let colors = colors.iter().map(|rgba| rgba[..channels].to_vec());
            attributes.insert("palette", colors.collect::<Value>());
        }
        if result.orientation != Orientation::default() {
            attributes.insert("orientation", result.orientation.exif());
        }
        attributes
    }
}

/// Converting.
impl Conversion {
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
        self.fill_partly(output, context, |input| decode(input).map(|()| None))
    }

    /// As [`fill`](Self::fill). If `decode` returns a range of rows, all others become zeros.
    pub(crate) fn fill_partly(
        &self,
        output: &mut [u8],
        context: &Context,
        decode: impl FnOnce(&mut [u8]) -> Result<Option<Range<usize>>>,
    ) -> Result<()> {
        check_len(output, self.plan.result())?;
        self.check_pixels(context)?;
        let all = 0..self.input.height;
        if self.plan.steps.is_empty() && self.input == self.needed() {
            let intact = decode(output)?;
            clear_rows(output, all, intact.as_ref());
            return Ok(());
        }
        let mut input = Scratch::zeroed(self.input().byte_len()?, context)?;
        let intact = decode(&mut input)?;
        clear_rows(&mut input, all, intact.as_ref());
        self.run(&[], Some(input), intact, output, context)
    }

    /// As [`fill`](Self::fill), from a frame that is decoded already.
    ///
    /// # Errors
    /// If a buffer has the wrong length, or a step is over the limit on decoded bytes.
    pub fn apply(&self, input: &[u8], output: &mut [u8], context: &Context) -> Result<()> {
        check_len(input, &self.input())?;
        check_len(output, self.plan.result())?;
        self.check_pixels(context)?;
        self.run(input, None, None, output, context)
    }

    /// Follows another `plan`, which takes all of `input`.
    pub(super) fn run_plan(
        &self,
        plan: Plan,
        input: &[u8],
        output: &mut [u8],
        context: &Context,
    ) -> Result<()> {
        let (stored, region) = (plan.start.clone(), plan.needed);
        Self { stored, input: region, plan, ..*self }.run(input, None, None, output, context)
    }

    /// Starts from `held` if there is one, and frees each frame once the next is made.
    fn run(
        &self,
        lent: &[u8],
        mut held: Option<Scratch>,
        intact: Option<Range<usize>>,
        output: &mut [u8],
        context: &Context,
    ) -> Result<()> {
        let (mut stride, mut region) = (self.input.width, self.needed().within(self.input));
        let mut from = &self.plan.start;
        for (position, (step, to)) in self.plan.steps.iter().enumerate() {
            let is_last = position + 1 == self.plan.steps.len();
            let mut next = match step {
                _ if is_last => None,
                Step::Resize(_) => Some(Scratch::dirty(to.byte_len()?, context)?),
                _ => Some(Scratch::zeroed(to.byte_len()?, context)?),
            };
            let frame = held.as_deref().unwrap_or(lent);
            let source = View { frame, stride, pixel_len: from.pixel_len(), region };
            let target = next.as_deref_mut().unwrap_or(output);
            match step {
                Step::Color => {
                    color::convert(from, source, to, target)?;
                    // Index 0 may be any colour, and no ink is white.
                    clear_rows(target, region.rows(), intact.as_ref());
                }
                Step::Crop(part) => source.part(*part).copy_to(target, to.width, (0, 0)),
                Step::Orient => orient::turn_upright(from, source, target),
                Step::Resize(kernels) => resize::resize(source, kernels, to, target, context)?,
                Step::Pad(corner) => {
                    target.fill(0);
                    source.copy_to(target, to.width, *corner);
                }
                Step::Finish(finish) => finish.run(from, source, to, target, context)?,
            }
            (held, from, stride, region) = (next, to, to.width, Region::whole(to));
        }
        if self.plan.steps.is_empty() {
            let frame = held.as_deref().unwrap_or(lent);
            let source = View { frame, stride, pixel_len: from.pixel_len(), region };
            source.copy_to(output, from.width, (0, 0));
        }
        Ok(())
    }
}

/// Zeroes those of the `rows` in `frame` that are not among the `intact` ones, if those are given.
fn clear_rows(frame: &mut [u8], rows: Range<usize>, intact: Option<&Range<usize>>) {
    let Some(intact) = intact else { return };
    let rows = frame.chunks_exact_mut(frame.len() / rows.len()).zip(rows);
    rows.filter(|(_, y)| !intact.contains(y)).for_each(|(row, _)| row.fill(0));
}

fn check_len(frame: &[u8], picture: &Picture) -> Result<()> {
    let (given, needed) = (frame.len(), picture.byte_len()?);
    if given == needed {
        return Ok(());
    }
    Err(Error::invalid(format!("a frame takes {needed} bytes, not {given}")))
}
