//! Decodes the frames of one layer in order.

use std::sync::Arc;

use jxl::api::{AlphaMode, Event, JxlDecoder, JxlOutputBuffer};
use zt_core::codec::Buffer;
use zt_core::{Context, DType, Error, Result, Source};
use zt_picture::{Model, Player};

use crate::header::{Layer, options};
use crate::input::Input;
use crate::runner::{Runner, classify, cut_short};

/// A smaller picture is one group, and is done before another thread would have started.
const PARALLEL_PIXELS: usize = 256 * 256;

pub(crate) struct Stream {
    decoder: JxlDecoder,
    input: Input,
    layer: Arc<Layer>,
}

impl Stream {
    pub(crate) fn start(source: &Source, layer: Arc<Layer>, context: &Context) -> Result<Self> {
        let picture = &layer.picture;
        if picture.model == Model::Cmyk && !matches!(picture.dtype, DType::U8 | DType::U16) {
            return Err(Error::unsupported("CMYK in floating point is not supported"));
        }
        // Every channel is decoded, whichever are asked for.
        let channels = layer.format.extra_channel_format.len() as u64 + 1;
        let pixels = picture.height as u64 * picture.width as u64;
        context.check_decoded_bytes(pixels.saturating_mul(channels))?;

        let mut options = options();
        options.sample_limit = Some(layer.sample_limit);
        if picture.model.has_alpha() && !layer.is_premultiplied {
            options.alpha_mode = AlphaMode::Unpremultiplied;
        }
        let (mut decoder, mut input) = (JxlDecoder::new(options), Input(source.reader()));
        decoder.process(&mut input, None, None).map_err(classify)?;
        decoder.set_pixel_format(layer.format.clone()).map_err(classify)?;
        Ok(Self { decoder, input, layer })
    }

    /// Writes the next frame, composited over those before it.
    pub(crate) fn draw(&mut self, pixels: &mut [u8], context: &Context) -> Result<()> {
        let picture = &self.layer.picture;
        let (height, row_len) = (picture.height, pixels.len() / picture.height);
        let is_small = height * picture.width <= PARALLEL_PIXELS;
        let mut runner = Runner::new(context, if is_small { 1 } else { context.threads() });
        // A decoder that runs out of input leaves alone what it has no data for.
        let is_cmyk = picture.model == Model::Cmyk;
        if context.salvages() {
            pixels.fill(if is_cmyk { 0xff } else { 0 });
        }
        let buffers = &mut [JxlOutputBuffer::new(pixels, height, row_len)];
        loop {
            context.check_interrupt()?;
            let event = self.decoder.process(&mut self.input, Some(buffers), Some(&mut runner));
            match event.map_err(|cause| runner.explain(cause))? {
                Event::FrameComplete { .. } => break,
                Event::Complete => return Err(Error::damaged("a frame is missing")),
                Event::NeedMoreInput { .. } => {
                    context.salvage(cut_short(), "parts of the picture are coarse or zeros")?;
                    let flushed = self.decoder.flush_pixels(buffers, Some(&mut runner));
                    flushed.map_err(|cause| runner.explain(cause))?;
                    break;
                }
                Event::BasicInfo | Event::FrameHeader => {}
            }
        }
        // JPEG XL stores the light that ink leaves, where zero is full ink.
        if is_cmyk {
            pixels.iter_mut().for_each(|byte| *byte = !*byte);
        }
        Ok(())
    }
}

/// A stream with a frame of its own to draw in.
pub(crate) struct Canvas {
    stream: Stream,
    pixels: Buffer,
}

impl Canvas {
    pub(crate) fn new(stream: Stream, context: &Context) -> Result<Self> {
        Ok(Self { pixels: context.allocate(stream.layer.picture.byte_len()?)?, stream })
    }
}

impl Player for Canvas {
    fn advance(&mut self, context: &Context) -> Result<&[u8]> {
        self.stream.draw(&mut self.pixels, context)?;
        Ok(&self.pixels)
    }
}
