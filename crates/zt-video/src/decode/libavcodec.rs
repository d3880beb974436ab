//! Decodes through libavcodec, on the calling thread.

use zt_avcodec::{Frame, Model, Parameters, PixelFormat, VideoDecoder, VideoOptions};
use zt_core::Result;

use super::backend::{Backend, Decoded, PARTLY_DECODED, Pixels, Raster};
use crate::bitstream::nal::{self, Framing};
use crate::bitstream::{Extent, Parser};
use crate::planes::{Plane, Planes};
use crate::track::Coding;

pub(super) struct Libavcodec {
    decoder: VideoDecoder,
    /// NAL units are passed on with start codes, whatever the container's framing.
    framing: Option<Framing>,
    prelude: Vec<u8>,
    units: Vec<u8>,
    /// The first and the last of the packets that were sent from the restart on with none skipped.
    unbroken: Option<(usize, usize)>,
}

impl Libavcodec {
    pub(super) fn open(coding: &Coding, parser: &Parser) -> Result<Self> {
        let ((width, height), framing) = (parser.size(coding), parser.framing());
        let prelude = parser.prelude().to_vec();
        let parameters = Parameters {
            extradata: if framing.is_none() { prelude.clone() } else { Vec::new() },
            tag: coding.variant.0,
            bits_per_sample: coding.variant.1.into(),
            width,
            height,
            ..Parameters::new(coding.codec.name())
        };
        let usual = VideoOptions::default();
        let options = VideoOptions {
            // The stated size has been checked against the limit; decoders round it up.
            max_pixels: (u64::from(width) * u64::from(height))
                .saturating_mul(2)
                .max(usual.max_pixels),
            may_reorder: parser.may_reorder(),
            ..usual
        };
        let decoder = VideoDecoder::new(&parameters, options)?;
        Ok(Self { decoder, framing, prelude, units: Vec::new(), unbroken: None })
    }
}

impl Backend for Libavcodec {
    fn restart(&mut self) -> Result<()> {
        self.unbroken = None;
        self.decoder.flush();
        Ok(())
    }

    fn send(&mut self, packet: usize, bytes: &[u8], is_key: bool) -> Result<()> {
        let is_first = self.unbroken.is_none();
        let (_, last) = self.unbroken.get_or_insert((packet, packet));
        *last += usize::from(*last + 1 == packet);
        let Some(framing) = self.framing else {
            return self.decoder.send(bytes, packet as i64, is_key);
        };
        self.units.clear();
        if is_first {
            self.units.extend_from_slice(&self.prelude);
        }
        for unit in framing.units(bytes, Extent::Whole)? {
            nal::append(&mut self.units, unit);
        }
        self.decoder.send(&self.units, packet as i64, is_key)
    }

    fn drain(&mut self) -> Result<()> {
        self.decoder.drain()
    }

    fn receive(&mut self) -> Result<Option<Decoded>> {
        let Some(frame) = self.decoder.receive()? else { return Ok(None) };
        let packet = usize::try_from(frame.id()).unwrap_or(usize::MAX);
        // A keyframe may list references from before it, and any picture those that were skipped.
        let has_all = self.unbroken.is_some_and(|(first, last)| first < packet && packet <= last);
        let fault = if has_all && frame.lacks_reference() {
            Some("a reference frame is missing")
        } else {
            frame.is_damaged().then_some(PARTLY_DECODED)
        };
        Ok(Some(Decoded { packet, raster: Box::new(frame), fault }))
    }
}

impl Raster for Frame {
    fn size(&self) -> (usize, usize) {
        (self.width(), self.height())
    }

    fn pixels(&self) -> Result<Pixels<'_>> {
        let PixelFormat { model, depth, subsampling, .. } = self.format()?;
        let plane = |component| match (model, component) {
            (Model::Gray, 1..) => Ok(Plane { bytes: Vec::new().into(), stride: 0 }),
            _ => self
                .plane(component)
                .map(|plane| Plane { bytes: plane.bytes, stride: plane.stride }),
        };
        let ((width, height), tags) = (self.size(), self.color().into());
        let planes = [plane(0)?, plane(1)?, plane(2)?];
        Ok(Pixels::Planes(Planes { width, height, depth, model, subsampling, tags, planes }))
    }
}
