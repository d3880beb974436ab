//! Applies a transform to the entry of a format that knows nothing of transforms.

use zt_core::Axis::{Channel, Frame, Height, Width};
use zt_core::codec::{Decoder, Output};
use zt_core::{Attributes, Axis, Context, Entry, Error, Result, Value};

use crate::convert::Conversion;
use crate::frames::frames_entry;
use crate::picture::{Model, Orientation, Picture};
use crate::transform::{Color, Request, Transform};

/// The most channels of an array that is taken for a picture although it does not say so.
const MAX_IMPLIED_CHANNELS: usize = 4;

/// The attributes that describe samples, which a conversion states afresh.
const RESTATED: [&str; 5] = ["color", "bits", "color_key", "palette", "orientation"];

/// `entry` as `transform` changes it, if its axes say that it is a picture or frames. One with no
/// axes is a picture if it is `(H, W)` or `(H, W, C)` with up to four channels, and frames if it
/// is `(N, H, W, C)`. Any other entry, and one that is unreadable, comes back as it is.
///
/// The attributes `color`, `bits`, `palette` and `orientation` are heeded where it has them.
///
/// # Errors
/// If `transform` does not apply to the picture.
pub fn transformed(entry: Entry, transform: Transform) -> Result<Entry> {
    if transform == Transform::new() || entry.error().is_some() {
        return Ok(entry);
    }
    let Some(axes) = picture_axes(&entry)? else { return Ok(entry) };
    let shape = entry.exact_shape()?;
    let len = |wanted: Axis| axes.iter().position(|&axis| axis == wanted).map(|at| shape[at]);
    let [height, width, channels] = [Height, Width, Channel].map(|axis| len(axis).unwrap_or(1));
    let picture = described(&entry, height, width, channels)?;
    // The entry gave indices, and goes on doing so unless a colour is asked for.
    let transform = match (&picture.model, Request::of(transform).color) {
        (Model::Palette(_), None) => transform.color(Color::Index),
        _ => transform,
    };
    let conversion = Conversion::new(&picture, transform)?;
    let kept = entry.attributes().iter().filter(|(name, _)| !RESTATED.contains(name));
    let mut attributes = conversion.attributes();
    for (name, value) in kept {
        attributes.insert(name, value.clone());
    }
    let name = entry.name().to_owned();
    let Some(count) = len(Frame) else {
        let still = conversion.still(move |pixels, _| entry.read_into_bytes(pixels))?;
        return Ok(still.with_name(&name).with_attributes(attributes));
    };
    let delays = attributes.get("delays").map(|delays| ("delays", delays.clone()));
    let delays: Attributes = delays.into_iter().collect();
    let frames = frames_entry(&conversion.clone(), count, Converted { entry, conversion })?;
    Ok(frames.with_name(&name).with_attributes(attributes).with_row_attributes(delays))
}

fn picture_axes(entry: &Entry) -> Result<Option<Vec<Axis>>> {
    let Some(axes) = entry.axes() else {
        return Ok(match entry.shape()?[..] {
            [_, _] => Some(vec![Height, Width]),
            [_, _, Some(1..=MAX_IMPLIED_CHANNELS)] => Some(vec![Height, Width, Channel]),
            [_, _, _, _] => Some(vec![Frame, Height, Width, Channel]),
            _ => None,
        });
    };
    match axes.strip_prefix(&[Frame]).unwrap_or(&axes) {
        [Height, Width] | [Height, Width, Channel] => Ok(Some(axes)),
        _ if axes.contains(&Height) && axes.contains(&Width) => {
            let names: Vec<&str> = axes.iter().map(|axis| axis.name()).collect();
            Err(Error::unsupported(format!(
                "a picture with the axes ({}) cannot be converted; read it as stored",
                names.join(", ")
            )))
        }
        _ => Ok(None),
    }
}

fn described(entry: &Entry, height: usize, width: usize, channels: usize) -> Result<Picture> {
    let attribute = |name: &str| entry.attributes().get(name);
    let dtype = entry.dtype()?.clone();
    let palette = attribute("palette").and_then(Model::palette_of).filter(|_| dtype.size() <= 2);
    let model = match (attribute("color").and_then(Value::as_str), channels, palette) {
        (Some("cmyk"), 4, _) => Model::Cmyk,
        (Some("index"), 1, Some(colors)) => Model::Palette(colors.into()),
        (Some("multichannel"), ..) => Model::Other { name: "multichannel", channels },
        _ => Model::of_channels(channels),
    };
    let mut picture = Picture::new(height, width, dtype, model);
    if let Some(bits) = attribute("bits").and_then(Value::as_int::<u32>) {
        picture.bits = bits.clamp(1, picture.bits.max(1));
    }
    if let Some(value) = attribute("orientation").and_then(Value::as_int) {
        picture.orientation = Orientation::from_exif(value);
    }
    Ok(picture)
}

struct Converted {
    entry: Entry,
    conversion: Conversion,
}

impl Decoder for Converted {
    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let rows: Vec<usize> = output.rows().iter().collect();
        let bytes = output.bytes()?;
        let slots = bytes.chunks_exact_mut(bytes.len() / rows.len());
        // One streamed read, so that a sequential codec does not start over for each frame.
        for (frame, slot) in self.entry.select(rows)?.batches(1)?.zip(slots) {
            self.conversion.apply(frame?.bytes(), slot, context)?;
        }
        Ok(())
    }
}
