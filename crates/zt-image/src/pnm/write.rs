//! Writes the binary variants.

use std::io::Write;

use zt_core::codec::Sink;
use zt_core::{Archive, DType, Result};

use crate::raster::{Capacity, Raster};
use crate::scanline::pack_bits;
use zt_picture::Model;

const CAPACITY: Capacity = Capacity {
    format: "PNM",
    max_side: i32::MAX as usize,
    max_frames: 1,
    cmyk: true,
    samples: &[(DType::BOOL, &[1]), (DType::U8, &[]), (DType::U16, &[]), (DType::F32, &[1, 3])],
};

pub(super) fn write(archive: &Archive, sink: &mut Sink<'_>) -> Result<()> {
    let raster = Raster::new(archive, &CAPACITY)?;
    let pixels = raster.pixels()?;
    let rows = pixels.chunks_exact(raster.row_len());
    sink.write_all(header(&raster).as_bytes())?;
    if raster.dtype == DType::BOOL {
        let mut stored = vec![0; raster.width.div_ceil(8)];
        for row in rows {
            pack_bits(row, &mut stored);
            stored.iter_mut().for_each(|byte| *byte = !*byte);
            sink.write_all(&stored)?;
        }
    } else if raster.dtype == DType::U16 {
        let mut stored = vec![[0; 2]; raster.row_len() / 2];
        for row in rows {
            for (to, &sample) in stored.iter_mut().zip(row.as_chunks().0) {
                *to = u16::from_ne_bytes(sample).to_be_bytes();
            }
            sink.write_all(stored.as_flattened())?;
        }
    } else if raster.dtype == DType::F32 {
        rows.rev().try_for_each(|row| sink.write_all(row))?;
    } else {
        sink.write_all(&pixels)?;
    }
    Ok(())
}

fn header(raster: &Raster) -> String {
    let Raster { width, height, dtype, model, .. } = raster;
    if *dtype == DType::BOOL {
        return format!("P4\n{width} {height}\n");
    }
    if *dtype == DType::F32 {
        let kind = if *model == Model::Gray { 'f' } else { 'F' };
        let scale = if cfg!(target_endian = "big") { "1.0" } else { "-1.0" };
        return format!("P{kind}\n{width} {height}\n{scale}\n");
    }
    let max = if *dtype == DType::U8 { u8::MAX.into() } else { u16::MAX };
    let tuple_type = match model {
        Model::Gray => return format!("P5\n{width} {height}\n{max}\n"),
        Model::Rgb => return format!("P6\n{width} {height}\n{max}\n"),
        Model::GrayAlpha => "TUPLTYPE GRAYSCALE_ALPHA\n",
        Model::Rgba => "TUPLTYPE RGB_ALPHA\n",
        Model::Cmyk => "TUPLTYPE CMYK\n",
        _ => "",
    };
    let depth = model.channels();
    format!("P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {depth}\nMAXVAL {max}\n{tuple_type}ENDHDR\n")
}
