//! Safe calls of libwebp's still-picture codecs.

use std::ffi::c_int;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::{io, ptr, thread};

use libwebp_sys as sys;
use libwebp_sys::{VP8StatusCode, WebPEncodingError};
use zt_core::codec::Buffer;
use zt_core::{Context, Error, Result};

/// The most pixels that the encoder takes in a row or a column.
pub(super) const MAX_SIDE: usize = sys::WEBP_MAX_DIMENSION as usize;

fn out_of_memory() -> Error {
    io::Error::from(io::ErrorKind::OutOfMemory).into()
}

fn wrong_version((): ()) -> Error {
    Error::unsupported("the linked libwebp is of another version than its bindings")
}

/// Decodes a picture's chunks to `pixels`: `height` rows of `width` RGB or RGBA pixels. If they
/// are cut short, `intact` gets the rows that they hold.
pub(super) fn decode(
    data: &[u8],
    (height, width): (usize, usize),
    with_alpha: bool,
    pixels: &mut [u8],
    intact: &mut Range<usize>,
) -> Result<()> {
    let mut config = sys::WebPDecoderConfig::new().map_err(wrong_version)?;
    config.output.colorspace =
        if with_alpha { sys::WEBP_CSP_MODE::MODE_RGBA } else { sys::WEBP_CSP_MODE::MODE_RGB };
    config.output.is_external_memory = 1;
    config.output.u.RGBA = sys::WebPRGBABuffer {
        rgba: pixels.as_mut_ptr(),
        stride: (width * if with_alpha { 4 } else { 3 }) as c_int,
        size: pixels.len(),
    };
    // SAFETY: both slices outlive the call and their lengths are passed. libwebp checks the
    // picture against the stride and size before it writes, and keeps nothing with external memory.
    let status = unsafe { sys::WebPDecode(data.as_ptr(), data.len(), &mut config) };
    let found = (config.input.width as usize, config.input.height as usize);
    match status {
        VP8StatusCode::VP8_STATUS_OK if found == (width, height) => Ok(()),
        VP8StatusCode::VP8_STATUS_OUT_OF_MEMORY => Err(out_of_memory()),
        _ if found == (width, height)
            && let Some(rows) = decode_start(data, &mut config) =>
        {
            *intact = 0..rows.min(height);
            Err(Error::damaged("a picture is cut short"))
        }
        _ => Err(Error::damaged("a picture's compressed data is corrupt")),
    }
}

/// How many rows the incremental decoder finishes, unless it finds the data corrupt. The
/// buffer that `config` points to must still be there.
fn decode_start(data: &[u8], config: &mut sys::WebPDecoderConfig) -> Option<usize> {
    let (mut rows, none) = (0, ptr::null_mut());
    // SAFETY: as in `decode`, whose buffer `config` holds. The decoder is checked for null, and is
    // deleted before `data`, which it only borrows, and `config` go away.
    let status = unsafe {
        let decoder = ptr::NonNull::new(sys::WebPIDecode(ptr::null(), 0, config))?.as_ptr();
        let status = sys::WebPIUpdate(decoder, data.as_ptr(), data.len());
        sys::WebPIDecGetRGB(decoder, &mut rows, none, none, none);
        sys::WebPIDelete(decoder);
        status
    };
    matches!(status, VP8StatusCode::VP8_STATUS_SUSPENDED | VP8StatusCode::VP8_STATUS_OK)
        .then_some(rows as usize)
}

/// Encodes rows of `width` pixels, each `0xAARRGGBB`, as a whole file: lossless without a `quality`.
pub(super) fn encode(
    argb: &mut Buffer,
    width: usize,
    quality: Option<u8>,
    context: &Context,
) -> Result<Vec<u8>> {
    let mut config = sys::WebPConfig::new().map_err(wrong_version)?;
    match quality {
        Some(quality) => config.quality = quality.into(),
        None => (config.lossless, config.exact) = (1, 1),
    }
    let mut file = Vec::new();
    let mut picture = sys::WebPPicture::new().map_err(wrong_version)?;
    let side = |len: usize| c_int::try_from(len).map_err(Error::invalid);
    (picture.width, picture.height) = (side(width)?, side(argb.len() / 4 / width)?);
    (picture.use_argb, picture.argb, picture.argb_stride) =
        (1, argb.as_mut_ptr().cast(), picture.width);
    picture.writer = Some(append);
    picture.custom_ptr = ptr::from_mut(&mut file).cast();
    let mut watch = Watch { context, outcome: Ok(Ok(())) };
    picture.progress_hook = Some(go_on);
    picture.user_data = ptr::from_mut(&mut watch).cast();
    // SAFETY: `argb` is aligned and holds the stated rows, and it, `file` and `watch` are left
    // alone during the call. Freeing releases only the planes that libwebp allocated itself.
    let is_done = unsafe {
        let is_done = sys::WebPEncode(&config, &mut picture) != 0;
        sys::WebPPictureFree(&mut picture);
        is_done
    };
    watch.outcome.unwrap_or_else(|payload| panic::resume_unwind(payload))?;
    match picture.error_code {
        _ if is_done => Ok(file),
        WebPEncodingError::VP8_ENC_ERROR_OUT_OF_MEMORY
        | WebPEncodingError::VP8_ENC_ERROR_BITSTREAM_OUT_OF_MEMORY
        | WebPEncodingError::VP8_ENC_ERROR_BAD_WRITE => Err(out_of_memory()),
        WebPEncodingError::VP8_ENC_ERROR_PARTITION0_OVERFLOW
        | WebPEncodingError::VP8_ENC_ERROR_PARTITION_OVERFLOW
        | WebPEncodingError::VP8_ENC_ERROR_FILE_TOO_BIG => Err(Error::unsupported(
            "WebP cannot hold so much detail in one picture; lower the quality, or write PNG",
        )),
        code => {
            Err(Error::unsupported(format!("libwebp's encoder failed with code {}", code as i32)))
        }
    }
}

struct Watch<'a> {
    context: &'a Context,
    /// The error or panic of the interrupt check, kept until C has returned.
    outcome: thread::Result<Result<()>>,
}

/// # Safety
/// The picture's `user_data` points to a [`Watch`] that is not in use.
unsafe extern "C" fn go_on(_percent: c_int, picture: *const sys::WebPPicture) -> c_int {
    // SAFETY: as the function demands; `encode` sets the pointer, and asks for no threads.
    let watch = unsafe { &mut *(*picture).user_data.cast::<Watch<'_>>() };
    if let Ok(Ok(())) = watch.outcome {
        watch.outcome = panic::catch_unwind(AssertUnwindSafe(|| watch.context.check_interrupt()));
    }
    matches!(watch.outcome, Ok(Ok(()))).into()
}

/// # Safety
/// `data` points to `len` bytes, and the picture's `custom_ptr` to a `Vec<u8>` that is not in use.
unsafe extern "C" fn append(
    data: *const u8,
    len: usize,
    picture: *const sys::WebPPicture,
) -> c_int {
    if len == 0 {
        return 1;
    }
    // SAFETY: as the function demands; `encode` sets the pointer and libwebp passes the bytes.
    let (file, bytes) = unsafe {
        (&mut *(*picture).custom_ptr.cast::<Vec<u8>>(), std::slice::from_raw_parts(data, len))
    };
    file.try_reserve(len).map(|()| file.extend_from_slice(bytes)).is_ok().into()
}
