//! A still: an item, the items from which it is derived, and its alpha (ISO/IEC 23008-12, section 6).

use zt_core::codec::Fields;
use zt_core::{Context, Entry, Error, Result};
use zt_picture::{Conversion, Region, Transform};

use crate::coding::Coding;
use crate::color::Role;
use crate::geometry::Geometry;
use crate::items::Items;
use crate::layer::{Layer, Layers};
use crate::mosaic::{Mosaic, Tile};
use crate::target::Target;

pub(crate) struct Image {
    color: Mosaic,
    alpha: Option<Mosaic>,
    is_premultiplied: bool,
}

/// Follows the references between items.
struct Walk<'a> {
    items: &'a Items,
    context: &'a Context,
}

impl Image {
    pub(crate) fn describe(items: &Items, id: u32, context: &Context) -> Result<Self> {
        Walk { items, context }.image(id, 0, Role::Color)
    }

    pub(crate) fn entry(self, transform: Transform) -> Result<Entry> {
        let layers = Layers {
            color: self.color.layer.clone(),
            alpha: self.alpha.as_ref().map(|alpha| alpha.layer.clone()),
            is_premultiplied: self.is_premultiplied,
        };
        let conversion = Conversion::new(&layers.picture(), transform)?;
        let (needed, divides, shared) =
            (conversion.needed(), layers.divides(transform), layers.clone());
        let entry =
            conversion.with_input(needed)?.still_by_rows(move |pixels, intact, context| {
                let mut lost = Vec::new();
                shared.compose(needed, divides, pixels, context, &mut |role, region, target| {
                    lost.extend(self.paint(role, region, target, context)?);
                    Ok(())
                })?;
                intact.end = lost.iter().map(|(part, _)| part.top).min().unwrap_or(needed.height);
                for (part, error) in lost {
                    if !context.salvages() {
                        return Err(error);
                    }
                    let (top, left) = (needed.top + part.top, needed.left + part.left);
                    let (bottom, right) = (top + part.height - 1, left + part.width - 1);
                    context.salvage(
                        error,
                        format_args!(
                            "rows {top} to {bottom} of columns {left} to {right} are zeros"
                        ),
                    )?;
                }
                Ok(())
            })?;
        Ok(layers.complete(entry, transform))
    }

    /// As [`Mosaic::paint`]. Damage to alpha is in no row in particular, as alpha may be stretched.
    fn paint(
        &self,
        role: Role,
        region: Region,
        target: &mut Target<'_>,
        context: &Context,
    ) -> Result<Vec<(Region, Error)>> {
        let (Role::Alpha, Some(alpha)) = (role, &self.alpha) else {
            return self.color.paint(role, region, target, context);
        };
        let error = match alpha.paint(role, region, target, context).map(|mut lost| lost.pop()) {
            Ok(None) => return Ok(Vec::new()),
            Ok(Some((_, error))) | Err(error) => error,
        };
        if !context.salvages() {
            return Err(error);
        }
        context.salvage(error, "alpha is zeros")?;
        let (pixel_len, sample_len) = (target.pixel_len(), target.sample_len);
        target
            .pixels
            .chunks_exact_mut(pixel_len)
            .for_each(|pixel| pixel[pixel_len - sample_len..].fill(0));
        Ok(Vec::new())
    }
}

impl Walk<'_> {
    fn image(&self, id: u32, depth: usize, role: Role) -> Result<Image> {
        self.context.limits().check_depth(depth)?;
        let item = self.items.get(id, self.context)?;
        let mut image = match (&item.kind, self.items.targets(b"dimg", id)) {
            // Without its gain map, a tone-mapped picture is its base.
            (b"iden", &[input]) | (b"tmap", &[input, _]) => self.image(input, depth + 1, role)?,
            (b"grid", tiles) => self.grid(id, tiles, role)?,
            _ => Image { color: self.coded(id)?, alpha: None, is_premultiplied: false },
        };
        item.properties.check_understood()?;
        image.color.layer.geometry.apply(&item.properties, self.context)?;
        if &item.kind != b"tmap" {
            image.color.layer.signal = item.properties.signal()?.or(image.color.layer.signal);
        }
        if let Some(alpha) = &mut image.alpha {
            alpha.layer.geometry.apply(&item.properties, self.context)?;
        }
        if role == Role::Color
            && let Some(alpha) = self.alpha_of(id)?
        {
            image.alpha = Some(self.image(alpha, depth + 1, Role::Alpha)?.color);
            image.is_premultiplied = self.items.targets(b"prem", id).contains(&alpha);
        }
        Ok(image)
    }

    fn alpha_of(&self, id: u32) -> Result<Option<u32>> {
        for &auxiliary in self.items.origins(b"auxl", id) {
            if self.items.get(auxiliary, self.context)?.properties.is_alpha() {
                return Ok(Some(auxiliary));
            }
        }
        Ok(None)
    }

    fn coded(&self, id: u32) -> Result<Mosaic> {
        let item = self.items.get(id, self.context)?;
        let (coding, size) = (Coding::read(&item.kind, &item.properties)?, item.properties.size()?);
        let tiles = vec![Tile { coding: coding.clone(), extents: item.extents()? }];
        let layer = Layer::new(coding, size, item.properties.signal()?)?;
        Ok(Mosaic { layer, tiles, columns: 1, tile_size: size })
    }

    fn grid(&self, id: u32, tiles: &[u32], role: Role) -> Result<Image> {
        let bytes = self.items.get(id, self.context)?.extents()?.read(self.context)?;
        let mut fields = Fields(&bytes);
        let [_, flags, rows, columns] = fields.array()?;
        let cells = (usize::from(rows) + 1, usize::from(columns) + 1);
        let field_len = if flags & 1 == 0 { 2 } else { 4 };
        let (width, height) = (fields.uint(field_len)? as usize, fields.uint(field_len)? as usize);
        let color = self.join(tiles, cells, (height, width))?;

        // In place of a grid of alpha, each tile may have its own.
        let mut alphas = Vec::new();
        if role == Role::Color && self.alpha_of(id)?.is_none() {
            for &tile in tiles {
                alphas.extend(self.alpha_of(tile)?);
            }
        }
        let alpha = (!alphas.is_empty()).then(|| self.join(&alphas, cells, (height, width)));
        let is_premultiplied = alpha.is_some() && !self.items.targets(b"prem", tiles[0]).is_empty();
        Ok(Image { color, alpha: alpha.transpose()?, is_premultiplied })
    }

    fn join(
        &self,
        ids: &[u32],
        (rows, columns): (usize, usize),
        size: (usize, usize),
    ) -> Result<Mosaic> {
        if ids.len() != rows * columns {
            return Err(Error::damaged(format!(
                "a grid of {rows}x{columns} has {} tiles",
                ids.len()
            )));
        }
        let Mosaic { layer, tile_size, .. } = self.coded(ids[0])?;
        if size.0 > tile_size.0.saturating_mul(rows) || size.1 > tile_size.1.saturating_mul(columns)
        {
            return Err(Error::damaged("the tiles of a grid do not cover it"));
        }
        let mut tiles = Vec::new();
        for &id in ids {
            let (tile, properties) =
                (self.coded(id)?, &self.items.get(id, self.context)?.properties);
            properties.check_understood()?;
            let mut geometry = tile.layer.geometry;
            geometry.apply(properties, self.context)?;
            if geometry != Geometry::whole(tile_size.0, tile_size.1) {
                return Err(Error::unsupported(
                    "the tiles of the grid are cropped, turned or unequal",
                ));
            }
            tiles.extend(tile.tiles);
        }
        Ok(Mosaic {
            layer: Layer::new(layer.coding, size, layer.signal)?,
            tiles,
            columns,
            tile_size,
        })
    }
}
