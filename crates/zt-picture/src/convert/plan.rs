//! Works out the steps of a transform, and the part of the stored picture that they start from.

use std::ops::Range;

use zt_core::{DType, Error, Kind, Result};

use super::finish::Finish;
use super::kernel::Kernel;
use crate::picture::{Model, Orientation, Picture};
use crate::region::Region;
use crate::transform::{Color, Filter, Request};

#[derive(Clone, Debug)]
pub(super) enum Step {
    Color,
    Crop(Region),
    Orient,
    Resize([Kernel; 2]),
    /// Puts the picture on zeros, with its corner at this row and column.
    Pad((usize, usize)),
    Finish(Finish),
}

/// What is cut out and how large it becomes, both as the picture is stored.
#[derive(Clone, Copy, Debug)]
pub(super) struct Framing {
    pub(super) crop: Region,
    pub(super) height: usize,
    pub(super) width: usize,
}

impl Framing {
    pub(super) fn new(stored: &Picture, request: &Request) -> Result<Self> {
        let orientation = applied_orientation(stored, request);
        let whole = Region::whole(stored).transposed_if(orientation.transposes());
        let crop = request.crop.unwrap_or(whole);
        let Region { top, left, height, width } = crop;
        if height == 0 || width == 0 {
            return Err(Error::invalid(format!("cannot crop to {height}x{width} pixels")));
        }
        if !whole.contains(crop) {
            return Err(Error::invalid(format!(
                "the crop of {height}x{width} pixels at row {top}, column {left} reaches outside \
                 the picture of {}x{}",
                whole.height, whole.width
            )));
        }
        let (height, width) = match (request.size, request.shorter) {
            (Some(size), _) => size,
            (None, Some(len)) => {
                let scaled = |side: usize| {
                    let scaled = len as u128 * side as u128 / height.min(width) as u128;
                    usize::try_from(scaled).unwrap_or(usize::MAX)
                };
                (scaled(height), scaled(width))
            }
            (None, None) => (height, width),
        };
        if height == 0 || width == 0 {
            return Err(Error::invalid(format!("cannot resize to {height}x{width} pixels")));
        }
        let Region { height, width, .. } =
            Region::new(0..height, 0..width).transposed_if(orientation.transposes());
        Ok(Self { crop: as_stored(crop, orientation, Region::whole(stored)), height, width })
    }

    fn resizes(&self) -> bool {
        (self.crop.height, self.crop.width) != (self.height, self.width)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Plan {
    /// The part of the stored picture that the first step takes, and that part as a picture.
    pub(super) needed: Region,
    pub(super) start: Picture,
    /// Each step, and the picture that it makes.
    pub(super) steps: Vec<(Step, Picture)>,
}

impl Plan {
    /// Goes backwards from the centre crop to the stored pixels that it draws on, and then lists
    /// the steps forwards, so that none of them works on a pixel that is later thrown away.
    pub(super) fn new(stored: &Picture, request: &Request, framing: Framing) -> Result<Self> {
        let orientation = applied_orientation(stored, request);
        let upright = |region: Region| region.transposed_if(orientation.transposes());
        let (crop, resized) =
            (upright(framing.crop), upright(Region::new(0..framing.height, 0..framing.width)));
        let (height, width) = request.center_crop.unwrap_or((resized.height, resized.width));
        if height == 0 || width == 0 {
            return Err(Error::invalid(format!("cannot crop to {height}x{width} pixels")));
        }
        let recolored = recolored(stored, request.color)?;
        let filter = filter(recolored.as_ref().unwrap_or(stored), request);
        let down = Kernel::new(filter, crop.height, resized.height, middle(resized.height, height));
        let across = Kernel::new(filter, crop.width, resized.width, middle(resized.width, width));
        let reach = Region::new(down.reach(), across.reach());
        let drawn_on = framing.crop.part(as_stored(reach, orientation, framing.crop));

        // The scale of floats comes from the whole frame, and a crop is not to change it.
        let scales_floats = recolored.is_some() && is_float(&stored.dtype);
        let needed = if scales_floats { Region::whole(stored) } else { drawn_on };
        let start = Picture { height: needed.height, width: needed.width, ..stored.clone() };
        let mut plan = Self { needed, start, steps: Vec::new() };
        if let Some(picture) = recolored {
            plan.push(
                Step::Color,
                Picture { height: needed.height, width: needed.width, ..picture },
            );
        }
        plan.push(Step::Crop(drawn_on.within(needed)), plan.sized(drawn_on.height, drawn_on.width));
        if request.orient {
            let orientation = Orientation::default();
            plan.push(
                Step::Orient,
                Picture { orientation, ..plan.sized(reach.height, reach.width) },
            );
        }
        let kept = plan.sized(down.kept.len(), across.kept.len());
        let corner = ((height - kept.height) / 2, (width - kept.width) / 2);
        if framing.resizes() {
            plan.steps.push((Step::Resize([down, across]), kept));
        }
        plan.push(Step::Pad(corner), plan.sized(height, width));
        if let Some((finish, picture)) = Finish::plan(plan.result(), request)? {
            plan.steps.push((Step::Finish(finish), picture));
        }
        Ok(plan)
    }

    pub(super) fn result(&self) -> &Picture {
        self.steps.last().map_or(&self.start, |(_, picture)| picture)
    }

    fn sized(&self, height: usize, width: usize) -> Picture {
        Picture { height, width, ..self.result().clone() }
    }

    /// Adds a step unless it would change nothing.
    fn push(&mut self, step: Step, picture: Picture) {
        if picture != *self.result() {
            self.steps.push((step, picture));
        }
    }
}

fn applied_orientation(stored: &Picture, request: &Request) -> Orientation {
    if request.orient { stored.orientation } else { Orientation::default() }
}

/// Where `upright`, a part of a picture that has been turned, lay in it at the size of `stored`.
fn as_stored(upright: Region, orientation: Orientation, stored: Region) -> Region {
    let mut region = upright.transposed_if(orientation.transposes());
    if orientation.reverses_rows() {
        region.top = stored.height - region.rows().end;
    }
    if orientation.reverses_columns() {
        region.left = stored.width - region.columns().end;
    }
    region
}

/// The middle `wanted` of `len` pixels. As in torchvision, a margin that ends in a half is rounded
/// to an even number.
fn middle(len: usize, wanted: usize) -> Range<usize> {
    let spare = len.saturating_sub(wanted);
    let start = spare / 2 + usize::from(spare % 4 == 3);
    start..start + wanted.min(len)
}

/// Indices and truth values cannot be mixed.
fn filter(picture: &Picture, request: &Request) -> Filter {
    let is_label = picture.dtype == DType::BOOL || matches!(picture.model, Model::Palette(_));
    if is_label { Filter::Nearest } else { request.filter }
}

pub(super) fn is_float(dtype: &DType) -> bool {
    !matches!(dtype.kind(), Kind::Bool | Kind::Uint | Kind::Int)
}

pub(super) fn expanded(palette: &[[u8; 4]]) -> Model {
    if palette.iter().all(|rgba| rgba[3] == u8::MAX) { Model::Rgb } else { Model::Rgba }
}

/// The picture in the colour that is asked for, unless the samples stay as they are.
fn recolored(stored: &Picture, color: Option<Color>) -> Result<Option<Picture>> {
    let name = stored.model.name();
    let (dtype, model) = match (color, &stored.model) {
        (None, Model::Palette(colors)) => (DType::U8, expanded(colors)),
        (None, _) | (Some(Color::Index), Model::Palette(_)) => return Ok(None),
        (Some(Color::Index), _) => {
            return Err(Error::invalid(format!(
                "the colour index needs a palette, and this picture is {name}"
            )));
        }
        (_, Model::Other { .. }) => {
            return Err(Error::unsupported(format!(
                "{name} pixels cannot be converted to another colour; read them as stored"
            )));
        }
        (Some(Color::Gray), _) => (DType::U8, Model::Gray),
        (Some(Color::Rgb), _) => (DType::U8, Model::Rgb),
        (Some(Color::Rgba), _) => (DType::U8, Model::Rgba),
        (Some(Color::Rgb16), _) => (DType::U16, Model::Rgb),
    };
    let mut picture = Picture::new(stored.height, stored.width, dtype, model);
    picture.orientation = stored.orientation;
    picture.checksummed = stored.checksummed;
    Ok(Some(picture))
}
