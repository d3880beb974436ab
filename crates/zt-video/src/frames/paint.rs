//! From a decoder's frame to its place in the output: colour, then the caller's transform.

use std::borrow::Cow;
use std::sync::Mutex;

use zt_core::codec::Buffer;
use zt_core::{Context, DType, Error, Result};
use zt_picture::{Color, Conversion, Model, Orientation, Picture, Region, Request, Transform};

use super::team::lock;
use crate::color::ColorTags;
use crate::decode::{Pixels, Raster};
use crate::track::VideoTrack;

pub(crate) struct Painter {
    /// The width and height that the headers state, and the way from there to the output.
    size: (usize, usize),
    conversion: Conversion,
    orientation: u8,
    transform: Transform,
    /// What the container says of colour.
    tags: ColorTags,
}

/// The RGB frames that one read resizes from. They serve again, since new pages for each frame cost
/// more than its colours do.
#[derive(Default)]
pub(super) struct Canvases(Mutex<Vec<Buffer>>);

fn conversion(
    (width, height): (usize, usize),
    orientation: u8,
    transform: Transform,
) -> Result<Conversion> {
    let is_deep = Request::of(transform).color == Some(Color::Rgb16);
    let dtype = if is_deep { DType::U16 } else { DType::U8 };
    let mut picture = Picture::new(height, width, dtype, Model::Rgb);
    picture.orientation = Orientation::from_exif(orientation.into());
    Conversion::new(&picture, transform)
}

impl Painter {
    pub(crate) fn new(size: (u32, u32), track: &VideoTrack, transform: Transform) -> Result<Self> {
        let (size, orientation) = ((size.0 as usize, size.1 as usize), track.display.orientation);
        let conversion = conversion(size, orientation, transform)?;
        Ok(Self { size, conversion, orientation, transform, tags: track.coding.color })
    }

    pub(crate) fn conversion(&self) -> &Conversion {
        &self.conversion
    }

    /// The bytes of one frame of the output.
    pub(super) fn frame_len(&self) -> usize {
        let size = self.conversion.dtype().size();
        self.conversion.shape().into_iter().fold(size, usize::saturating_mul)
    }

    /// A decoder holds whole frames, however small the output is.
    pub(super) fn check_size(&self, context: &Context) -> Result<()> {
        context.check_decoded_bytes((self.size.0 as u64 * self.size.1 as u64).saturating_mul(3))
    }

    /// The conversion for a frame that may not be of the stated size.
    fn conversion_for(&self, size: (usize, usize)) -> Result<Cow<'_, Conversion>> {
        if size == self.size {
            return Ok(Cow::Borrowed(&self.conversion));
        }
        let own = conversion(size, self.orientation, self.transform)?;
        if own.shape() != self.conversion.shape() {
            let ((width, height), (usual_width, usual_height)) = (size, self.size);
            return Err(Error::unsupported(format!(
                "a frame is {height}x{width} in a video of {usual_height}x{usual_width}; ask for a resize"
            )));
        }
        Ok(Cow::Owned(own))
    }

    /// Fails if [`paint`](Self::paint) would, doing as little as tells.
    pub(super) fn check(&self, raster: &dyn Raster, context: &Context) -> Result<()> {
        self.conversion_for(raster.size())?;
        match raster.pixels()? {
            Pixels::Planes(planes) => planes.or(self.tags).check(),
            Pixels::Coded(_) => {
                let mut slot = context.allocate(self.frame_len())?;
                self.paint(raster, &mut slot, &Canvases::default(), context)
            }
        }
    }

    pub(super) fn paint_black(&self, slot: &mut [u8], context: &Context) -> Result<()> {
        self.conversion.fill(slot, context, |rgb| {
            rgb.fill(0);
            Ok(())
        })
    }

    pub(super) fn paint(
        &self,
        raster: &dyn Raster,
        slot: &mut [u8],
        canvases: &Canvases,
        context: &Context,
    ) -> Result<()> {
        let conversion = self.conversion_for(raster.size())?;
        let is_deep = conversion.stored().dtype == DType::U16;
        let planes = match raster.pixels()? {
            Pixels::Planes(planes) => planes.or(self.tags),
            Pixels::Coded(decode) => {
                return conversion
                    .fill(slot, context, |rgb| shallow(rgb, is_deep, |rgb| decode(rgb, context)));
            }
        };
        // Resizing the planes first would clip colours after mixing them, not before, which moves
        // sharp edges by many levels. Only the rows that a crop needs are converted.
        // Whole rows, so that a crop is the same bytes as a slice whatever the vector code rounds to.
        let needed = conversion.needed();
        let (top, end) =
            (needed.top & !1, needed.rows().end.next_multiple_of(2).min(planes.height));
        let rows = Region { top, left: 0, height: end - top, width: planes.width };
        let conversion = match rows.height < planes.height {
            true => Cow::Owned(conversion.into_owned().with_input(rows)?),
            false => conversion,
        };
        let write = |rgb: &mut [u8]| match planes.depth {
            9.. if is_deep => planes.write_rgb16(top..end, rgb),
            _ => shallow(rgb, is_deep, |rgb| planes.write_rgb(top..end, rgb)),
        };
        let Request { size, shorter, .. } = Request::of(self.transform);
        if size.is_none() && shorter.is_none() {
            return conversion.fill(slot, context, write);
        }
        let len = 3 * rows.height * rows.width * conversion.stored().dtype.size();
        let spare = lock(&canvases.0).pop().filter(|canvas| canvas.len() == len);
        let mut canvas = spare.map_or_else(|| context.allocate(len), Ok)?;
        write(&mut canvas)?;
        conversion.apply(&canvas, slot, context)?;
        lock(&canvases.0).push(canvas);
        Ok(())
    }
}

/// Lets `write` put 8-bit samples in `rgb`, and spreads them over 16 bits if it `is_deep`.
fn shallow(
    rgb: &mut [u8],
    is_deep: bool,
    write: impl FnOnce(&mut [u8]) -> Result<()>,
) -> Result<()> {
    if !is_deep {
        return write(rgb);
    }
    let count = rgb.len() / 2;
    write(&mut rgb[..count])?;
    for sample in (0..count).rev() {
        let value = rgb[sample];
        rgb[2 * sample..][..2].fill(value);
    }
    Ok(())
}
