//! Decodes the tiles of a grid (ISO/IEC 23008-12, section 6.6.2.3). A plain picture is one tile.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use zt_avcodec::VideoDecoder;
use zt_core::codec::Buffer;
use zt_core::{Context, Error, ErrorKind, Result};
use zt_picture::Region;

use crate::coding::{Coding, decode_alone};
use crate::color::Role;
use crate::items::Extents;
use crate::layer::Layer;
use crate::planes::{Plane, Planes, Sampling};
use crate::properties::Signal;
use crate::target::Target;

/// Interpolated chroma reaches this far into the next tile.
const REACH: usize = 1;

#[derive(Clone)]
pub(crate) struct Tile {
    pub(crate) coding: Coding,
    pub(crate) extents: Extents,
}

#[derive(Clone)]
pub(crate) struct Mosaic {
    pub(crate) layer: Layer,
    /// Row by row. They cover the layer, and those at its far edges may overhang.
    pub(crate) tiles: Vec<Tile>,
    pub(crate) columns: usize,
    pub(crate) tile_size: (usize, usize),
}

/// The planes of neighbouring tiles, joined so that chroma is interpolated across their seams.
struct Canvas {
    planes: Vec<Buffer>,
    sampling: Sampling,
    signal: Signal,
}

impl Mosaic {
    /// Decodes only the tiles that `region` needs. Those that are damaged leave zeros, in the parts
    /// of `region` that are returned.
    pub(crate) fn paint(
        &self,
        role: Role,
        region: Region,
        target: &mut Target<'_>,
        context: &Context,
    ) -> Result<Vec<(Region, Error)>> {
        if let [tile] = &self.tiles[..] {
            let mut decoder = tile.coding.start(self.tile_size, context.threads(), context)?;
            let frame = decode_alone(&mut decoder, &tile.extents.read(context)?)?;
            let mut planes = Planes::of(&frame, &tile.coding, self.tile_size)?;
            (planes.region.height, planes.region.width) = self.layer.size;
            return self.layer.paint(&planes, role, region, target, context).map(|()| Vec::new());
        }
        let rows = cover(region.rows(), self.tile_size.0, self.layer.size.0);
        let columns = cover(region.columns(), self.tile_size.1, self.layer.size.1);
        let held = Region {
            top: rows.start,
            left: columns.start,
            height: rows.len(),
            width: columns.len(),
        };
        let (canvas, lost) = self.assemble(held, context)?;
        let Canvas { planes, sampling, signal } = &canvas;
        let planes = planes.iter().zip(sampling.shifts()).map(|(bytes, (_, shift))| Plane {
            bytes: bytes[..].into(),
            stride: held.width.div_ceil(1 << shift) * sampling.sample_len(),
        });
        let planes =
            Planes { planes: planes.collect(), sampling: *sampling, signal: *signal, region: held };
        self.layer.paint(&planes, role, region, target, context)?;
        Ok(lost.into_iter().map(|(place, error)| (blank(place, region, target), error)).collect())
    }

    /// Decodes the tiles of `held`, and lists those that are damaged.
    fn assemble(&self, held: Region, context: &Context) -> Result<(Canvas, Vec<(Region, Error)>)> {
        let (height, width) = self.tile_size;
        let mut places = Vec::new();
        for top in held.rows().step_by(height) {
            places.extend(held.columns().step_by(width).map(|left| Region {
                top,
                left,
                height: height.min(held.rows().end - top),
                width: width.min(held.columns().end - left),
            }));
        }
        let canvas = Mutex::new(None);
        let idle = Mutex::new(Vec::<(&Coding, VideoDecoder)>::new());
        let decode = |place: Region| {
            let tile = &self.tiles[place.top / height * self.columns + place.left / width];
            let bytes = tile.extents.read(context)?;
            let kept = lock(&idle).pop().filter(|(coding, _)| coding.is_like(&tile.coding));
            let mut decoder = match kept {
                Some((_, decoder)) => decoder,
                None => tile.coding.start(self.tile_size, 1, context)?,
            };
            let frame = decode_alone(&mut decoder, &bytes)?;
            lock(&idle).push((&tile.coding, decoder));
            let planes = Planes::of(&frame, &self.layer.coding, self.tile_size)?;
            let mut canvas = lock(&canvas);
            let canvas = match &mut *canvas {
                Some(canvas) => canvas,
                empty => empty.insert(Canvas::new(&planes, held, context)?),
            };
            canvas.put(&planes, place, held)
        };
        let outcomes = context.map(places, |place| match decode(place) {
            Err(error) if error.kind() == ErrorKind::Damaged => Ok(Some((place, error))),
            outcome => outcome.map(|()| None),
        })?;
        let lost: Vec<_> = outcomes.into_iter().flatten().collect();
        let canvas = lock(&canvas).take();
        match (canvas, lost.first()) {
            (Some(canvas), _) => Ok((canvas, lost)),
            (None, Some((_, error))) => Err(error.clone()),
            (None, None) => Err(Error::damaged("the grid has no tiles")),
        }
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The rows or columns of the whole tiles that `wanted` depends on.
fn cover(wanted: Range<usize>, tile: usize, len: usize) -> Range<usize> {
    wanted.start.saturating_sub(REACH) / tile * tile
        ..(wanted.end + REACH).next_multiple_of(tile).min(len)
}

/// Zeroes the pixels of `region` that a lost tile would have had a part in, and tells which.
fn blank(place: Region, region: Region, target: &mut Target<'_>) -> Region {
    let overlap = |lost: Range<usize>, wanted: Range<usize>| {
        let start = lost.start.saturating_sub(REACH).max(wanted.start);
        (start - wanted.start, (lost.end + REACH).min(wanted.end) - start)
    };
    let (top, height) = overlap(place.rows(), region.rows());
    let (left, width) = overlap(place.columns(), region.columns());
    let pixel_len = target.pixel_len();
    for row in top..top + height {
        target.pixels[(row * region.width + left) * pixel_len..][..width * pixel_len].fill(0);
    }
    Region { top, left, height, width }
}

impl Canvas {
    fn new(first: &Planes<'_>, held: Region, context: &Context) -> Result<Self> {
        let sampling = first.sampling;
        let plane = |(down, across): (u32, u32)| {
            let samples =
                held.height.div_ceil(1 << down).saturating_mul(held.width.div_ceil(1 << across));
            context.allocate(samples.saturating_mul(sampling.sample_len()))
        };
        Ok(Self {
            planes: sampling.shifts().map(plane).collect::<Result<_>>()?,
            sampling,
            signal: first.signal,
        })
    }

    fn put(&mut self, tile: &Planes<'_>, place: Region, held: Region) -> Result<()> {
        // Which tile came first depends on the threads, so none may differ from it.
        if (tile.sampling, tile.signal) != (self.sampling, self.signal) {
            return Err(Error::unsupported("the tiles of the grid differ in depth or colour"));
        }
        let sample_len = self.sampling.sample_len();
        for (index, (down, across)) in self.sampling.shifts().enumerate() {
            // MIAF (ISO/IEC 23000-22, section 7.3.11.4.2) forbids this.
            if !place.top.is_multiple_of(1 << down) || !place.left.is_multiple_of(1 << across) {
                return Err(Error::unsupported(
                    "tiles of an odd size cannot share subsampled chroma",
                ));
            }
            let stride = held.width.div_ceil(1 << across) * sample_len;
            let (top, left) = ((place.top - held.top) >> down, (place.left - held.left) >> across);
            let len = place.width.div_ceil(1 << across) * sample_len;
            for row in 0..place.height.div_ceil(1 << down) {
                self.planes[index][(top + row) * stride + left * sample_len..][..len]
                    .copy_from_slice(&tile.row(index, row)[..len]);
            }
        }
        Ok(())
    }
}
