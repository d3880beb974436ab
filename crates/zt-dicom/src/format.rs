//! Detection, and the entry of a file.

use std::sync::Arc;

use zt_core::Axis::{Channel, Frame, Height, Width};
use zt_core::codec::Confidence;
use zt_core::{Archive, Attributes, Axis, Context, Error, Format, Limits, Result, Source, Value};
use zt_picture::{Color, Model, Picture, Request, Transform};

use crate::data_set::{self, DataSet, PREAMBLE_LEN, PREFIX};
use crate::elements::Elements;
use crate::frames::Frames;
use crate::levels::{Levels, Window};
use crate::pixels::{Photometric, Pixels};
use crate::{attributes, palette, tag};

/// How many well-formed elements must open a file that has no signature.
const SNIFFED_ELEMENTS: usize = 4;

/// DICOM images, with or without a preamble. They are read, not written.
///
/// Opening stops where the pixel data starts, and a selection decodes only its frames.
#[derive(Clone, Debug, Default)]
pub struct Dicom {
    pub(crate) transform: Transform,
    rescale: bool,
    window: Option<Window>,
}

impl Dicom {
    /// Reads the stored values.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what to change while decoding. A colour applies the palette of PALETTE COLOR and
    /// inverts MONOCHROME1, and with no [`window`](Self::window) takes the whole range of the stored bits.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Reads `float32` values with each frame's slope and intercept applied, such as Hounsfield units.
    #[must_use]
    pub fn rescale(self, rescale: bool) -> Self {
        Self { rescale, ..self }
    }

    /// Makes this window of the rescaled values the whole range of the transform's colour.
    #[must_use]
    pub fn window(self, window: Window) -> Self {
        Self { window: Some(window), ..self }
    }

    pub(crate) fn applies_scaling(&self) -> bool {
        self.rescale || self.window.is_some()
    }

    /// What the options do to the stored values, if anything. `picture` becomes the result.
    fn levels(
        &self,
        data_set: &DataSet,
        picture: &mut Picture,
        found: [&Attributes; 2],
    ) -> Result<Option<Levels>> {
        let color = Request::of(self.transform).color;
        if !self.applies_scaling() {
            return Ok(None);
        } else if !matches!(picture.model, Model::Gray) {
            return Err(Error::invalid(
                "the rescale and window options apply only to grey pictures",
            ));
        } else if self.window.is_some() && color.is_none() {
            return Err(Error::invalid("the window option needs the color option"));
        } else if data_set.bytes(tag::MODALITY_LUT_SEQUENCE).is_some_and(|table| !table.is_empty())
        {
            return Err(Error::unsupported(
                "the real values come from a Modality LUT, which is not applied",
            ));
        }
        let found =
            found.into_iter().flat_map(Attributes::iter).map(|(name, value)| (name, value.clone()));
        let levels = Levels::new(
            found.collect(),
            picture.dtype.clone(),
            self.window,
            color == Some(Color::Rgb16),
        )?;
        (picture.dtype, picture.bits) = (levels.dtype.clone(), 8 * levels.dtype.size() as u32);
        Ok(Some(levels))
    }

    /// The transform, made to keep the indices of a palette unless it asks for a colour.
    fn transform_for(&self, picture: &Picture) -> Transform {
        let has_color = Request::of(self.transform).color.is_some();
        match picture.model {
            Model::Palette(_) if !has_color => self.transform.color(Color::Index),
            _ => self.transform,
        }
    }
}

impl Format for Dicom {
    fn name(&self) -> &'static str {
        "dicom"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["dcm", "dicom"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        if head.get(PREAMBLE_LEN..).is_some_and(|rest| rest.starts_with(&PREFIX)) {
            return Confidence::Certain;
        }
        Confidence::Likely
            .when(opens_with_elements(head.strip_prefix(&PREFIX).unwrap_or(head)).is_some())
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let data_set = DataSet::read(source, attributes::is_reported, context)?;
        let frames = Arc::new(Frames::new(&data_set, context)?);
        let count = frames.pixels.frames;
        let mut found = Attributes::new();
        let by_frame = attributes::add(&data_set, count, &mut found);
        let mut picture = picture(&data_set, &frames.pixels);
        let levels = self.levels(&data_set, &mut picture, [&found, &by_frame])?;
        let (transform, decoder) = (self.transform_for(&picture), frames.clone());
        let fill =
            move |frame, output: &mut [u8], decode: &mut dyn FnMut(&mut [u8]) -> Result<()>| {
                match &levels {
                    Some(levels) => levels.fill(frame, output, decode),
                    None => decode(output),
                }
            };
        let mut entry = if count == 1 {
            picture.still_by_rows(transform, move |output, intact, context| {
                fill(0, output, &mut |stored| {
                    decoder.decode_by_rows(0, stored, &mut intact.end, context)
                })
            })?
        } else {
            picture.frames(transform, count, move |index, output, context| {
                fill(index, output, &mut |stored| decoder.decode(index, stored, context))
            })?
        };
        let is_kept = |(name, _): &(&str, &Value)| {
            !self.applies_scaling() || !attributes::SCALING.iter().any(|it| name.starts_with(it))
        };
        let owned = |(name, value): (&str, &Value)| (name.to_owned(), value.clone());
        let attributes =
            entry.attributes().iter().chain(found.iter()).filter(is_kept).map(owned).collect();
        let by_frame = by_frame.iter().filter(is_kept).map(owned).collect();
        if self.transform == Transform::new() && !self.applies_scaling() {
            let shape = entry.exact_shape()?;
            entry = frames.raw(&shape).map_or(entry, |raw| raw.with_axes(axes(shape.len())));
        }
        if let Some(obstacle) = frames.obstacle() {
            entry = entry.with_obstacle(obstacle);
        }
        Ok(entry.with_attributes(attributes).with_row_attributes(by_frame).into())
    }
}

fn axes(rank: usize) -> &'static [Axis] {
    match rank {
        2 => &[Height, Width],
        3 => &[Height, Width, Channel],
        _ => &[Frame, Height, Width, Channel],
    }
}

/// Whether `head` starts as a data set does: in an early group, with tags that ascend.
fn opens_with_elements(head: &[u8]) -> Option<()> {
    let start = *head.first_chunk()?;
    let encoding = data_set::encoding_of(start, None);
    if !matches!(encoding.u16([start[0], start[1]]), 0x0002 | 0x0008) {
        return None;
    }
    let mut elements = Elements::plain(Source::from_bytes(head.to_vec()).reader(), Limits::new());
    let mut previous = 0;
    for _ in 0..SNIFFED_ELEMENTS {
        let element = elements.next(encoding).ok().filter(|element| element.tag > previous)?;
        let Some(len) = element.len else { return (previous > 0).then_some(()) };
        elements.skip(len).ok()?;
        previous = element.tag;
    }
    Some(())
}

fn picture(data_set: &DataSet, pixels: &Pixels) -> Picture {
    let channels = pixels.channels;
    let model = match pixels.photometric {
        Photometric::Palette => palette::read(data_set, pixels)
            .map_or(Model::Other { name: "index", channels }, Model::Palette),
        Photometric::Other => Model::Other { name: "multichannel", channels },
        _ => Model::of_channels(channels),
    };
    let mut picture = Picture::new(pixels.height, pixels.width, pixels.dtype.clone(), model);
    picture.bits = pixels.bits_stored;
    picture.min_is_white = pixels.photometric == Photometric::Monochrome1;
    picture
}
