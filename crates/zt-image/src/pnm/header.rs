//! The text that precedes the pixels.

use std::num::NonZero;

use zt_core::{DType, Error, Result, Source};

use super::text::{number, word};
use crate::stream::Stream;
use zt_picture::{Model, Picture};

/// How the samples are stored.
#[derive(Clone, Copy)]
pub(super) enum Coding {
    /// The digits 0 for white and 1 for black.
    PlainBits,
    /// The same, eight to a byte.
    PackedBits,
    /// Decimal numbers.
    Plain { max: u16 },
    /// One byte, or two big-endian ones if `max` needs them.
    Binary { max: u16 },
    /// 32-bit floats, the bottom row first.
    Float { big_endian: bool },
}

pub(super) struct Header {
    pub(super) picture: Picture,
    pub(super) coding: Coding,
    pub(super) pixels_at: u64,
}

impl Header {
    pub(super) fn read(source: &Source) -> Result<Self> {
        let mut stream = Stream::header(source);
        let (picture, coding) = match stream.array()? {
            [b'P', b'7'] => read_pam(&mut stream)?,
            [b'P', kind @ (b'1'..=b'6' | b'f' | b'F')] => read_pnm(&mut stream, kind)?,
            _ => return Err(Error::damaged("the Netpbm signature is missing")),
        };
        Ok(Self { picture, coding, pixels_at: stream.position() })
    }
}

fn read_pnm(stream: &mut Stream, kind: u8) -> Result<(Picture, Coding)> {
    let (width, height) = (number(stream, "width")?, number(stream, "height")?);
    let (dtype, coding) = match kind {
        b'1' => (DType::BOOL, Coding::PlainBits),
        b'4' => (DType::BOOL, Coding::PackedBits),
        b'f' | b'F' => {
            let scale: f64 = number(stream, "scale")?;
            if !scale.is_normal() {
                return Err(Error::damaged(format!("the scale {scale} gives no byte order")));
            }
            (DType::F32, Coding::Float { big_endian: scale > 0.0 })
        }
        _ => {
            let max = read_max(stream)?;
            (holding(max), if kind < b'4' { Coding::Plain { max } } else { Coding::Binary { max } })
        }
    };
    let model = if matches!(kind, b'3' | b'6' | b'F') { Model::Rgb } else { Model::Gray };
    Ok((Picture::new(height, width, dtype, model), coding))
}

fn read_pam(stream: &mut Stream) -> Result<(Picture, Coding)> {
    let (mut width, mut height, mut depth, mut max) = (None, None, None, None);
    let (mut is_cmyk, mut has_tuple_type) = (false, false);
    loop {
        match word(stream)?.as_str() {
            "WIDTH" => width = Some(number(stream, "width")?),
            "HEIGHT" => height = Some(number(stream, "height")?),
            "DEPTH" => depth = Some(number(stream, "depth")?),
            "MAXVAL" => max = Some(read_max(stream)?),
            "TUPLTYPE" => has_tuple_type = true,
            "ENDHDR" => break,
            // A tuple type is any number of words.
            name if has_tuple_type => is_cmyk |= name == "CMYK",
            name => return Err(Error::damaged(format!("{name:?} is no field of a PAM header"))),
        }
    }
    let (Some(width), Some(height), Some(depth), Some(max)) = (width, height, depth, max) else {
        return Err(Error::damaged("the header lacks WIDTH, HEIGHT, DEPTH or MAXVAL"));
    };
    let dtype = if (depth, max) == (1, 1) { DType::BOOL } else { holding(max) };
    let model = if is_cmyk && depth == 4 { Model::Cmyk } else { Model::of_channels(depth) };
    Ok((Picture::new(height, width, dtype, model), Coding::Binary { max }))
}

fn read_max(stream: &mut Stream) -> Result<u16> {
    number(stream, "maximum from 1 to 65535").map(NonZero::get)
}

fn holding(max: u16) -> DType {
    if max > u8::MAX.into() { DType::U16 } else { DType::U8 }
}
