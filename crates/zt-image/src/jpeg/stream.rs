//! A JPEG stream in memory, as files and other formats hold it.

use std::io::Cursor;

use zt_core::{Context, Error, Result};

use super::color::{JpegColor, Mixing};
use super::header::{Coding, Frame, Header, Next, Scan};
use super::{dct, lossless};

/// A JPEG stream in memory whose headers have been read. One without Huffman tables, as in
/// Motion-JPEG, gets the standard ones.
#[derive(Debug)]
pub struct JpegStream<'a> {
    pub(super) data: &'a [u8],
    pub(super) frame: Frame,
    pub(super) interpolates_chroma: bool,
    header: Header,
    first_scan: Scan,
    first_scan_offset: usize,
}

impl<'a> JpegStream<'a> {
    /// Reads the headers.
    ///
    /// # Errors
    /// If they are damaged, or of a kind of JPEG that is not read.
    pub fn new(data: &'a [u8]) -> Result<Self> {
        Self::after(Header::default(), data)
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
        Self::after(header, data)
    }

    fn after(mut header: Header, data: &'a [u8]) -> Result<Self> {
        let mut input = Cursor::new(data);
        let (frame, first_scan) = header.read_to_first_scan(&mut input)?;
        let first_scan_offset = input.position() as usize;
        Ok(Self { data, frame, interpolates_chroma: true, header, first_scan, first_scan_offset })
    }

    /// Repeats the samples of subsampled components, as libtiff does for old-style JPEG.
    #[cfg(feature = "tiff-base")]
    pub(crate) fn repeating_chroma(self) -> Self {
        Self { interpolates_chroma: false, ..self }
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.frame.height
    }

    /// The number of pixels in a row.
    pub fn width(&self) -> usize {
        self.frame.width
    }

    /// The number of samples in a pixel.
    pub fn components(&self) -> usize {
        self.frame.components.len()
    }

    /// The number of bits in a sample.
    pub fn precision(&self) -> u32 {
        self.frame.precision
    }

    /// Whether three components are YCbCr or RGB, if markers or their identifiers say so.
    pub fn declared_color(&self) -> Option<JpegColor> {
        JpegColor::declared(&self.frame, &self.header)
    }

    /// Fills `pixels` with interleaved samples, unscaled: `u8` up to 8 bits, else `u16` in native
    /// byte order.
    ///
    /// # Errors
    /// If the stream is damaged, or `pixels` has the wrong length.
    pub fn decode(&self, color: JpegColor, pixels: &mut [u8], context: &Context) -> Result<()> {
        self.decode_reduced(color, 1, pixels, context).map(drop)
    }

    /// A file, unlike a stream whose length its container knows, must reach its end marker.
    pub(super) fn decode_file(
        &self,
        reduction: usize,
        pixels: &mut [u8],
        context: &Context,
    ) -> Result<()> {
        match self.decode_reduced(JpegColor::Declared, reduction, pixels, context)? {
            Next::EndMarker => Ok(()),
            _ => Err(Error::damaged("cut short: the end marker is missing")),
        }
    }

    fn decode_reduced(
        &self,
        color: JpegColor,
        reduction: usize,
        pixels: &mut [u8],
        context: &Context,
    ) -> Result<Next> {
        let sample_len = self.precision().div_ceil(8) as usize;
        let (height, width) = (self.height().div_ceil(reduction), self.width().div_ceil(reduction));
        let needed = height as u64 * (width * self.components() * sample_len) as u64;
        if pixels.len() as u64 != needed {
            let given = pixels.len();
            return Err(Error::invalid(format!("the JPEG takes {needed} bytes, not {given}")));
        }
        let mixing = Mixing::new(color, &self.frame, &self.header);
        if sample_len == 1 {
            return match self.frame.coding {
                #[cfg(feature = "jpeg-arithmetic")]
                Coding::Arithmetic => super::arithmetic::decode(self, mixing, pixels),
                #[cfg(not(feature = "jpeg-arithmetic"))]
                Coding::Arithmetic => Err(Error::unsupported(
                    r#"arithmetic-coded JPEG needs the "jpeg-arithmetic" feature"#,
                )),
                Coding::Lossless => lossless::decode(self, mixing, pixels, context),
                _ => dct::decode(self, mixing, reduction, pixels, context),
            };
        }
        let decode = |samples: &mut [u16]| match self.frame.coding {
            Coding::Arithmetic => Err(Error::unsupported("12-bit arithmetic JPEG is not read")),
            Coding::Lossless => lossless::decode(self, mixing, samples, context),
            _ => dct::decode(self, mixing, reduction, samples, context),
        };
        if let Ok(samples) = bytemuck::try_cast_slice_mut(pixels) {
            return decode(samples);
        }
        let mut aligned = context.allocate(pixels.len())?;
        let end = decode(bytemuck::cast_slice_mut(&mut aligned))?;
        pixels.copy_from_slice(&aligned);
        Ok(end)
    }

    /// Calls `decode` with each scan and the bytes from its data on; it returns how many it took.
    pub(super) fn for_each_scan(
        &self,
        mut decode: impl FnMut(&Header, &Scan, &'a [u8]) -> Result<usize>,
    ) -> Result<Next> {
        let mut header = self.header.clone();
        let mut next = Next::Scan(self.first_scan.clone());
        let mut rest = &self.data[self.first_scan_offset..];
        while let Next::Scan(scan) = &next {
            rest = &rest[decode(&header, scan, rest)?..];
            let mut input = Cursor::new(rest);
            next = header.read_next(&mut input)?;
            rest = rest.get(input.position() as usize..).unwrap_or_default();
        }
        Ok(next)
    }

    /// Whether the first scan holds all there is, so that rows are done as they are decoded.
    pub(super) fn has_single_scan(&self) -> bool {
        self.frame.coding == Coding::Sequential
            && self.first_scan.components.len() == self.components()
    }
}
