//! What stills and sequences have in common: a colour layer and perhaps an alpha layer, which
//! together make a picture.

use zt_core::{Context, DType, Entry, Error, Result};
use zt_picture::{Model, Picture, Region, Request, Transform};

use crate::chroma::Upsampling;
use crate::coding::{Codec, Coding};
use crate::color::{Painter, Role};
use crate::geometry::Geometry;
use crate::planes::Planes;
use crate::properties::Signal;
use crate::target::Target;

/// How one coded picture, grid or track is to be seen.
#[derive(Clone)]
pub(crate) struct Layer {
    pub(crate) coding: Coding,
    /// The height and width before `geometry`.
    pub(crate) size: (usize, usize),
    pub(crate) geometry: Geometry,
    /// The container's word, which outranks the codec's.
    pub(crate) signal: Option<Signal>,
}

impl Layer {
    pub(crate) fn new(
        coding: Coding,
        size: (usize, usize),
        signal: Option<Signal>,
    ) -> Result<Self> {
        if size.0 == 0 || size.1 == 0 {
            return Err(Error::damaged(format!(
                "the picture is empty: {}x{} pixels",
                size.0, size.1
            )));
        }
        Ok(Self { coding, size, geometry: Geometry::whole(size.0, size.1), signal })
    }

    pub(crate) fn paint(
        &self,
        planes: &Planes<'_>,
        role: Role,
        region: Region,
        target: &mut Target<'_>,
        context: &Context,
    ) -> Result<()> {
        // Each codec's pictures come out as its usual reader gives them: libavif and libheif.
        let (upsampling, alpha_is_full) = match self.coding.codec {
            Codec::Av1 => (Upsampling::Bilinear, planes.signal.is_full_range),
            Codec::Hevc => (Upsampling::Nearest, true),
        };
        let signal = match role {
            Role::Color => self.signal.unwrap_or(planes.signal),
            Role::Alpha => Signal { is_full_range: alpha_is_full, ..planes.signal },
        };
        Painter { planes, signal, upsampling, role }.paint(region, target, context)
    }
}

#[derive(Clone)]
pub(crate) struct Layers {
    pub(crate) color: Layer,
    pub(crate) alpha: Option<Layer>,
    pub(crate) is_premultiplied: bool,
}

impl Layers {
    pub(crate) fn picture(&self) -> Picture {
        let (color, shown) = (&self.color, self.color.geometry.region());
        let channels = if color.coding.is_gray { 1 } else { 3 } + usize::from(self.alpha.is_some());
        let dtype = if color.coding.depth > 8 { DType::U16 } else { DType::U8 };
        let mut picture =
            Picture::new(shown.height, shown.width, dtype, Model::of_channels(channels));
        picture.orientation = color.geometry.orientation();
        picture
    }

    /// A conversion of colour needs straight alpha; otherwise samples stay as they are stored.
    pub(crate) fn divides(&self, transform: Transform) -> bool {
        self.is_premultiplied && Request::of(transform).color.is_some()
    }

    /// Adds what the picture does not tell, and what keeps this build from decoding it.
    pub(crate) fn complete(&self, entry: Entry, transform: Transform) -> Entry {
        let mut attributes = entry.attributes().clone();
        attributes.insert("depth", self.color.coding.depth);
        if let Some(signal) = self.color.signal {
            // The number 2 stands for "unspecified".
            let stated = [("primaries", signal.primaries), ("transfer", signal.transfer)];
            for (name, number) in stated.into_iter().filter(|(_, number)| *number != 2) {
                attributes.insert(name, number);
            }
        }
        if self.is_premultiplied && !self.divides(transform) {
            attributes.insert("premultiplied", true);
        }
        let entry = entry.with_attributes(attributes);
        match [&self.color]
            .into_iter()
            .chain(&self.alpha)
            .try_for_each(|layer| layer.coding.check())
        {
            Ok(()) => entry,
            Err(error) => entry.with_obstacle(error),
        }
    }

    /// Fills `pixels` with a region of the [`picture`](Self::picture). `paint` decodes a region
    /// of one layer.
    pub(crate) fn compose(
        &self,
        region: Region,
        divides: bool,
        pixels: &mut [u8],
        context: &Context,
        paint: &mut dyn FnMut(Role, Region, &mut Target<'_>) -> Result<()>,
    ) -> Result<()> {
        let (picture, shown) = (self.picture(), self.color.geometry.region());
        let mut target =
            Target { pixels, channels: picture.model.channels(), sample_len: picture.dtype.size() };
        let within = |outer: Region| Region {
            top: outer.top + region.top,
            left: outer.left + region.left,
            ..region
        };
        paint(Role::Color, within(shown), &mut target)?;
        let Some(alpha) = &self.alpha else { return Ok(()) };

        // Older writers state a crop for the colour alone.
        let own = alpha.geometry.region();
        let mask = if (own.height, own.width) == self.color.size { shown } else { own };
        if (mask.height, mask.width) == (shown.height, shown.width) {
            paint(Role::Alpha, within(mask), &mut target)?;
        } else {
            // An alpha layer of another size is stretched over the picture.
            let sample_len = target.sample_len;
            let mut samples =
                context.allocate(picture.dtype.byte_len(&[mask.height, mask.width])?)?;
            paint(
                Role::Alpha,
                mask,
                &mut Target { pixels: &mut samples, channels: 1, sample_len },
            )?;
            let pixel_len = target.pixel_len();
            for (index, pixel) in target.pixels.chunks_exact_mut(pixel_len).enumerate() {
                let row = (region.top + index / region.width) * mask.height / shown.height;
                let column = (region.left + index % region.width) * mask.width / shown.width;
                let sample = &samples[(row * mask.width + column) * sample_len..][..sample_len];
                pixel[pixel_len - sample_len..].copy_from_slice(sample);
            }
        }
        if divides {
            target.unpremultiply();
        }
        Ok(())
    }
}
