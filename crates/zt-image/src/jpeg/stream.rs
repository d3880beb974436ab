//! A JPEG stream in memory, as files and other formats hold it.

use std::io::Cursor;

use zt_core::{Context, Error, Result};

use super::color::{JpegColor, Level, Mixing};
use super::header::{Coding, Header};
use super::render::Style;
use super::scans::Scans;
use super::view::{Progress, View};
use super::{dct, lossless};

/// A JPEG stream in memory whose headers have been read. One without Huffman tables, as in
/// Motion-JPEG, gets the standard ones.
#[derive(Debug)]
pub struct JpegStream<'a> {
    scans: Scans<'a>,
    interpolates_chroma: bool,
    /// How many scans make the picture, if the later ones are lost.
    scan_limit: Option<usize>,
}

impl<'a> JpegStream<'a> {
    /// Reads the headers.
    ///
    /// # Errors
    /// If they are damaged, or of a kind of JPEG that is not read.
    pub fn new(data: &'a [u8]) -> Result<Self> {
        Self::with_tables(&[], data)
    }

    /// As [`new`](Self::new), for an abbreviated stream whose `tables` are a stream of their own.
    ///
    /// # Errors
    /// As [`new`](Self::new).
    pub fn with_tables(tables: &[u8], data: &'a [u8]) -> Result<Self> {
        let mut header = Header::default();
        if !tables.is_empty() {
            header.read_start(&mut Cursor::new(tables))?;
        }
        // B.2.1: a start marker turns restart intervals off.
        header.restart_interval = 0;
        Ok(Self { scans: Scans::new(header, data)?, interpolates_chroma: true, scan_limit: None })
    }

    /// As [`new`](Self::new), for a whole file, whose untidiness is remarked on.
    pub(super) fn of_file(data: &'a [u8]) -> Result<Self> {
        let mut stream = Self::new(data)?;
        stream.scans.is_file = true;
        Ok(stream)
    }

    /// Leaves out all but the first `count` scans of a progressive frame.
    pub(super) fn first_scans(self, count: usize) -> Self {
        Self { scan_limit: Some(count), ..self }
    }

    /// Repeats the samples of subsampled components, as libtiff does for old-style JPEG.
    #[cfg(feature = "tiff-base")]
    pub(crate) fn repeating_chroma(self) -> Self {
        Self { interpolates_chroma: false, ..self }
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.scans.frame.height
    }

    /// The number of pixels in a row.
    pub fn width(&self) -> usize {
        self.scans.frame.width
    }

    /// The number of samples in a pixel.
    pub fn components(&self) -> usize {
        self.scans.frame.components.len()
    }

    /// The number of bits in a sample.
    pub fn precision(&self) -> u32 {
        self.scans.frame.precision
    }

    /// Whether three components are YCbCr or RGB, if markers or their identifiers say so.
    pub fn declared_color(&self) -> Option<JpegColor> {
        JpegColor::declared(&self.scans.frame, &self.scans.header)
    }

    /// Fills `pixels` with interleaved samples, unscaled: `u8` up to 8 bits, else `u16` in native
    /// byte order.
    ///
    /// # Errors
    /// If the stream has lost values, whether or not `context` salvages, or `pixels` has the wrong
    /// length.
    pub fn decode(&self, color: JpegColor, pixels: &mut [u8], context: &Context) -> Result<()> {
        self.decode_by_rows(color, pixels, &mut 0, context)
    }

    /// As [`decode`](Self::decode), for a container that salvages: after damage, `intact` is the
    /// number of rows at the top of `pixels` that are right.
    ///
    /// # Errors
    /// As [`decode`](Self::decode).
    pub fn decode_by_rows(
        &self,
        color: JpegColor,
        pixels: &mut [u8],
        intact: &mut usize,
        context: &Context,
    ) -> Result<()> {
        let (view, mut progress) = (View::whole(&self.scans.frame), Progress::default());
        let outcome = self.decode_view(color, &view, pixels, &mut progress, context);
        *intact = progress.exact_rows;
        outcome
    }

    /// `view` must be the whole picture unless the frame is Huffman-coded DCT.
    pub(super) fn decode_view(
        &self,
        color: JpegColor,
        view: &View,
        pixels: &mut [u8],
        progress: &mut Progress,
        context: &Context,
    ) -> Result<()> {
        let sample_len = self.precision().div_ceil(8) as usize;
        let row_len = view.columns.len() * self.components() * sample_len;
        let needed = view.rows.len() as u64 * row_len as u64;
        if pixels.len() as u64 != needed {
            let given = pixels.len();
            return Err(Error::invalid(format!("the JPEG takes {needed} bytes, not {given}")));
        }
        if sample_len == 1 {
            return self.decode_samples(color, view, pixels, progress, context);
        }
        if let Ok(samples) = bytemuck::try_cast_slice_mut::<u8, u16>(pixels) {
            return self.decode_samples(color, view, samples, progress, context);
        }
        let mut aligned = context.allocate(pixels.len())?;
        let samples = bytemuck::cast_slice_mut::<u8, u16>(&mut aligned);
        let outcome = self.decode_samples(color, view, samples, progress, context);
        pixels.copy_from_slice(&aligned);
        outcome
    }

    fn decode_samples<T: Level>(
        &self,
        color: JpegColor,
        view: &View,
        samples: &mut [T],
        progress: &mut Progress,
        context: &Context,
    ) -> Result<()> {
        let scans = &self.scans;
        let mixing = Mixing::new(color, &scans.frame, &scans.header);
        match scans.frame.coding {
            Coding::Sequential | Coding::Progressive => {
                let style = Style { view, mixing, interpolates_chroma: self.interpolates_chroma };
                dct::decode(scans, self.scan_limit, style, samples, progress, context)
            }
            Coding::Lossless => lossless::decode(scans, mixing, samples, progress, context),
            Coding::Arithmetic => match T::as_bytes_mut(samples) {
                #[cfg(feature = "jpeg-arithmetic")]
                Some(pixels) => super::arithmetic::decode(scans, mixing, pixels, context),
                #[cfg(not(feature = "jpeg-arithmetic"))]
                Some(_) => Err(Error::unsupported(
                    r#"arithmetic-coded JPEG needs the "jpeg-arithmetic" feature"#,
                )),
                None => Err(Error::unsupported("12-bit arithmetic JPEG is not read")),
            },
        }
    }
}
