//! Motion JPEG. Each packet is decoded when it is converted, straight into the output.

use memchr::memmem;
use zt_core::{Context, Error, Result};
use zt_image::embedded::{JpegColor, JpegStream};

use super::backend::{Backend, Decoded, Pixels, Raster};

/// The comment with which FFmpeg marks samples of studio range.
const STUDIO_RANGE: &[u8] = b"\xff\xfe\x00\x0cCS=ITU601\0";

#[derive(Default)]
pub(super) struct Jpeg(Option<Decoded>);

impl Backend for Jpeg {
    fn restart(&mut self) -> Result<()> {
        self.0 = None;
        Ok(())
    }

    fn send(&mut self, packet: usize, bytes: &[u8], _: bool) -> Result<()> {
        let stream = JpegStream::new(bytes)?;
        if stream.precision() != 8 || !matches!(stream.components(), 1 | 3) {
            return Err(Error::unsupported("Motion JPEG that is not 8-bit grey or colour"));
        }
        let picture = Still { bytes: bytes.to_vec(), size: (stream.width(), stream.height()) };
        self.0 = Some(Decoded { packet, raster: Box::new(picture), fault: None });
        Ok(())
    }

    fn receive(&mut self) -> Result<Option<Decoded>> {
        Ok(self.0.take())
    }
}

struct Still {
    bytes: Vec<u8>,
    size: (usize, usize),
}

impl Raster for Still {
    fn size(&self) -> (usize, usize) {
        self.size
    }

    fn pixels(&self) -> Result<Pixels<'_>> {
        Ok(Pixels::Coded(Box::new(|rgb, context| self.decode(rgb, context))))
    }

    fn is_coded(&self) -> bool {
        true
    }
}

impl Still {
    fn decode(&self, rgb: &mut [u8], context: &Context) -> Result<()> {
        // A damaged frame repeats the one before, as in other codecs, and is not patched up.
        let context = &context.clone().with_salvage(false);
        let stream = JpegStream::new(&self.bytes)?;
        let pixels = rgb.len() / 3;
        stream.decode(JpegColor::Declared, &mut rgb[..pixels * stream.components()], context)?;
        if stream.components() == 1 {
            for pixel in (0..pixels).rev() {
                let gray = rgb[pixel];
                rgb[3 * pixel..][..3].fill(gray);
            }
        }
        if memmem::find(&self.bytes, STUDIO_RANGE).is_some() {
            rgb.as_chunks_mut().0.iter_mut().for_each(expand_range);
        }
        Ok(())
    }
}

/// Corrects a pixel that was converted as if its luma and chroma had the full range.
fn expand_range(pixel: &mut [u8; 3]) {
    let [red, green, blue] = pixel.map(f32::from);
    let luma = 0.299 * red + 0.587 * green + 0.114 * blue;
    let expand = |value| 255.0 * ((luma - 16.0) / 219.0 + (value - luma) / 224.0);
    *pixel = [red, green, blue].map(|value| (expand(value) + 0.5) as u8);
}
