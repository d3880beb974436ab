//! Encodes H.264.

#[cfg(feature = "openh264")]
mod openh264;
mod settings;

use zt_core::{Error, Result};

#[cfg(feature = "openh264")]
use self::openh264::Session;
use self::settings::Settings;

/// The largest quantizer of H.264.
const MAX_QUANTIZER: u8 = 51;

/// Level 5.2, the highest that OpenH264 has (ITU-T H.264, table A-1 and section A.3.1).
const MAX_MACROBLOCKS: usize = 36_864;
const MAX_SIDE_MACROBLOCKS: usize = 543;

/// Turns 8-bit 4:2:0 frames into Constrained Baseline H.264, with a fixed quantizer and no
/// reordering. The result does not depend on the machine's threads.
#[derive(Debug)]
pub struct H264Encoder {
    settings: Settings,
    session: Session,
}

impl H264Encoder {
    /// The side of a macroblock.
    pub const BLOCK: usize = 16;

    /// Opens an encoder for frames of so many macroblocks. `quantizer` is from 0, the finest, to 51.
    ///
    /// # Errors
    /// If this build lacks it, or the frames are empty or too large.
    pub fn new(across: usize, down: usize, fps: f64, quantizer: u8) -> Result<Self> {
        let sides = 1..=MAX_SIDE_MACROBLOCKS;
        if !sides.contains(&across) || !sides.contains(&down) || across * down > MAX_MACROBLOCKS {
            return Err(Error::unsupported(
                "H.264 is written with at most the pixels of 4096 by 2304, and no side over 8688; resize the frames",
            ));
        }
        let settings = Settings {
            width: across * Self::BLOCK,
            height: down * Self::BLOCK,
            fps: fps as f32,
            quantizer: quantizer.min(MAX_QUANTIZER),
        };
        Ok(Self { settings, session: Session::open(settings)? })
    }

    /// Encodes packed planes of Y, Cb and Cr, as a keyframe if asked to. It gives NAL units without
    /// start codes; those of a keyframe begin with the parameter sets, which never change.
    ///
    /// # Errors
    /// If the planes are not of the encoder's size.
    pub fn encode(&mut self, planes: [&[u8]; 3], as_key: bool) -> Result<Vec<Vec<u8>>> {
        let pixels = self.settings.width * self.settings.height;
        if planes.map(<[u8]>::len) != [pixels, pixels / 4, pixels / 4] {
            return Err(Error::invalid("the planes are not of the encoder's size"));
        }
        if self.session.quantizer() != self.settings.quantizer && as_key {
            self.session = Session::open(self.settings)?;
        }
        // OpenH264 gives up on a frame that would outgrow its samples, as finely quantized noise
        // does. That frame and the others up to the next keyframe are then made coarser.
        loop {
            if let Some(units) = self.session.encode(planes, as_key) {
                return Ok(units);
            }
            let quantizer = self.session.quantizer() + 3;
            if quantizer > MAX_QUANTIZER {
                return Err(Error::unsupported("the H.264 encoder fails on a frame"));
            }
            self.session = Session::open(Settings { quantizer, ..self.settings })?;
        }
    }
}

/// There is none in this build.
#[cfg(not(feature = "openh264"))]
#[derive(Debug)]
enum Session {}

#[cfg(not(feature = "openh264"))]
impl Session {
    fn open(_: Settings) -> Result<Self> {
        Err(Error::unsupported(format!(
            "writing H.264 needs the \"h264-encode\" feature or \"ffmpeg-bundled\"; {}",
            crate::library::COMMANDS
        )))
    }

    fn quantizer(&self) -> u8 {
        match *self {}
    }

    fn encode(&mut self, _: [&[u8]; 3], _: bool) -> Option<Vec<Vec<u8>>> {
        match *self {}
    }
}
