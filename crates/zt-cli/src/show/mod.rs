//! `zt show`.

mod canvas;
mod picture;
mod waveform;

use std::path::PathBuf;

use clap::Args;
use zt::image::Color;
use zt::{Axis, Entry, Error, OpenOptions, Result, SaveOptions, Value};

use self::canvas::Canvas;
use crate::arguments::Setup;
use crate::convert;
use crate::inputs::{self, Input};
use crate::status::Status;
use crate::terminal::{self, escape};

const MAX_FRAMES: usize = 16;
const MAX_FILES: usize = 64;

/// The longer side of a picture shown alone.
const FULL_SIDE: usize = 768;

#[derive(Args)]
pub(crate) struct Show {
    /// A file, or a folder, which gives one tile a file
    path: PathBuf,
    /// The picture to write
    #[arg(short, long, default_value = "sheet.png")]
    output: PathBuf,
    /// Show this entry
    #[arg(long)]
    name: Option<String>,
}

impl Show {
    pub(crate) fn run(&self, setup: &Setup) -> Result<Status> {
        let output = self.output.canonicalize().ok();
        let mut inputs = inputs::expand(std::slice::from_ref(&self.path));
        inputs.retain(|input| output.is_none() || input.path.canonicalize().ok() != output);
        let mut status = Status::Fine;
        let (mut tiles, mut legend) = (Vec::new(), String::new());
        if self.path.is_dir() {
            let inputs: Vec<&Input> =
                spread(inputs.len(), MAX_FILES).map(|index| &inputs[index]).collect();
            let side = tile_side(inputs.len());
            for (input, drawn) in inputs
                .iter()
                .zip(setup.context.map(&inputs, |input| Ok(self.draw(input, Some(side), setup)))?)
            {
                match drawn {
                    Ok((tile, _)) => {
                        tiles.extend(tile);
                        legend += &format!("{:3}  {}\n", tiles.len(), escape(input.path.display()));
                    }
                    Err(error) if input.is_foreign(&error) => {}
                    Err(error) => {
                        terminal::complain(&error);
                        status = Status::Failed;
                    }
                }
            }
        } else {
            let input = inputs
                .first()
                .ok_or_else(|| Error::invalid("the sheet would replace the file; choose -o"))?;
            (tiles, legend) = self.draw(input, None, setup)?;
        }
        if tiles.is_empty() {
            return Err(Error::invalid("there is nothing to show").with_path(&self.path));
        }
        SaveOptions::new().save(&self.output, Canvas::sheet(&tiles).into_tensor()?)?;
        terminal::print(format!("{legend}wrote {}\n", escape(self.output.display())))
            .map(|()| status)
    }

    /// Draws a file as one tile of `side`, or else as all the tiles of a sheet, with their legend.
    fn draw(
        &self,
        input: &Input,
        side: Option<usize>,
        setup: &Setup,
    ) -> Result<(Vec<Canvas>, String)> {
        let source = setup.opening.source(input)?;
        let open = |options: &OpenOptions| {
            let archive = options.open(&source)?;
            let entry = match &self.name {
                Some(name) => archive.entry(name)?.clone(),
                None => convert::primary(&archive)?.clone(),
            };
            Ok::<_, Error>((archive, entry))
        };
        let (mut archive, mut entry) = open(&setup.opening)?;
        let color = entry.attributes().get("color").and_then(Value::as_str);
        let is_picture = entry.axes().is_some_and(|axes| axes.contains(&Axis::Height));
        if is_picture {
            let options = setup.opening.clone().orient(true);
            (archive, entry) =
                open(&if color == Some("cmyk") { options.color(Color::Rgb) } else { options })?;
        }
        let drawn = draw_entry(&entry, is_picture, side);
        terminal::warn(&archive.warnings());
        drawn.map_err(|error| error.with_path(source.name().unwrap_or(&input.path)))
    }
}

fn draw_entry(
    entry: &Entry,
    is_picture: bool,
    side: Option<usize>,
) -> Result<(Vec<Canvas>, String)> {
    let shape = entry.exact_shape()?;
    let is_sound = entry.attributes().get("sample_rate").is_some();
    let (tile, range) = match shape[..] {
        _ if shape.contains(&0) => return Err(Error::unsupported("the array is empty")),
        [_] | [_, _] if is_sound || shape.len() == 1 => waveform::draw(entry, is_sound, side)?,
        [_, _] | [_, _, 1..=4] => picture::draw(entry, is_picture, side.unwrap_or(FULL_SIDE))?,
        [frames, _, _] | [frames, _, _, 1..=4] => {
            return draw_frames(entry, frames, is_picture, side);
        }
        _ => {
            return Err(Error::unsupported(format!(
                "shape {} cannot be drawn; slice it first",
                terminal::shape(&shape)
            )));
        }
    };
    Ok((
        vec![tile],
        format!(
            "{} {}, drawn from {} to {}\n",
            entry.dtype()?,
            terminal::shape(&shape),
            range.0,
            range.1
        ),
    ))
}

fn draw_frames(
    entry: &Entry,
    frames: usize,
    is_picture: bool,
    side: Option<usize>,
) -> Result<(Vec<Canvas>, String)> {
    let chosen: Vec<usize> = spread(frames, if side.is_some() { 1 } else { MAX_FRAMES }).collect();
    let side = side.unwrap_or(tile_side(chosen.len()));
    let draw = |frame: Result<zt::Tensor>| {
        Ok(picture::draw(&Entry::from_tensor(entry.name(), frame?).select(0)?, is_picture, side)?.0)
    };
    let legend = format!("frames {chosen:?} of {frames}\n");
    Ok((entry.select(chosen)?.batches(1)?.map(draw).collect::<Result<_>>()?, legend))
}

/// At most `most` evenly spaced positions below `len`, with the first and the last.
fn spread(len: usize, most: usize) -> impl Iterator<Item = usize> {
    let count = len.min(most);
    (0..count).map(move |slot| slot * (len - 1) / (count - 1).max(1))
}

fn tile_side(tiles: usize) -> usize {
    (1280 / canvas::columns(tiles)).min(FULL_SIDE)
}
