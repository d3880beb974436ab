//! What the image header says, and the arrays that follow from it.

use jxl::api::{
    Endianness, Event, ExtraChannel, JxlBasicInfo, JxlBitDepth, JxlColorType, JxlDataFormat,
    JxlDecoder, JxlDecoderOptions, JxlPixelFormat, ProfileLevel,
};
use zt_core::{Context, DType, Error, ErrorKind, Result, Source};
use zt_picture::{Model, Orientation, Picture};

use crate::input::Input;
use crate::runner::{classify, cut_short};

/// A layer may overhang the canvas, but one this many times its size is taken for a bomb.
const MAX_OVERHANG: usize = 4;

/// Small pictures may have larger layers, palettes and sheets of patches than that rule allows.
const MIN_SAMPLE_LIMIT: usize = 1 << 24;

pub(crate) struct Header {
    info: JxlBasicInfo,
    is_gray: bool,
    /// The seconds for which each frame of an animation shows.
    pub(crate) delays: Option<Vec<f64>>,
}

/// The channels that make one entry.
pub(crate) struct Layer {
    pub(crate) name: String,
    pub(crate) picture: Picture,
    pub(crate) format: JxlPixelFormat,
    pub(crate) is_premultiplied: bool,
    pub(crate) sample_limit: usize,
}

pub(crate) fn options() -> JxlDecoderOptions {
    let mut options = JxlDecoderOptions::default();
    options.adjust_orientation = false;
    options.max_profile_level = ProfileLevel::Main10;
    options
}

impl Header {
    pub(crate) fn read(source: &Source, context: &Context) -> Result<Self> {
        let mut options = options();
        options.scan_frames_only = true;
        let (mut decoder, mut input) = (JxlDecoder::new(options), Input(source.reader()));
        decoder.process(&mut input, None, None).map_err(classify)?;
        let info = decoder.basic_info().ok_or_else(cut_short)?.clone();
        let format = decoder.current_pixel_format();
        let is_gray = format.is_some_and(|format| format.color_type.is_grayscale());
        let mut header = Self { info, is_gray, delays: None };
        if header.info.animation.is_some() {
            header.delays = Some(scan(&mut decoder, &mut input, context)?);
        }
        Ok(header)
    }

    fn find(&self, kind: ExtraChannel) -> Option<usize> {
        self.info.extra_channels.iter().position(|channel| channel.ec_type == kind)
    }

    /// The layout of `image`, and the extra channel that is its last.
    fn layout(&self) -> (JxlColorType, Model, Option<usize>) {
        match (self.is_gray, self.find(ExtraChannel::Black), self.find(ExtraChannel::Alpha)) {
            (false, black @ Some(_), _) => (JxlColorType::Cmyk, Model::Cmyk, black),
            (false, _, alpha @ Some(_)) => (JxlColorType::Rgba, Model::Rgba, alpha),
            (false, ..) => (JxlColorType::Rgb, Model::Rgb, None),
            (true, _, alpha @ Some(_)) => (JxlColorType::GrayscaleAlpha, Model::GrayAlpha, alpha),
            (true, ..) => (JxlColorType::Grayscale, Model::Gray, None),
        }
    }

    /// With `wants_straight`, premultiplied colour is to be divided by its alpha.
    pub(crate) fn image(&self, wants_straight: bool) -> Layer {
        let endianness = Endianness::native();
        let (dtype, samples) = match self.info.bit_depth {
            JxlBitDepth::Int { bits_per_sample: ..=8 } => {
                (DType::U8, JxlDataFormat::U8 { bit_depth: 8 })
            }
            JxlBitDepth::Int { bits_per_sample: ..=16 } => {
                (DType::U16, JxlDataFormat::U16 { endianness, bit_depth: 16 })
            }
            JxlBitDepth::Float { bits_per_sample: 16, exponent_bits_per_sample: 5 } => {
                (DType::F16, JxlDataFormat::F16 { endianness })
            }
            _ => (DType::F32, JxlDataFormat::f32()),
        };
        let (color_type, model, last) = self.layout();
        let mut layer = self.layer("image".into(), dtype, model);
        layer.format.color_type = color_type;
        layer.format.color_data_format = Some(samples);
        layer.is_premultiplied =
            !wants_straight && last.is_some_and(|at| self.info.extra_channels[at].alpha_associated);
        layer
    }

    /// The decoder does not tell how deep these channels are, so they are floats from 0 to 1.
    pub(crate) fn extra_layers(&self) -> Vec<Layer> {
        let (.., in_image) = self.layout();
        let (mut layers, mut kinds) = (Vec::new(), Vec::new());
        for (index, channel) in self.info.extra_channels.iter().enumerate() {
            if Some(index) == in_image {
                continue;
            }
            let kind = match channel.ec_type {
                ExtraChannel::Alpha => "alpha",
                ExtraChannel::Depth => "depth",
                ExtraChannel::SpotColor => "spot",
                ExtraChannel::SelectionMask => "mask",
                ExtraChannel::CFA => "cfa",
                ExtraChannel::Thermal => "thermal",
                _ => "extra",
            };
            let name = match kinds.iter().filter(|earlier| **earlier == kind).count() {
                0 => kind.to_owned(),
                earlier => format!("{kind}.{earlier}"),
            };
            kinds.push(kind);
            let mut layer = self.layer(name, DType::F32, Model::Gray);
            layer.format.extra_channel_format[index] = Some(JxlDataFormat::f32());
            layers.push(layer);
        }
        layers
    }

    /// A layer that asks for no channel yet.
    fn layer(&self, name: String, dtype: DType, model: Model) -> Layer {
        let ((width, height), extras) = (self.info.size, self.info.extra_channels.len());
        let mut picture = Picture::new(height, width, dtype, model);
        picture.orientation = Orientation::from_exif(self.info.orientation as u32);
        let format = JxlPixelFormat {
            color_type: if self.is_gray { JxlColorType::Grayscale } else { JxlColorType::Rgb },
            color_data_format: None,
            extra_channel_format: vec![None; extras],
        };
        // The decoder counts at least 16 columns and three colours.
        let samples = width.max(16).saturating_mul(height).saturating_mul(3 + extras);
        let sample_limit = samples.saturating_mul(MAX_OVERHANG).max(MIN_SAMPLE_LIMIT);
        Layer { name, picture, format, is_premultiplied: false, sample_limit }
    }
}

/// No header counts an animation's frames, so each frame's own header is visited.
fn scan(decoder: &mut JxlDecoder, input: &mut Input, context: &Context) -> Result<Vec<f64>> {
    let mut whole = 0;
    let failure: Option<Error> = loop {
        context.check_interrupt()?;
        match decoder.process(input, None, None) {
            Ok(Event::FrameComplete { has_more_frames }) => {
                whole += 1;
                context.limits().check_entries(whole as u64)?;
                if !has_more_frames {
                    break None;
                }
            }
            Ok(Event::Complete) => break None,
            Ok(Event::NeedMoreInput { .. }) => break Some(cut_short()),
            Ok(Event::BasicInfo | Event::FrameHeader) => {}
            Err(error) => break Some(classify(error)),
        }
    };
    let frames = decoder.scanned_frames().iter().take(whole);
    let mut delays: Vec<_> = frames.map(|frame| frame.duration_ms / 1000.0).collect();
    match failure {
        Some(error) if whole == 0 || error.kind() != ErrorKind::Damaged => return Err(error),
        Some(error) if context.salvages() => {
            context.salvage(error, format_args!("it ends after {whole} frames"))?;
        }
        // The damaged frame is listed and fails when it is read, so that those before it do not.
        Some(_) => delays.push(0.0),
        None => {}
    }
    Ok(delays)
}
