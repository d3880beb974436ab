//! Writes verbatim planes.

use std::io::Write;

use zt_core::codec::Sink;
use zt_core::{Archive, DType, Result};

use super::constants::{HEADER_LEN, SIGNATURE};
use crate::raster::{Capacity, Raster};

const CAPACITY: Capacity = Capacity {
    format: "SGI",
    max_side: u16::MAX as usize,
    max_frames: 1,
    cmyk: false,
    samples: &[(DType::U8, &[1, 2, 3, 4]), (DType::U16, &[1, 2, 3, 4])],
};

pub(super) fn write(archive: &Archive, sink: &mut Sink<'_>) -> Result<()> {
    let raster = Raster::new(archive, &CAPACITY)?;
    let (sample_len, channels) = (raster.dtype.size(), raster.channels());
    let dimensions = if channels == 1 { 2 } else { 3 };
    let mut header = [SIGNATURE, [0, sample_len as u8]].concat();
    for size in [dimensions, raster.width, raster.height, channels] {
        header.extend((size as u16).to_be_bytes());
    }
    let (black, white) = (0_u32, (1_u32 << (8 * sample_len)) - 1);
    header.extend([black, white].into_iter().flat_map(u32::to_be_bytes));
    header.resize(HEADER_LEN, 0);
    sink.write_all(&header)?;
    match sample_len {
        1 => write_planes(&raster, sink, |sample: [u8; 1]| sample),
        _ => write_planes(&raster, sink, |sample| u16::from_ne_bytes(sample).to_be_bytes()),
    }
}

fn write_planes<const N: usize>(
    raster: &Raster,
    sink: &mut Sink<'_>,
    store: impl Fn([u8; N]) -> [u8; N],
) -> Result<()> {
    let (pixels, channels) = (raster.pixels()?, raster.channels());
    let mut stored = vec![[0; N]; raster.width];
    for channel in 0..channels {
        for row in pixels.chunks_exact(raster.row_len()).rev() {
            for (to, pixel) in stored.iter_mut().zip(row.as_chunks().0.chunks_exact(channels)) {
                *to = store(pixel[channel]);
            }
            sink.write_all(stored.as_flattened())?;
        }
    }
    Ok(())
}
