//! A decoded picture, in any pixel format.

use std::borrow::Cow;

use zt_core::{Error, Result};

use crate::Color;
use crate::ffi::{self, Handle, Shim};

/// What a frame's components are. Alpha, if any, follows them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Model {
    /// Luma alone.
    Gray,
    /// Y, Cb and Cr.
    Yuv,
    /// Red, green and blue.
    Rgb,
}

/// The layout of a frame's [planes](Frame::plane).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PixelFormat {
    /// What the components are.
    pub model: Model,
    /// The bits of a sample, from 8 to 16. Components of another depth are scaled to it.
    pub depth: u32,
    /// How many times chroma is halved, across and down.
    pub subsampling: (u32, u32),
    /// Whether the last component is alpha.
    pub has_alpha: bool,
}

/// One component. Samples are bytes, or little-endian words if they have more than 8 bits.
#[derive(Clone, Debug)]
pub struct Plane<'a> {
    /// From the first sample of the first row to the last of the last.
    pub bytes: Cow<'a, [u8]>,
    /// The bytes from one row to the next.
    pub stride: usize,
    /// The samples in a row.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
}

/// A decoded picture, cropped as its stream asks. It may outlive its decoder.
#[derive(Debug)]
pub struct Frame {
    shim: &'static Shim,
    handle: Handle,
    picture: ffi::Picture,
}

// SAFETY: a frame's buffers are counted atomically, and are not written once it is decoded.
unsafe impl Send for Frame {}
// SAFETY: as above; nothing is changed through a shared reference.
unsafe impl Sync for Frame {}

impl Frame {
    /// # Safety
    /// `handle` is an `AVFrame` that nothing else owns, and `picture` describes it.
    pub(crate) unsafe fn new(shim: &'static Shim, handle: Handle, picture: ffi::Picture) -> Self {
        Self { shim, handle, picture }
    }

    /// The id that its packet was sent with.
    pub fn id(&self) -> i64 {
        self.picture.id
    }

    /// The pixels in a row.
    pub fn width(&self) -> usize {
        self.picture.width as usize
    }

    /// The number of rows.
    pub fn height(&self) -> usize {
        self.picture.height as usize
    }

    /// Whether decoding can start at it.
    pub fn is_key(&self) -> bool {
        self.picture.is_key != 0
    }

    /// Whether it is two fields.
    pub fn is_interlaced(&self) -> bool {
        self.picture.is_interlaced != 0
    }

    /// Whether the decoder concealed or left out any of it.
    pub fn is_damaged(&self) -> bool {
        self.picture.is_damaged != 0
    }

    /// Whether the HEVC decoder made up a picture that this one lists as a reference. That is
    /// harmless in a keyframe, and after packets were skipped. From FFmpeg 8 on it is never so:
    /// a picture that may use a missing reference fails to decode.
    pub fn lacks_reference(&self) -> bool {
        self.picture.lacks_reference != 0
    }

    /// What its stream says about colour.
    pub fn color(&self) -> Color {
        Color::from_shim(self.picture.color)
    }

    /// The layout of its planes.
    ///
    /// # Errors
    /// If its samples are not plain integers.
    pub fn format(&self) -> Result<PixelFormat> {
        let picture = &self.picture;
        let model = match picture.component_count {
            0 => {
                return Err(Error::unsupported(
                    "video with a palette, a Bayer mosaic, or 1-bit or float samples is not \
                     supported; convert it to RGB first",
                ));
            }
            1 | 2 => Model::Gray,
            _ if picture.is_rgb != 0 => Model::Rgb,
            _ => Model::Yuv,
        };
        Ok(PixelFormat {
            model,
            depth: picture.components[0].depth.max(8),
            subsampling: (picture.shift_x, picture.shift_y),
            has_alpha: picture.component_count.is_multiple_of(2),
        })
    }

    /// A component, in the order that [`Model`] gives: borrowed if the frame holds it as a plane,
    /// and else gathered.
    ///
    /// # Errors
    /// As [`format`](Self::format), or if there is no such component.
    pub fn plane(&self, component: usize) -> Result<Plane<'_>> {
        let format = self.format()?;
        if component >= self.picture.component_count as usize {
            return Err(Error::damaged("a frame lacks a colour component"));
        }
        let is_chroma = format.model == Model::Yuv && matches!(component, 1 | 2);
        let (across, down) = if is_chroma { format.subsampling } else { (0, 0) };
        let (width, height) =
            (self.width().div_ceil(1 << across), self.height().div_ceil(1 << down));
        let row_len = width * format.depth.div_ceil(8) as usize;
        let ffi::Component { data, stride, depth } = self.picture.components[component];
        if data.is_null() || depth != format.depth {
            let bytes = self.gather(component, width, height, format.depth).into();
            return Ok(Plane { bytes, stride: row_len, width, height });
        }
        let stride = stride as usize;
        // SAFETY: a decoded plane has that many rows of that length, and lives as long as the frame.
        let bytes = unsafe { std::slice::from_raw_parts(data, (height - 1) * stride + row_len) };
        Ok(Plane { bytes: bytes.into(), stride, width, height })
    }

    fn gather(&self, component: usize, width: usize, height: usize, depth: u32) -> Vec<u8> {
        let [from, to] =
            [self.picture.components[component].depth, depth].map(|n| (1_u32 << n) - 1);
        let mut bytes = Vec::with_capacity(width * height * depth.div_ceil(8) as usize);
        let mut samples = vec![0_u16; width];
        for row in 0..height as u32 {
            let read = self.shim.zt_frame_read_row;
            // SAFETY: the frame has this component and row, and `samples` has room for the row.
            unsafe { read(self.handle, component as u32, row, samples.as_mut_ptr(), width as u32) };
            if from != to {
                for sample in &mut samples {
                    *sample = ((u32::from(*sample) * to + from / 2) / from) as u16;
                }
            }
            match depth {
                8 => bytes.extend(samples.iter().map(|&sample| sample as u8)),
                _ => bytes.extend(samples.iter().flat_map(|sample| sample.to_le_bytes())),
            }
        }
        bytes
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        // SAFETY: the frame is ours and is not used again.
        unsafe { (self.shim.zt_frame_free)(self.handle) };
    }
}
