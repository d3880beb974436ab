//! Finds the damage that libavcodec's HEVC decoder keeps to itself.
//!
//! It leaves whatever a reused buffer held where a slice is missing or ends early, and makes up a
//! grey picture for a missing reference. So each new buffer is marked all over, and counted.

use std::ffi::c_int;
use std::ptr;

use ffmpeg_sys_next as av;

use super::frame::Frame;

/// Noise that no picture holds by chance.
const MARK: [u8; 8] = [0xd3, 0x1f, 0x8e, 0x47, 0xf9, 0x02, 0xb5, 0x6c];

/// The side of the smallest coding tree block.
const SPACING: usize = 16;

/// The offsets of the marks in a plane whose rows hold `row_len` bytes.
fn offsets(row_len: usize, rows: usize, stride: usize) -> impl Iterator<Item = usize> {
    let columns = (0..(row_len + 1).saturating_sub(MARK.len())).step_by(SPACING);
    (4..rows).step_by(SPACING).flat_map(move |row| columns.clone().map(move |at| row * stride + at))
}

/// A `get_buffer2` callback. The count is kept as the address in the context's `opaque`.
///
/// # Safety
/// Only libavcodec may call it.
pub(super) unsafe extern "C" fn allocate(
    context: *mut av::AVCodecContext,
    frame: *mut av::AVFrame,
    flags: c_int,
) -> c_int {
    // SAFETY: libavcodec passes its own context and frame. On success the first plane has `height`
    // rows, `linesize` bytes apart, and each mark lies within one.
    unsafe {
        let status = av::avcodec_default_get_buffer2(context, frame, flags);
        if status >= 0 {
            (*context).opaque = (*context).opaque.wrapping_byte_add(1);
            let [stride, rows] = [(*frame).linesize[0], (*frame).height].map(|n| n.max(0) as usize);
            for offset in offsets(stride, rows, stride) {
                (*frame).data[0].add(offset).cast::<[u8; 8]>().write(MARK);
            }
        }
        status
    }
}

/// How many buffers were allocated since the last call.
pub(super) fn take_count(context: &mut av::AVCodecContext) -> usize {
    std::mem::replace(&mut context.opaque, ptr::null_mut()).addr()
}

/// Whether the last packet took more buffers than its picture and its film grain need.
pub(super) fn made_up_a_reference(context: &mut av::AVCodecContext) -> bool {
    const FILM_GRAIN: u32 = 4;
    take_count(context) > 1 + usize::from(context.properties & FILM_GRAIN != 0)
}

/// Whether any mark was not decoded over.
pub(super) fn remain(frame: &Frame) -> bool {
    frame.luma().is_some_and(|(plane, row_len, rows)| {
        offsets(row_len, rows, plane.stride).any(|offset| plane.bytes[offset..].starts_with(&MARK))
    })
}
