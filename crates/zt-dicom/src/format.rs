//! Detection, and the entry of a file.

use std::sync::Arc;

use zt_core::Axis::{Channel, Frame, Height, Width};
use zt_core::codec::Confidence;
use zt_core::{Archive, Axis, Context, Format, Limits, Result, Source};
use zt_picture::{Color, Model, Picture, Request, Transform};

use crate::data_set::{self, DataSet, PREAMBLE_LEN, PREFIX};
use crate::elements::Elements;
use crate::frames::Frames;
use crate::pixels::{Photometric, Pixels};
use crate::{attributes, palette};

/// How many well-formed elements must open a file that has no signature.
const SNIFFED_ELEMENTS: usize = 4;

/// DICOM images, with or without a preamble. They are read, not written.
///
/// Opening stops where the pixel data starts, and a selection decodes only its frames.
#[derive(Clone, Debug, Default)]
pub struct Dicom {
    transform: Transform,
}

impl Dicom {
    /// Reads the stored values.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what to change while decoding. A colour applies the palette of PALETTE COLOR and
    /// inverts MONOCHROME1, but applies no rescale or window.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform }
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
        let picture = picture(&data_set, &frames.pixels);
        let (transform, decoder) = (self.transform_for(&picture), frames.clone());
        let mut entry = if count == 1 {
            picture.still_by_rows(transform, move |output, intact, context| {
                decoder.decode_by_rows(0, output, &mut intact.end, context)
            })?
        } else {
            picture.frames(transform, count, move |index, output, context| {
                decoder.decode(index, output, context)
            })?
        };
        let mut attributes = entry.attributes().clone();
        let by_frame = attributes::add(&data_set, count, &mut attributes);
        if self.transform == Transform::new() {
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
