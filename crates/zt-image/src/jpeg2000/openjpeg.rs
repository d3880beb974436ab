//! The calls into OpenJPEG, a tile at a time.
//!
//! A tile's bytes hold one plane after another, each sample in native byte order in the fewest of
//! one, two or four bytes.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::mem::zeroed;
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::{self, NonNull};
use std::{slice, thread};

use openjpeg_sys as opj;
use zt_core::codec::{Buffer, Reader};
use zt_core::{Context, Error, ErrorKind, Result, Source};

const STREAM_BUFFER: usize = 64 << 10;

/// The fewest samples in a tile that repay starting threads.
const PARALLEL_SAMPLES: u64 = 1 << 16;

/// What the read and write callbacks return for the end of the stream or a failure.
const NO_BYTES: usize = usize::MAX;

/// What the callbacks share with the caller.
struct Shared<T> {
    io: T,
    /// The error or panic of a callback, kept until C has returned: it cannot be unwound through.
    io_error: Option<thread::Result<io::Error>>,
    complaint: Option<String>,
}

impl<T> Shared<T> {
    fn attempt<V>(&mut self, work: impl FnOnce(&mut T) -> io::Result<V>) -> Option<V> {
        let failure = match panic::catch_unwind(AssertUnwindSafe(|| work(&mut self.io))) {
            Ok(Ok(value)) => return Some(value),
            Ok(Err(error)) => Ok(error),
            Err(payload) => Err(payload),
        };
        self.io_error.get_or_insert(failure);
        None
    }
}

unsafe extern "C" fn read<T: Read>(buffer: *mut c_void, len: usize, shared: *mut c_void) -> usize {
    // SAFETY: OpenJPEG passes `len` writable bytes, which are initialised here before they are
    // borrowed, and the pointer that `Session::new` gave it.
    let (buffer, shared) = unsafe {
        buffer.cast::<u8>().write_bytes(0, len);
        (slice::from_raw_parts_mut(buffer.cast(), len), &mut *shared.cast::<Shared<T>>())
    };
    shared.attempt(|io| io.read(buffer)).filter(|&len| len > 0).unwrap_or(NO_BYTES)
}

unsafe extern "C" fn write<T: Write>(bytes: *mut c_void, len: usize, shared: *mut c_void) -> usize {
    // SAFETY: OpenJPEG passes `len` bytes of output, and the pointer that `Session::new` gave it.
    let (bytes, shared) =
        unsafe { (slice::from_raw_parts(bytes.cast(), len), &mut *shared.cast::<Shared<T>>()) };
    shared.attempt(|io| io.write_all(bytes)).map_or(NO_BYTES, |()| len)
}

unsafe extern "C" fn skip<T: Seek>(len: i64, shared: *mut c_void) -> i64 {
    // SAFETY: it is the pointer that `Session::new` gave OpenJPEG.
    let shared = unsafe { &mut *shared.cast::<Shared<T>>() };
    shared.attempt(|io| io.seek(SeekFrom::Current(len))).map_or(-1, |_| len)
}

unsafe extern "C" fn seek<T: Seek>(offset: i64, shared: *mut c_void) -> i32 {
    // SAFETY: it is the pointer that `Session::new` gave OpenJPEG.
    let shared = unsafe { &mut *shared.cast::<Shared<T>>() };
    shared.attempt(|io| io.seek(SeekFrom::Start(offset as u64))).is_some().into()
}

unsafe extern "C" fn complain<T>(text: *const c_char, shared: *mut c_void) {
    // SAFETY: OpenJPEG passes a C string, and the pointer that `Session::new` gave it. Its worker
    // threads complain one at a time, under a lock, while the calling thread waits for them.
    let (text, complaint) =
        unsafe { (CStr::from_ptr(text), &mut (*shared.cast::<Shared<T>>()).complaint) };
    complaint.get_or_insert_with(|| text.to_string_lossy().trim().to_owned());
}

/// Owns a codec with its stream and image. Any of them may be null until `check` has passed.
struct Session<T> {
    codec: *mut opj::opj_codec_t,
    stream: *mut opj::opj_stream_t,
    image: *mut opj::opj_image_t,
    shared: NonNull<Shared<T>>,
    failure: ErrorKind,
}

impl<T: Seek> Session<T> {
    fn new(io: T, decoding: bool, threads: usize) -> Result<Self> {
        let shared = Box::new(Shared { io, io_error: None, complaint: None });
        // SAFETY: the constructors have no preconditions, their results are checked before use,
        // and `shared` is freed only after the codec and the stream that point to it.
        unsafe {
            let session = Self {
                codec: if decoding {
                    opj::opj_create_decompress(opj::CODEC_FORMAT::OPJ_CODEC_J2K)
                } else {
                    opj::opj_create_compress(opj::CODEC_FORMAT::OPJ_CODEC_J2K)
                },
                stream: opj::opj_stream_create(STREAM_BUFFER, decoding.into()),
                image: ptr::null_mut(),
                shared: NonNull::from(Box::leak(shared)),
                failure: if decoding { ErrorKind::Damaged } else { ErrorKind::Unsupported },
            };
            if session.codec.is_null() || session.stream.is_null() {
                return Err(io::Error::from(io::ErrorKind::OutOfMemory).into());
            }
            let shared = session.shared.as_ptr().cast();
            opj::opj_set_error_handler(session.codec, Some(complain::<T>), shared);
            opj::opj_stream_set_user_data(session.stream, shared, None);
            opj::opj_stream_set_skip_function(session.stream, Some(skip::<T>));
            opj::opj_stream_set_seek_function(session.stream, Some(seek::<T>));
            // The workers end with the codec. If they cannot start, the caller does the work.
            let workers = if threads > 1 { i32::try_from(threads).unwrap_or(0) } else { 0 };
            opj::opj_codec_set_threads(session.codec, workers);
            Ok(session)
        }
    }

    /// Turns the status of a call into a result.
    fn check(&self, status: i32) -> Result<()> {
        // SAFETY: the call has returned, so no callback holds a reference.
        let shared = unsafe { &mut *self.shared.as_ptr() };
        match (shared.io_error.take(), shared.complaint.take()) {
            (Some(Ok(error)), _) => Err(error.into()),
            (Some(Err(payload)), _) => panic::resume_unwind(payload),
            (None, Some(complaint)) if complaint.starts_with("Not enough memory") => {
                Err(io::Error::new(io::ErrorKind::OutOfMemory, complaint).into())
            }
            (None, Some(complaint)) => {
                Err(Error::new(self.failure, format!("JPEG 2000: {complaint}")))
            }
            (None, None) if status == 0 => {
                Err(Error::new(self.failure, "the JPEG 2000 codec failed"))
            }
            (None, None) => Ok(()),
        }
    }
}

impl<T> Drop for Session<T> {
    fn drop(&mut self) {
        // SAFETY: each pointer is owned by the session, and the destructors accept null.
        unsafe {
            opj::opj_stream_destroy(self.stream);
            opj::opj_destroy_codec(self.codec);
            opj::opj_image_destroy(self.image);
            drop(Box::from_raw(self.shared.as_ptr()));
        }
    }
}

/// How many threads to use on tiles of so many samples.
pub(super) fn threads(samples: u64, context: &Context) -> usize {
    if samples < PARALLEL_SAMPLES { 1 } else { context.threads() }
}

/// A decoded tile, and where it lies on the reference grid.
pub(super) struct Tile<'a> {
    pub(super) index: usize,
    pub(super) columns: Range<usize>,
    pub(super) rows: Range<usize>,
    pub(super) bytes: &'a [u8],
}

/// Decodes a codestream, whose dimensions the caller has checked against the limits.
pub(super) fn decode(
    codestream: &Source,
    threads: usize,
    context: &Context,
    mut take: impl FnMut(Tile<'_>) -> Result<()>,
) -> Result<()> {
    let mut session = Session::new(codestream.reader(), true, threads)?;
    let (codec, stream) = (session.codec, session.stream);
    // SAFETY: the codec and stream are live, the callback's type is the session's, and the
    // parameters are plain numbers for which zero is valid.
    unsafe {
        opj::opj_stream_set_read_function(stream, Some(read::<Reader>));
        opj::opj_stream_set_user_data_length(stream, codestream.size());
        let mut parameters = zeroed();
        opj::opj_set_default_decoder_parameters(&mut parameters);
        session.check(opj::opj_setup_decoder(codec, &mut parameters))?;
        // Strict mode is the default. Asking for it would also turn off the allowance for
        // writers that count one tile-part too few.
        let status = opj::opj_read_header(stream, codec, &mut session.image);
        session.check(status)?;
    }
    let mut buffer = context.allocate(0)?;
    loop {
        context.check_interrupt()?;
        let (mut index, mut len, mut components, mut more) = (0, 0, 0, 0);
        let [mut x0, mut y0, mut x1, mut y1] = [0; 4];
        // SAFETY: the header has been read, and every other pointer is to a local.
        session.check(unsafe {
            opj::opj_read_tile_header(
                codec,
                stream,
                &mut index,
                &mut len,
                &mut x0,
                &mut y0,
                &mut x1,
                &mut y1,
                &mut components,
                &mut more,
            )
        })?;
        if more == 0 {
            return Ok(());
        }
        if buffer.len() < len as usize {
            buffer = context.allocate(len as usize)?;
        }
        // SAFETY: the buffer holds at least `len` bytes, and is aligned for any number.
        session.check(unsafe {
            opj::opj_decode_tile_data(codec, index, buffer.as_mut_ptr(), len, stream)
        })?;
        take(Tile {
            index: index as usize,
            columns: x0 as usize..x1 as usize,
            rows: y0 as usize..y1 as usize,
            bytes: &buffer[..len as usize],
        })?;
    }
}

/// What to encode: unsigned components, all of the image's size.
pub(super) struct Settings {
    pub(super) width: u32,
    pub(super) height: u32,
    pub(super) components: u32,
    pub(super) bits: u32,
    pub(super) tile_side: u16,
    /// Whether the first three components are red, green and blue.
    pub(super) decorrelate: bool,
    /// The peak signal-to-noise ratio to reach, in decibels; `None` for lossless.
    pub(super) fidelity: Option<f32>,
}

/// Writes a codestream of `tiles`, which come row by row.
pub(super) fn encode<T: Write + Seek>(
    sink: T,
    settings: &Settings,
    threads: usize,
    tiles: impl Iterator<Item = Result<Buffer>>,
) -> Result<()> {
    let Settings { width, height, bits, .. } = *settings;
    let mut session = Session::new(sink, false, threads)?;
    let (codec, stream) = (session.codec, session.stream);
    let component = opj::opj_image_comptparm {
        dx: 1,
        dy: 1,
        w: width,
        h: height,
        x0: 0,
        y0: 0,
        prec: bits,
        bpp: bits,
        sgnd: 0,
    };
    let mut components = vec![component; settings.components as usize];
    // SAFETY: the codec and stream are live, the callback's type is the session's, the image is
    // checked before use, and zero is valid for every field of the parameters.
    unsafe {
        opj::opj_stream_set_write_function(stream, Some(write::<T>));
        let space = opj::COLOR_SPACE::OPJ_CLRSPC_UNSPECIFIED;
        session.image =
            opj::opj_image_tile_create(settings.components, components.as_mut_ptr(), space);
        session.check((!session.image.is_null()).into())?;
        ((*session.image).x1, (*session.image).y1) = (width, height);

        let mut parameters: opj::opj_cparameters_t = zeroed();
        opj::opj_set_default_encoder_parameters(&mut parameters);
        parameters.tile_size_on = 1;
        parameters.cp_tdx = settings.tile_side.into();
        parameters.cp_tdy = settings.tile_side.into();
        parameters.numresolution =
            parameters.numresolution.min(width.min(height).ilog2() as i32 + 1);
        parameters.tcp_mct = settings.decorrelate as c_char;
        parameters.tcp_numlayers = 1;
        if let Some(fidelity) = settings.fidelity {
            (parameters.irreversible, parameters.cp_fixed_quality) = (1, 1);
            parameters.tcp_distoratio[0] = fidelity;
        } else {
            parameters.cp_disto_alloc = 1;
        }
        session.check(opj::opj_setup_encoder(codec, &mut parameters, session.image))?;
        session.check(opj::opj_start_compress(codec, session.image, stream))?;
    }
    for (index, tile) in (0..).zip(tiles) {
        let mut tile = tile?;
        let len = u32::try_from(tile.len())
            .map_err(|_| Error::unsupported("a JPEG 2000 tile would be over 4 GiB"))?;
        // SAFETY: the tile holds `len` aligned bytes; OpenJPEG checks that length and the index.
        let status = unsafe { opj::opj_write_tile(codec, index, tile.as_mut_ptr(), len, stream) };
        session.check(status)?;
    }
    // SAFETY: compression has been started on this codec and stream.
    session.check(unsafe { opj::opj_end_compress(codec, stream) })
}
