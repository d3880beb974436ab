//! Writes each frame whole, the first as the default image.

use png::chunk::{IDAT, acTL, fcTL, fdAT};
use zt_core::codec::Sink;
use zt_core::{Archive, Bytes, Context, Entry, Result};

use super::{Apng, control};
use crate::png::write::{self, CHUNK_LEN, Writer};
use crate::raster::{Capacity, Raster};

/// Frames and their data share one 31-bit sequence of numbers.
const CAPACITY: Capacity = Capacity { format: "APNG", max_frames: 1 << 29, ..write::CAPACITY };

const PLAY_FOREVER: u32 = 0;

pub(super) fn write(
    archive: &Archive,
    options: &Apng,
    sink: &mut Sink<'_>,
    context: &Context,
) -> Result<()> {
    let entry = archive.primary()?;
    match entry.exact_shape()?[..] {
        [_, _, count] if options.masks && count > 0 => {
            let stack = Entry::from_tensor(entry.name(), entry.read()?)
                .with_attributes(entry.attributes().clone());
            let mask = |index: usize| stack.select(format!(":, :, {index}").as_str());
            let mut raster = Raster::new(&mask(0)?.into(), &CAPACITY)?.with_fps(options.fps)?;
            raster.count = count;
            let masks = (0..count).map(|index| Ok(mask(index)?.read()?.into_bytes()));
            write_frames(&raster, masks, options.level, sink, context)
        }
        _ => {
            let raster = Raster::new(archive, &CAPACITY)?.with_fps(options.fps)?;
            write_frames(&raster, raster.frames()?, options.level, sink, context)
        }
    }
}

fn write_frames(
    raster: &Raster,
    frames: impl Iterator<Item = Result<Bytes>>,
    level: Option<u8>,
    sink: &mut Sink<'_>,
    context: &Context,
) -> Result<()> {
    let mut writer = Writer::new(sink, raster, level)?;
    writer.chunk(acTL, [raster.count as u32, PLAY_FOREVER].map(u32::to_be_bytes).as_flattened())?;
    let mut frame = control::whole_frame(raster.height, raster.width);
    for (index, pixels) in frames.enumerate() {
        control::set_delay(&mut frame, raster.delay(index, None));
        writer.chunk(fcTL, &control::to_bytes(&frame))?;
        frame.sequence_number += 1;
        for part in writer.compress(&pixels?, context)?.chunks(CHUNK_LEN) {
            if index == 0 {
                writer.chunk(IDAT, part)?;
            } else {
                writer.chunk(fdAT, &[&frame.sequence_number.to_be_bytes(), part].concat())?;
                frame.sequence_number += 1;
            }
        }
    }
    writer.finish()
}
