//! An array that is to be encoded, checked against what the format holds.

use zt_core::codec::Buffer;
use zt_core::{Archive, Axis, Bytes, DType, Entry, Error, Result, Value};
use zt_picture::Model;

/// The time that a frame is shown for, in seconds, where the entry does not say.
const DEFAULT_DELAY: f64 = 0.1;

/// Less than this is not worth a call to the system.
const MIN_CHECKED_BYTES: usize = 8 << 20;

/// What a format can hold.
pub(crate) struct Capacity {
    /// The format's name in messages.
    pub(crate) format: &'static str,
    /// The most pixels in a row or a column.
    pub(crate) max_side: usize,
    /// The most frames.
    pub(crate) max_frames: usize,
    /// Whether it has CMYK.
    pub(crate) cmyk: bool,
    /// Each type of sample, with the numbers of channels that it may have; none stands for any.
    pub(crate) samples: &'static [(DType, &'static [usize])],
}

/// The primary entry of an archive, seen as frames of pixels.
pub(crate) struct Raster {
    entry: Entry,
    has_frame_axis: bool,
    fps: Option<f64>,
    pub(crate) count: usize,
    pub(crate) height: usize,
    pub(crate) width: usize,
    pub(crate) dtype: DType,
    /// Never a palette: indices are grey, with a [`palette`](Self::palette).
    pub(crate) model: Model,
}

impl Raster {
    /// Takes `(H, W)`, `(H, W, C)` and `(N, H, W, C)`.
    pub(crate) fn new(archive: &Archive, capacity: &Capacity) -> Result<Self> {
        let entry = archive.primary()?.clone();
        let shape = entry.exact_shape()?;
        if let Some([.., Axis::Channel, Axis::Height, Axis::Width]) = entry.axes().as_deref() {
            return Err(
                capacity.refuse("channels that come first; leave out channels_first".into())
            );
        }
        let [count, height, width, channels] = match shape[..] {
            [height, width] => [1, height, width, 1],
            [height, width, channels] => [1, height, width, channels],
            [count, height, width, channels] => [count, height, width, channels],
            _ => {
                return Err(capacity.refuse(format!(
                    "the shape {shape:?}; an image is (H, W), (H, W, C) or (N, H, W, C)"
                )));
            }
        };
        if shape.contains(&0) {
            return Err(capacity.refuse(format!("the empty shape {shape:?}")));
        }
        let color = entry.attributes().get("color").and_then(Value::as_str);
        let model = match (color, channels) {
            (Some("cmyk"), 4) => Model::Cmyk,
            _ => Model::of_channels(channels),
        };
        let dtype = entry.dtype()?.clone();
        let has_frame_axis = shape.len() == 4;
        let raster = Self { entry, has_frame_axis, fps: None, count, height, width, dtype, model };
        capacity.check(&raster)?;
        Ok(raster)
    }

    pub(crate) fn channels(&self) -> usize {
        self.model.channels()
    }

    pub(crate) fn row_len(&self) -> usize {
        self.width * self.channels() * self.dtype.size()
    }

    /// For an encoder that aborts if it cannot allocate: fails unless so many bytes for each pixel
    /// of a frame are to be had.
    pub(crate) fn check_memory(&self, bytes_per_pixel: usize) -> Result<()> {
        let len = (self.height * self.width).saturating_mul(bytes_per_pixel);
        if len < MIN_CHECKED_BYTES { Ok(()) } else { Buffer::zeroed(len).map(drop) }
    }

    /// The `color` attribute, which an array that came from no image lacks.
    pub(crate) fn declared_color(&self) -> Option<&str> {
        self.entry.attributes().get("color")?.as_str()
    }

    /// All the pixels, aligned and in native byte order. Any byte but zero is a true `bool`.
    pub(crate) fn pixels(&self) -> Result<Bytes> {
        Ok(self.entry.read()?.into_bytes())
    }

    /// As [`pixels`](Self::pixels), one frame at a time.
    pub(crate) fn frames(&self) -> Result<impl Iterator<Item = Result<Bytes>> + use<>> {
        let rows = if self.has_frame_axis { 1 } else { self.height };
        Ok(self.entry.batches(rows)?.map(|frame| Ok(frame?.into_bytes())))
    }

    /// The RGBA colours that the samples index, if they were read as indices.
    pub(crate) fn palette(&self) -> Option<Vec<[u8; 4]>> {
        if self.declared_color() != Some("index") || self.channels() != 1 {
            return None;
        }
        Model::palette_of(self.entry.attributes().get("palette")?)
    }

    /// Shows the frames at this rate, if one is given, whatever the entry says.
    pub(crate) fn with_fps(self, fps: Option<f64>) -> Result<Self> {
        match fps {
            Some(fps) if !is_rate(fps) => {
                Err(Error::invalid(format!("fps must be a number above 0, not {fps}")))
            }
            _ => Ok(Self { fps, ..self }),
        }
    }

    /// How long a frame is shown, in seconds, for a format that counts in `1 / ticks` of one.
    /// Where it follows from a rate, each frame ends on the nearest tick, so that no drift adds up.
    pub(crate) fn delay(&self, frame: usize, ticks: Option<f64>) -> f64 {
        let attribute = |name| self.entry.attributes().get(name);
        let stated = attribute("delays").and_then(|all| all.as_list()?.get(frame)?.as_float());
        let own_fps = attribute("fps").and_then(Value::as_float).filter(|&fps| is_rate(fps));
        match (self.fps.or(own_fps.filter(|_| stated.is_none())), ticks) {
            (Some(fps), Some(ticks)) => {
                let start = |frame: usize| (frame as f64 * ticks / fps).round();
                (start(frame + 1) - start(frame)) / ticks
            }
            (Some(fps), None) => 1.0 / fps,
            (None, _) => stated.unwrap_or(DEFAULT_DELAY),
        }
    }
}

pub(crate) fn check_quality(quality: Option<u8>) -> Result<()> {
    match quality {
        None | Some(1..=100) => Ok(()),
        Some(other) => Err(Error::invalid(format!("the quality is {other}, not from 1 to 100"))),
    }
}

fn is_rate(fps: f64) -> bool {
    fps.is_finite() && fps > 0.0
}

impl Capacity {
    fn refuse(&self, what: String) -> Error {
        Error::unsupported(format!("{} cannot hold {what}", self.format))
    }

    fn check(&self, raster: &Raster) -> Result<()> {
        let Raster { count, height, width, dtype, .. } = raster;
        let channels = raster.channels();
        let Some((_, counts)) = self.samples.iter().find(|(held, _)| held == dtype) else {
            let held = list(self.samples.iter().map(|(dtype, _)| dtype));
            return Err(self.refuse(format!("{dtype}, only {held}; npy holds it")));
        };
        let excess = if !counts.is_empty() && !counts.contains(&channels) {
            format!("{channels} channels of {dtype}, only {}", list(counts.iter()))
        } else if raster.model == Model::Cmyk && !self.cmyk {
            "CMYK; read the image with the colour rgb, or write TIFF or JPEG".to_owned()
        } else if *height.max(width) > self.max_side {
            format!("{height}x{width} pixels, only {} a side", self.max_side)
        } else if *count > self.max_frames {
            format!("{count} frames, only {}; select some, or write APNG or TIFF", self.max_frames)
        } else {
            return Ok(());
        };
        Err(self.refuse(excess))
    }
}

fn list(items: impl Iterator<Item = impl ToString>) -> String {
    items.map(|item| item.to_string()).collect::<Vec<_>>().join(" or ")
}
