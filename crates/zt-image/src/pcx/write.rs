//! Writes version 5 files.

use std::io::Write;

use zt_core::codec::Sink;
use zt_core::{Archive, DType, Result};

use super::constants::{HEADER_LEN, PALETTE_MARKER, RUN, SIGNATURE};
use crate::raster::{Capacity, Raster};
use crate::scanline::{opaque_palette, pack_bits};

const CAPACITY: Capacity = Capacity {
    format: "PCX",
    // The length of a row is even, and has 16 bits.
    max_side: u16::MAX as usize - 1,
    max_frames: 1,
    cmyk: false,
    samples: &[(DType::BOOL, &[1]), (DType::U8, &[1, 3])],
};

const VERSION: u8 = 5;
const DOTS_PER_INCH: usize = 72;

pub(super) fn write(archive: &Archive, sink: &mut Sink<'_>) -> Result<()> {
    let raster = Raster::new(archive, &CAPACITY)?;
    let bits = if raster.dtype == DType::BOOL { 1 } else { 8 };
    let planes = raster.channels();
    let mut plane = vec![0; (raster.width * bits).div_ceil(16) * 2];
    sink.write_all(&header(&raster, bits, plane.len()))?;
    let mut coded = Vec::new();
    for row in raster.pixels()?.chunks_exact(raster.row_len()) {
        coded.clear();
        for channel in 0..planes {
            if bits == 1 {
                pack_bits(row, &mut plane);
            } else {
                let samples = row[channel..].iter().step_by(planes);
                plane.iter_mut().zip(samples).for_each(|(to, &sample)| *to = sample);
            }
            push_runs(&plane, &mut coded);
        }
        sink.write_all(&coded)?;
    }
    if (bits, planes) == (8, 1) {
        sink.write_all(&[PALETTE_MARKER])?;
        opaque_palette(&raster, &CAPACITY)?
            .iter()
            .try_for_each(|rgba| sink.write_all(&rgba[..3]))?;
    }
    Ok(())
}

fn header(raster: &Raster, bits: usize, stride: usize) -> [u8; HEADER_LEN] {
    let mut header = [0; HEADER_LEN];
    header[..4].copy_from_slice(&[SIGNATURE, VERSION, 1, bits as u8]);
    // Colour 1 is white, for readers that look up 1-bit pixels.
    header[19..22].fill(u8::MAX);
    header[65] = raster.channels() as u8;
    let (right, bottom) = (raster.width - 1, raster.height - 1);
    let words =
        [(8, right), (10, bottom), (12, DOTS_PER_INCH), (14, DOTS_PER_INCH), (66, stride), (68, 1)];
    for (at, word) in words {
        header[at..at + 2].copy_from_slice(&(word as u16).to_le_bytes());
    }
    header
}

fn push_runs(plane: &[u8], coded: &mut Vec<u8>) {
    for run in plane.chunk_by(u8::eq).flat_map(|run| run.chunks(usize::from(!RUN))) {
        if run.len() > 1 || run[0] >= RUN {
            coded.push(RUN | run.len() as u8);
        }
        coded.push(run[0]);
    }
}
