//! The structures and functions of shim/shim.h. Keep the two in step.

use std::ffi::{c_char, c_int, c_void};

use zt_core::{Error, ErrorKind, Result};

/// `AV_NOPTS_VALUE`.
pub(crate) const NO_TIME: i64 = i64::MIN;

/// What a function of the shim says of its outcome.
#[must_use]
#[repr(transparent)]
pub(crate) struct Status(c_int);

impl Status {
    /// Whether there was something to give. `subject` is what failed, such as `the hevc data`.
    pub(crate) fn check(self, subject: &str) -> Result<bool> {
        let limit = |message| Error::new(ErrorKind::LimitExceeded, message);
        match self.0 {
            0 => Ok(true),
            1 => Ok(false),
            3 => Err(limit(format!("FFmpeg has no memory for {subject}"))),
            4 => Err(Error::unsupported(format!("{subject} uses a feature that FFmpeg lacks"))),
            5 => Err(limit(format!("{subject} holds a frame that is larger than allowed"))),
            _ => Err(Error::damaged(format!("FFmpeg finds {subject} invalid"))),
        }
    }
}

#[repr(C)]
#[derive(Default)]
pub(crate) struct Parameters {
    pub(crate) codec: *const c_char,
    pub(crate) extradata: *const u8,
    pub(crate) bit_rate: u64,
    pub(crate) extradata_len: u32,
    pub(crate) tag: u32,
    pub(crate) bits_per_sample: u32,
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) rate: u32,
    pub(crate) channels: u32,
    pub(crate) block_align: u32,
}

#[repr(C)]
pub(crate) struct Options {
    pub(crate) max_pixels: u64,
    pub(crate) threads: u32,
    pub(crate) frame_threads: u32,
    pub(crate) may_reorder: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Color {
    pub(crate) matrix: u32,
    pub(crate) primaries: u32,
    pub(crate) transfer: u32,
    pub(crate) range: u32,
    pub(crate) chroma_location: u32,
}

#[repr(C)]
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Component {
    pub(crate) data: *const u8,
    pub(crate) stride: u32,
    pub(crate) depth: u32,
}

#[repr(C)]
#[derive(Debug, Default)]
pub(crate) struct Picture {
    pub(crate) id: i64,
    pub(crate) components: [Component; 4],
    pub(crate) color: Color,
    pub(crate) width: u32,
    pub(crate) height: u32,
    pub(crate) shift_x: u32,
    pub(crate) shift_y: u32,
    pub(crate) component_count: u32,
    pub(crate) is_rgb: u32,
    pub(crate) is_key: u32,
    pub(crate) is_interlaced: u32,
    pub(crate) is_damaged: u32,
    pub(crate) lacks_reference: u32,
}

#[repr(C)]
#[derive(Default)]
pub(crate) struct Sound {
    pub(crate) planes: *const *const u8,
    pub(crate) channel_mask: u64,
    pub(crate) rate: u32,
    pub(crate) channels: u32,
    pub(crate) frames: u32,
    pub(crate) sample_type: u32,
    pub(crate) is_planar: u32,
    pub(crate) is_damaged: u32,
}

#[repr(C)]
#[derive(Default)]
pub(crate) struct Stream {
    pub(crate) parameters: Parameters,
    pub(crate) start: i64,
    pub(crate) duration: i64,
    pub(crate) time_base: [i32; 2],
    pub(crate) frame_rate: [i32; 2],
    pub(crate) color: Color,
    pub(crate) kind: u32,
}

#[repr(C)]
#[derive(Default)]
pub(crate) struct Packet {
    pub(crate) data: *const u8,
    pub(crate) extradata: *const u8,
    pub(crate) pts: i64,
    pub(crate) dts: i64,
    pub(crate) duration: i64,
    pub(crate) position: i64,
    pub(crate) len: u32,
    pub(crate) extradata_len: u32,
    pub(crate) stream: u32,
    pub(crate) is_key: u32,
    pub(crate) is_damaged: u32,
    pub(crate) trim: [u32; 2],
}

#[repr(C)]
pub(crate) struct Input {
    pub(crate) opaque: *const c_void,
    pub(crate) read_at: unsafe extern "C" fn(*const c_void, u64, *mut u8, u32) -> c_int,
    pub(crate) should_stop: unsafe extern "C" fn(*const c_void) -> c_int,
    pub(crate) size: u64,
}

/// A `ZtCodec`, a `ZtDemuxer` or an `AVFrame`.
pub(crate) type Handle = *mut c_void;

/// Copies bytes that C lends.
///
/// # Safety
/// `data` is null, or points to `len` bytes.
pub(crate) unsafe fn copy(data: *const u8, len: u32) -> Vec<u8> {
    if data.is_null() {
        return Vec::new();
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(data, len as usize) }.to_vec()
}

/// Declares the table of functions, and fills it by linking or by looking them up.
macro_rules! shim {
    ($(fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)?;)*) => {
        #[derive(Debug)]
        #[cfg_attr(not(feature = "bundled"), allow(dead_code))]
        pub(crate) struct Shim {
            $(pub(crate) $name: unsafe extern "C" fn($($type),*) $(-> $result)?,)*
        }

        #[cfg(all(feature = "system", not(feature = "bundled")))]
        pub(crate) static LINKED: Shim = {
            unsafe extern "C" {
                $(fn $name($($argument: $type),*) $(-> $result)?;)*
            }
            Shim { $($name,)* }
        };

        #[cfg(feature = "bundled")]
        impl Shim {
            /// # Safety
            /// `library` is the shim of this version of the crate.
            pub(crate) unsafe fn look_up(
                library: &'static libloading::Library,
            ) -> std::result::Result<Self, libloading::Error> {
                // SAFETY: the caller's promise gives each function this type.
                unsafe { Ok(Self { $($name: *library.get(stringify!($name).as_bytes())?,)* }) }
            }
        }
    };
}

shim! {
    fn zt_silence();
    fn zt_has_decoder(name: *const c_char) -> c_int;
    fn zt_codec_close(codec: Handle);
    fn zt_decoder_open(parameters: *const Parameters, options: *const Options, opened: *mut Handle) -> Status;
    fn zt_decoder_send(codec: Handle, bytes: *const u8, len: u32, id: i64, is_key: c_int) -> Status;
    fn zt_decoder_drain(codec: Handle) -> Status;
    fn zt_decoder_flush(codec: Handle);
    fn zt_decoder_skip_unreferenced(codec: Handle, skip: c_int);
    fn zt_decoder_receive_picture(codec: Handle, frame: *mut Handle, picture: *mut Picture) -> Status;
    fn zt_decoder_receive_sound(codec: Handle, sound: *mut Sound) -> Status;
    fn zt_frame_read_row(frame: Handle, component: u32, row: u32, samples: *mut u16, len: u32);
    fn zt_frame_free(frame: Handle);
    fn zt_aac_open(parameters: *const Parameters, channel_mask: u64, opened: *mut Handle, header: *mut Packet) -> Status;
    fn zt_aac_send(codec: Handle, samples: *const f32, frames: u32, position: i64) -> Status;
    fn zt_aac_receive(codec: Handle, packet: *mut Packet) -> Status;
    fn zt_has_demuxer(name: *const c_char) -> c_int;
    fn zt_demuxer_open(name: *const c_char, input: *const Input, opened: *mut Handle) -> Status;
    fn zt_demuxer_close(demuxer: Handle);
    fn zt_demuxer_stream(demuxer: Handle, index: u32, stream: *mut Stream) -> Status;
    fn zt_demuxer_keep(demuxer: Handle, index: u32, keep: c_int);
    fn zt_demuxer_read(demuxer: Handle, packet: *mut Packet) -> Status;
    fn zt_demuxer_seek(demuxer: Handle, position: i64) -> Status;
}
