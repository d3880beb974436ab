//! A frame of libavcodec, in any pixel format.

use std::ffi::c_int;
use std::ptr::{self, NonNull};

use ffmpeg_sys_next as av;
use zt_core::{Context, Error, Result};

use crate::color::{ColorTags, Plane, Planes};
use crate::decode::Picture;

const FULL_RANGE: u32 = av::AVColorRange::AVCOL_RANGE_JPEG as u32;

/// An owned `AVFrame`.
pub(super) struct Frame(NonNull<av::AVFrame>);

// SAFETY: a frame's buffers are counted atomically, and are not written once it is decoded.
unsafe impl Send for Frame {}

/// The address of a field of `AVFrame` that C makes an enum, as its number. A bitstream can put
/// values there that the Rust enum lacks, so the frame is never borrowed whole.
macro_rules! number {
    ($frame:expr, $field:ident) => {
        // SAFETY: the frame is allocated, and the field is 32 bits wide.
        unsafe { (&raw const (*$frame.0.as_ptr()).$field).cast::<u32>().read() }
    };
}

impl Frame {
    pub(super) fn new() -> Result<Self> {
        // SAFETY: it takes no argument, and its result is checked.
        NonNull::new(unsafe { av::av_frame_alloc() }).map(Self).ok_or_else(super::out_of_memory)
    }

    pub(super) fn as_mut_ptr(&mut self) -> *mut av::AVFrame {
        self.0.as_ptr()
    }

    /// The number that its packet was sent with.
    pub(super) fn packet(&self) -> usize {
        // SAFETY: the frame is allocated.
        usize::try_from(unsafe { (*self.0.as_ptr()).pts }).unwrap_or(usize::MAX)
    }

    /// Whether the decoder concealed errors in it.
    pub(super) fn is_flagged(&self) -> bool {
        number!(self, decode_error_flags) != 0
            || number!(self, flags) & av::AV_FRAME_FLAG_CORRUPT as u32 != 0
    }

    fn format(&self) -> Option<&'static av::AVPixFmtDescriptor> {
        let wanted = number!(self, format);
        let mut descriptor = ptr::null();
        // SAFETY: descriptors are static, and a null one starts and ends their list. The bindings
        // have every format of the library that they were made from.
        unsafe {
            loop {
                descriptor = av::av_pix_fmt_desc_next(descriptor);
                if descriptor.is_null() || av::av_pix_fmt_desc_get_id(descriptor) as u32 == wanted {
                    return descriptor.as_ref();
                }
            }
        }
    }

    /// A component that has a plane to itself, as [`Planes`] lays it out; and the bytes in a row
    /// and the number of rows.
    fn plane(
        &self,
        format: &av::AVPixFmtDescriptor,
        component: usize,
    ) -> Option<(Plane<'_>, usize, usize)> {
        let av::AVComponentDescriptor { plane, step, offset, shift, depth } =
            format.comp[component];
        let is_plain = step == (depth + 7) / 8 && offset == 0 && shift == 0 && step > 0;
        if !is_plain || has(format, av::AV_PIX_FMT_FLAG_BE) {
            return None;
        }
        let (columns, rows) = self.component_size(format, component);
        // SAFETY: the frame is allocated.
        let (data, strides) = unsafe { ((*self.0.as_ptr()).data, (*self.0.as_ptr()).linesize) };
        let (data, stride) = (data[plane as usize], usize::try_from(strides[plane as usize]).ok()?);
        let row_len = columns * step as usize;
        let len = rows.checked_sub(1).filter(|_| !data.is_null())? * stride + row_len;
        // SAFETY: a decoded plane has that many rows of that length, and lives as long as the frame.
        let bytes = unsafe { std::slice::from_raw_parts(data, len) };
        Some((Plane { bytes, stride }, row_len, rows))
    }

    pub(super) fn luma(&self) -> Option<(Plane<'_>, usize, usize)> {
        self.plane(self.format()?, 0)
    }

    fn component_size(&self, format: &av::AVPixFmtDescriptor, component: usize) -> (usize, usize) {
        let (width, height) = self.size();
        match component {
            0 => (width, height),
            _ => (
                width.div_ceil(1 << format.log2_chroma_w),
                height.div_ceil(1 << format.log2_chroma_h),
            ),
        }
    }

    /// Copies out a component of any layout.
    fn gather(&self, format: &av::AVPixFmtDescriptor, component: usize) -> Vec<u16> {
        let (columns, rows) = self.component_size(format, component);
        let mut samples = vec![0; columns * rows];
        for (row, samples) in (0..).zip(samples.chunks_exact_mut(columns)) {
            // SAFETY: `format` is the frame's own and has this component, the row is within the
            // frame, and `samples` has room for all its columns.
            unsafe {
                av::av_read_image_line(
                    samples.as_mut_ptr(),
                    (&raw mut (*self.0.as_ptr()).data).cast(),
                    (&raw const (*self.0.as_ptr()).linesize).cast(),
                    format,
                    0,
                    row,
                    component as c_int,
                    columns as c_int,
                    0,
                );
            }
        }
        samples
    }

    /// Writes RGB, or grey of full range, scaled to 8 bits.
    fn write_scaled(&self, format: &av::AVPixFmtDescriptor, rgb: &mut [u8]) {
        for channel in 0..3 {
            let component = if format.nb_components < 3 { 0 } else { channel };
            let top = (1_u32 << format.comp[component].depth) - 1;
            for (pixel, sample) in rgb.chunks_exact_mut(3).zip(self.gather(format, component)) {
                pixel[channel] = ((u32::from(sample) * 255 + top / 2) / top) as u8;
            }
        }
    }

    /// Writes packed or semi-planar YUV, or grey, by way of planes.
    fn write_gathered(
        &self,
        format: &av::AVPixFmtDescriptor,
        tags: ColorTags,
        rgb: &mut [u8],
    ) -> Result<()> {
        let depth = format.comp[0].depth as u32;
        let size = depth.div_ceil(8) as usize;
        let gathered = [0, 1, 2].map(|component| {
            let (columns, rows) = self.component_size(format, component);
            let samples = if component > 0 && format.nb_components < 3 {
                vec![1 << (depth - 1); columns * rows]
            } else {
                self.gather(format, component)
            };
            let bytes =
                samples.iter().flat_map(|sample| sample.to_le_bytes().into_iter().take(size));
            (bytes.collect::<Vec<u8>>(), columns * size)
        });
        let planes = gathered.each_ref().map(|(bytes, stride)| Plane { bytes, stride: *stride });
        self.planes(format, planes).write_rgb(tags, rgb)
    }

    fn planes<'a>(&self, format: &av::AVPixFmtDescriptor, planes: [Plane<'a>; 3]) -> Planes<'a> {
        let (width, height) = self.size();
        let subsampling = (format.log2_chroma_w.into(), format.log2_chroma_h.into());
        Planes { width, height, depth: format.comp[0].depth as u32, subsampling, planes }
    }
}

fn has(format: &av::AVPixFmtDescriptor, flags: c_int) -> bool {
    format.flags & flags as u64 != 0
}

impl Picture for Frame {
    fn size(&self) -> (usize, usize) {
        (number!(self, width) as usize, number!(self, height) as usize)
    }

    fn write_rgb(&self, container: ColorTags, rgb: &mut [u8], _: &Context) -> Result<()> {
        let unusual = av::AV_PIX_FMT_FLAG_PAL
            | av::AV_PIX_FMT_FLAG_BITSTREAM
            | av::AV_PIX_FMT_FLAG_HWACCEL
            | av::AV_PIX_FMT_FLAG_BAYER
            | av::AV_PIX_FMT_FLAG_FLOAT;
        let format =
            self.format().filter(|format| !has(format, unusual) && format.comp[0].depth <= 16);
        let format = format.ok_or_else(|| {
            Error::unsupported("video with a palette, a Bayer mosaic, or 1-bit or float samples")
        })?;
        let range = Some(number!(self, color_range)).filter(|&range| range != 0);
        let is_full_range = range.map(|range| range == FULL_RANGE);
        let tags = ColorTags::new(number!(self, colorspace).into(), is_full_range).or(container);
        let is_gray = format.nb_components < 3;
        if has(format, av::AV_PIX_FMT_FLAG_RGB) || is_gray && is_full_range != Some(false) {
            self.write_scaled(format, rgb);
            return Ok(());
        }
        match [0, 1, 2].map(|component| self.plane(format, component).filter(|_| !is_gray)) {
            [Some(y), Some(u), Some(v)] => {
                self.planes(format, [y.0, u.0, v.0]).write_rgb(tags, rgb)
            }
            _ => self.write_gathered(format, tags, rgb),
        }
    }
}

impl Drop for Frame {
    fn drop(&mut self) {
        // SAFETY: the frame is ours and is not used again.
        unsafe { av::av_frame_free(&mut self.0.as_ptr()) };
    }
}
