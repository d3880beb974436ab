//! The built-in H.264 decoder: `rust_h264`, guarded.
//!
//! It reports neither a slice that ends early nor an error in any slice but the first. Both leave
//! the last macroblock of that slice as it was allocated: zero in luma and in chroma. No RGB colour
//! converts to that, so finding it is proof enough of damage.
//!
//! Nor does it report a slice that goes on past the last macroblock, as garbled ones mostly do. That
//! shows only if pictures are given a spare row, which spoils their prediction, so it is a second
//! pass that `verify` makes.

use std::sync::Arc;

use rust_h264::decoder::{ChromaFormat, Decoder, Frame};
use rust_h264::error::DecodeError;
use rust_h264::nal::NalUnit;
use zt_avcodec::{Model, refusal};
use zt_core::{Error, Result};

use super::backend::{Backend, Decoded, PARTLY_DECODED, Pixels, Raster};
use crate::bitstream::h264::parameters::{Parameters, Sps};
use crate::bitstream::h264::slice::{Slice, Structure};
use crate::bitstream::h264::unit::{IDR_SLICE, PPS, SLICE, SPS, kind};
use crate::bitstream::nal::{Framing, unescape};
use crate::bitstream::{Extent, Parser};
use crate::planes::{Plane, Planes};
use crate::track::Coding;

/// The largest frame of any level (table A-1).
const MAX_MACROBLOCKS: u32 = 139_264;

/// Fails if the stream's header shows that it is beyond this decoder.
pub(super) fn check(parser: &Parser) -> Result<()> {
    let mut sequences = parser.h264_parameters().into_iter().flat_map(Parameters::sequences);
    if sequences.any(|sps| sps.chroma_format == 3) {
        return Err(refusal("H.264 with 4:4:4 chroma"));
    }
    Ok(())
}

pub(super) struct H264 {
    decoder: Decoder,
    framing: Framing,
    prelude: Vec<u8>,
    container_size: (u32, u32),
    has_spare_row: bool,
    parameters: Parameters,
    /// The slices of the frame in progress, and the packet of the first.
    slices: Vec<Slice>,
    packet: usize,
    ready: Option<Decoded>,
}

impl H264 {
    pub(super) fn new(coding: &Coding, framing: Framing, prelude: &[u8]) -> Self {
        Self {
            decoder: Decoder::new(),
            framing,
            prelude: prelude.to_vec(),
            container_size: (coding.width, coding.height),
            has_spare_row: false,
            parameters: Parameters::default(),
            slices: Vec::new(),
            packet: 0,
            ready: None,
        }
    }

    /// A decoder whose pictures are of no use, and are whole if no slice overran them.
    pub(super) fn with_spare_row(self) -> Self {
        Self { has_spare_row: true, ..self }
    }

    fn decode(&mut self, packet: usize, unit: &[u8]) -> Result<()> {
        let mut payload = match kind(unit) {
            SLICE | IDR_SLICE | SPS | PPS => unescape(&unit[1..]),
            _ => return Ok(()),
        };
        if !self.parameters.store(unit)? {
            self.admit(packet, Slice::parse(unit, &self.parameters)?)?;
        } else if kind(unit) == SPS {
            // Uncropped, the decoder shows every macroblock, and copies none.
            payload = Sps::rewrite(&payload, self.has_spare_row.into())?;
        }
        let (nal_ref_idc, nal_unit_type) = (unit[0] >> 5, kind(unit).into());
        match self.decoder.decode_nal(&NalUnit { nal_ref_idc, nal_unit_type, rbsp: payload.into() })
        {
            Ok(_) => Ok(()),
            Err(DecodeError::Unsupported(what)) => Err(refusal(format_args!("H.264 with {what}"))),
            Err(error) => Err(Error::damaged(error)),
        }
    }

    /// Refuses the slices that the decoder would get wrong without a word.
    fn admit(&mut self, packet: usize, slice: Slice) -> Result<()> {
        let (across, down) = slice.sps.macroblocks;
        let is_new = slice.first_macroblock == 0;
        let what = match self.slices.first() {
            _ if slice.is_switching => "switching slices",
            // It keeps as many references as the last set asks for, not the one in use.
            _ if self.parameters.sequences().any(|sps| sps.references != slice.sps.references) => {
                "sequence parameter sets that differ"
            }
            _ if slice.is_redundant => "redundant pictures",
            _ if across * down > MAX_MACROBLOCKS => "frames larger than level 6.2 allows",
            Some(first) if is_new && !slice.completes(first) => "a field that has no partner",
            _ => {
                self.packet = if self.slices.is_empty() { packet } else { self.packet };
                self.slices.push(slice);
                return Ok(());
            }
        };
        Err(refusal(format_args!("H.264 with {what}")))
    }

    fn finish_frame(&mut self) -> Result<()> {
        let slices = std::mem::take(&mut self.slices);
        let sps = slices[0].sps.clone();
        let coded = (16 * sps.macroblocks.0, 16 * sps.macroblocks.1);
        let frame =
            self.decoder.flush().filter(|frame| frame.width == coded.0 && frame.height >= coded.1);
        let frame = frame.ok_or_else(|| Error::damaged("the slices make no frame"))?;
        let picture = Uncropped { frame, size: sps.size(self.container_size), sps };
        let ends = slices.iter().skip(1).map(|next| next.first_macroblock).chain([0]);
        let fault = if self.has_spare_row {
            // Deblocking reaches the first rows of pixels in any case.
            let [spare, ..] = picture.planes_from(0, coded.1 + 8);
            spare.bytes.iter().any(|&byte| byte != 0).then_some("a slice overruns its picture")
        } else {
            let is_whole = slices.iter().zip(ends).all(|(slice, end)| picture.reaches(slice, end));
            (!is_whole).then_some(PARTLY_DECODED)
        };
        self.ready = Some(Decoded { packet: self.packet, raster: Box::new(picture), fault });
        Ok(())
    }
}

impl Backend for H264 {
    fn restart(&mut self) -> Result<()> {
        (self.decoder, self.parameters, self.ready) = (Decoder::new(), Parameters::default(), None);
        self.slices.clear();
        let prelude = self.prelude.clone();
        let sets = Framing::StartCodes.units(&prelude, Extent::Whole)?;
        sets.into_iter().try_for_each(|unit| self.decode(0, unit))
    }

    fn send(&mut self, packet: usize, bytes: &[u8], _: bool) -> Result<()> {
        for unit in self.framing.units(bytes, Extent::Whole)? {
            self.decode(packet, unit)?;
        }
        match (self.slices.first(), self.slices.last()) {
            (Some(first), Some(last))
                if first.structure == Structure::Frame || last.completes(first) =>
            {
                self.finish_frame()
            }
            _ => Ok(()),
        }
    }

    fn receive(&mut self) -> Result<Option<Decoded>> {
        Ok(self.ready.take())
    }
}

struct Uncropped {
    frame: Frame,
    sps: Arc<Sps>,
    size: (u32, u32),
}

impl Uncropped {
    fn subsampling(&self) -> (u32, u32) {
        (1, (self.frame.chroma_format != ChromaFormat::Yuv422).into())
    }

    /// The planes from the pixel at `left` and `top` on.
    fn planes_from(&self, left: u32, top: u32) -> [Plane<'_>; 3] {
        let Frame { y, u, v, width, .. } = &self.frame;
        let size = self.frame.bytes_per_sample();
        [(y, (0, 0)), (u, self.subsampling()), (v, self.subsampling())].map(
            |(bytes, (across, down))| {
                let stride = (width >> across) as usize * size;
                let start = (top >> down) as usize * stride + (left >> across) as usize * size;
                Plane { bytes: bytes[start..].into(), stride }
            },
        )
    }

    /// Whether `slice` was decoded up to the macroblock `end`, or if that is 0, to the last one.
    fn reaches(&self, slice: &Slice, end: u32) -> bool {
        let (across, down) = self.sps.macroblocks;
        // Interlaced pictures number macroblocks by the pair, or within one field.
        let is_tall = slice.structure != Structure::Frame || self.sps.has_field_macroblocks;
        let rows = if is_tall { 32 } else { 16 };
        let count = across * (16 * down / rows);
        let last = if end == 0 { count - 1 } else { end - 1 };
        if last >= count {
            return false;
        }
        // Deblocking by the neighbours changes no sample this far from the edges.
        let (left, top) = (last % across * 16 + 8, last / across * rows + rows - 8 - rows / 32 * 4);
        let is_odd_row = usize::from(slice.structure != Structure::TopField);
        self.planes_from(left - 2, top).iter().any(|plane| {
            let samples = &plane.bytes[is_odd_row * plane.stride..];
            samples[..3 * self.frame.bytes_per_sample()].iter().any(|&byte| byte != 0)
        })
    }
}

impl Raster for Uncropped {
    fn size(&self) -> (usize, usize) {
        (self.size.0 as usize, self.size.1 as usize)
    }

    fn pixels(&self) -> Result<Pixels<'_>> {
        let ((width, height), [left, _, top, _]) = (self.size(), self.sps.crop);
        let (depth, subsampling) = (self.frame.bit_depth.into(), self.subsampling());
        let (model, tags, planes) = (Model::Yuv, self.sps.color, self.planes_from(left, top));
        Ok(Pixels::Planes(Planes { width, height, depth, model, subsampling, tags, planes }))
    }
}
