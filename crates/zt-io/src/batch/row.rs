//! From one input to the entry that becomes its row.

use std::borrow::Cow;
use std::hash::{BuildHasher, RandomState};
use std::path::PathBuf;

use zt_core::{
    Archive, Axis, Context, DType, Entry, Error, ErrorKind, Format, Registry, Result, Source,
};
use zt_picture::{Color, Request, Transform};

use super::options::BatchOptions;
use super::random::Dice;
use crate::catalog::{self, Content, Follows};
use crate::input::located;
use crate::{IntoSource, OpenOptions};

/// The options of a batch, checked and settled.
pub(super) struct Recipe {
    options: BatchOptions,
    seed: u64,
    /// The type and shape of every row, if the rows are pictures.
    pub(super) picture: Option<(DType, Vec<usize>)>,
    /// The formats, unless rows have options of their own.
    shared: Cow<'static, Registry>,
}

/// An input, opened.
pub(super) struct Row {
    pub(super) archive: Archive,
    pub(super) entry: Entry,
    pub(super) crop: Option<[usize; 4]>,
    pub(super) flip: Option<bool>,
    pub(super) name: Option<PathBuf>,
}

impl Recipe {
    pub(super) fn new(options: &BatchOptions) -> Result<Self> {
        let mut options = options.clone();
        let first = adjusted(&options, 0).into_owned();
        first.check()?;
        #[cfg(all(feature = "dicom", feature = "members"))]
        if first.series.is_some() {
            return Err(Error::invalid("the series option does not apply to a batch"));
        }
        let request = Request::of(first.reading.transform);
        if let Some((min, max)) = options.areas {
            if !(min > 0.0 && min <= max && max <= 1.0) {
                return Err(Error::invalid("random_crop needs a range of areas within 0 and 1"));
            }
            if request.crop.is_some() || request.size.or(request.center_crop).is_none() {
                return Err(Error::invalid("random_crop needs a size to resize to, and no crop"));
            }
        }
        if options.random_flip && request.flip {
            return Err(Error::invalid("the flip and random_flip options exclude each other"));
        }
        let has = |wanted| first.reading.given().any(|(_, group)| group == wanted);
        let is_picture = match options.name.as_deref() {
            Some(name) => name == "image",
            None => !has(Follows::Frames) && (has(Follows::Pictures) || !has(Follows::Sound)),
        };
        let mut picture = None;
        if is_picture {
            let color = request.color.unwrap_or(Color::Rgb);
            options.opening = options.opening.color(color);
            picture = Some(picture_row(&first.color(color))?);
        }
        let seed = options.seed.unwrap_or_else(|| RandomState::new().hash_one(()));
        Ok(Self { shared: options.opening.configured(), options, seed, picture })
    }

    pub(super) fn context(&self) -> &Context {
        &self.options.opening.context
    }

    pub(super) fn stops_on_error(&self) -> bool {
        self.options.stop_on_error
    }

    pub(super) fn open(&self, position: usize, input: impl IntoSource) -> Result<Row> {
        let mut opening = adjusted(&self.options, position);
        let source = opening.source(input)?;
        // Adjusted options may bring formats from outside. A crop or a flip changes no detection.
        let own = self.options.adjust.as_ref().map(|_| opening.configured());
        let format = self.detect(&opening, own.as_ref().unwrap_or(&self.shared), &source)?;
        let mut dice = Dice::new(self.seed, position);
        // Drawn whether or not it is wanted, so that a crop is the same with and without flips.
        let flip = Some(dice.flip()).filter(|_| self.options.random_flip);
        if let Some(flip) = flip {
            opening = Cow::Owned(opening.into_owned().flip(flip));
        }
        let mut crop = None;
        if let Some(areas) = self.options.areas {
            let [top, left, height, width] =
                *crop.insert(dice.crop(self.upright_size(&opening, format, &source)?, areas));
            opening = Cow::Owned(opening.into_owned().crop(top, left, height, width));
        }
        let is_drawn = flip.is_some() || crop.is_some();
        let drawn = is_drawn.then(|| catalog::reader(format.name(), &opening.reading)).flatten();
        let (archive, entry) =
            self.choose(&opening, drawn.as_deref().unwrap_or(format), &source)?;
        Ok(Row { archive, entry, crop, flip, name: source.name().map(Into::into) })
    }

    /// The height and width that a crop refers to, from the file's headers.
    fn upright_size(
        &self,
        opening: &OpenOptions,
        format: &dyn Format,
        source: &Source,
    ) -> Result<[usize; 2]> {
        let plain = merely_upright(opening);
        let measuring = catalog::reader(format.name(), &plain.reading);
        let (_, entry) = self.choose(&plain, measuring.as_deref().unwrap_or(format), source)?;
        let (shape, axes) = (entry.shape()?, entry.axes().unwrap_or_default());
        let side = |axis| shape[axes.iter().position(|&found| found == axis)?];
        let size = side(Axis::Height).zip(side(Axis::Width));
        let error =
            || located(Error::invalid("random_crop applies only to pictures"), source.name());
        size.map(Into::into).ok_or_else(error)
    }

    fn detect<'a>(
        &self,
        opening: &OpenOptions,
        registry: &'a Registry,
        source: &Source,
    ) -> Result<&'a dyn Format> {
        opening.detect(registry, source).map_err(|(error, is_picture)| {
            let is_other_medium = error.kind() == ErrorKind::Unsupported && !is_picture;
            if is_other_medium && self.picture.is_some() {
                stray(source, error.message())
            } else {
                error
            }
        })
    }

    fn choose(
        &self,
        opening: &OpenOptions,
        format: &dyn Format,
        source: &Source,
    ) -> Result<(Archive, Entry)> {
        let name = format.name();
        if self.picture.is_none() {
            if let Some((option, _)) =
                opening.reading.given().find(|&(_, group)| !opening.is_followed(name, group))
            {
                return Err(stray(
                    source,
                    format!("the content is {name}, which has no use for {option}"),
                ));
            }
            let archive = opening.finish(format.open(source, &opening.context)?)?;
            let entry = match &self.options.name {
                Some(name) => archive.entry(name)?.clone(),
                None => archive.primary()?.clone(),
            };
            return Ok((archive, entry));
        }
        let has_frame = Request::of(opening.reading.transform).frame.is_some();
        if !opening.is_followed(name, Follows::Pictures)
            || Content::of(name) == Some(Content::Movie) && !has_frame
        {
            let way_out = match Content::of(name) {
                Some(Content::Movie) => "; the name \"video\" or \"audio\" batches movies",
                Some(Content::Sound) => "; the name \"audio\" batches sound",
                _ => "",
            };
            return Err(stray(source, format!("the content is {name}, not an image{way_out}")));
        }
        let archive = opening.finish(format.open(source, &opening.context)?)?;
        let entry = archive.entries().first().map_or_else(|| archive.primary(), Ok)?;
        let entry = match entry.axes().as_deref() {
            // Grey frames have an axis of one channel, which a grey still lacks.
            Some([Axis::Frame, .., Axis::Channel]) if entry.shape()?.last() == Some(&Some(1)) => {
                entry.select("0, ..., 0")?
            }
            Some([Axis::Frame, ..]) => entry.select(0)?,
            _ => entry.clone(),
        };
        Ok((archive, entry))
    }
}

/// The error for a file that does not belong in the batch.
fn stray(source: &Source, message: impl std::fmt::Display) -> Error {
    located(Error::new(ErrorKind::UnknownFormat, message), source.name())
}

/// The options without what changes the size of a picture, other than turning it upright.
fn merely_upright(opening: &OpenOptions) -> OpenOptions {
    let request = Request::of(opening.reading.transform);
    // A colour makes a format from outside say which of its axes are which.
    let upright = Transform::new().orient(request.orient).color(Color::Rgb);
    opening.clone().change(|_| request.frame.map_or(upright, |at| upright.frame(at)))
}

fn adjusted(options: &BatchOptions, position: usize) -> Cow<'_, OpenOptions> {
    match &options.adjust {
        Some(adjust) => Cow::Owned(adjust(position, options.opening.clone())),
        None => Cow::Borrowed(&options.opening),
    }
}

/// The type and shape that the options give a picture, whatever it is.
fn picture_row(opening: &OpenOptions) -> Result<(DType, Vec<usize>)> {
    let request = Request::of(opening.reading.transform);
    let cropped = request.crop.filter(|_| request.shorter.is_none());
    let size = request.center_crop.or(request.size).or(cropped.map(|it| (it.height, it.width)));
    let Some((height, width)) = size.filter(|&(height, width)| height > 0 && width > 0) else {
        return Err(Error::invalid(
            "a batch needs a size to resize to: resize with a height and a width, or center_crop",
        ));
    };
    let channels = match request.color {
        Some(Color::Gray | Color::Index) => None,
        Some(Color::Rgba) => Some(4),
        _ => Some(3),
    };
    let shape = match channels {
        _ if request.channels_first => vec![channels.unwrap_or(1), height, width],
        Some(channels) => vec![height, width, channels],
        None => vec![height, width],
    };
    let dtype = match request.color {
        _ if opening.reading.normalizes() => DType::F32,
        Some(Color::Rgb16) => DType::U16,
        _ => DType::U8,
    };
    Ok((opening.dtype.clone().unwrap_or(dtype), shape))
}
