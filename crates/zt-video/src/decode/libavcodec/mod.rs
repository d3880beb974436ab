//! Decodes through libavcodec, on the calling thread.

mod frame;
mod marks;

use std::ffi::{CString, c_int};
use std::ptr::{self, NonNull};

use ffmpeg_sys_next as av;
use zt_core::{Error, ErrorKind, Result};

use self::frame::Frame;
use super::{Backend, Decoded};
use crate::bitstream::nal::{self, Framing};
use crate::bitstream::{Extent, Parser};
use crate::codec::Codec;
use crate::track::Coding;

/// What a frame may grow to if its container states less: 8K.
const PIXELS_ALLOWED: i64 = 8192 * 4352;

/// An open codec context and a packet to feed it with, both owned.
pub(super) struct Libavcodec {
    context: NonNull<av::AVCodecContext>,
    packet: *mut av::AVPacket,
    /// NAL units are passed on with start codes, whatever the container's framing.
    framing: Option<Framing>,
    prelude: Vec<u8>,
    units: Vec<u8>,
    is_marked: bool,
    /// The packets sent since the restart: the last, and whether none was skipped.
    sent: Option<(usize, bool)>,
}

// SAFETY: libavcodec lets a context move between threads if one uses it at a time.
unsafe impl Send for Libavcodec {}

impl Libavcodec {
    pub(super) fn open(coding: &Coding, parser: &Parser) -> Result<Self> {
        let codec = find_decoder(&coding.codec)?;
        // SAFETY: `codec` is one of libavcodec's own decoders.
        let context = NonNull::new(unsafe { av::avcodec_alloc_context3(codec) });
        let mut this = Self {
            context: context.ok_or_else(out_of_memory)?,
            // SAFETY: it takes no argument, and its result is checked below.
            packet: unsafe { av::av_packet_alloc() },
            framing: parser.framing(),
            prelude: parser.prelude().to_vec(),
            units: Vec::new(),
            is_marked: coding.codec == Codec::Hevc,
            sent: None,
        };
        if this.packet.is_null() {
            return Err(out_of_memory());
        }
        this.configure(coding, parser)?;
        // SAFETY: the context was allocated for `codec`, and is not open yet.
        check(unsafe { av::avcodec_open2(this.context.as_ptr(), codec, ptr::null_mut()) })?;
        Ok(this)
    }

    fn context(&mut self) -> &mut av::AVCodecContext {
        // SAFETY: the context is ours, and with one thread only our calls touch it.
        unsafe { self.context.as_mut() }
    }

    fn configure(&mut self, coding: &Coding, parser: &Parser) -> Result<()> {
        let is_marked = self.is_marked;
        let context = self.context();
        let (width, height) = parser.size(coding);
        let side =
            |side| c_int::try_from(side).map_err(|_| Error::damaged("the frame is too large"));
        (context.width, context.height) = (side(width)?, side(height)?);
        context.max_pixels = (2 * i64::from(width) * i64::from(height)).max(PIXELS_ALLOWED);
        context.codec_tag = u32::from_le_bytes(coding.variant.0);
        context.bits_per_coded_sample = coding.variant.1.into();
        context.thread_count = 1;
        // Errors are returned. This keeps them off standard error, and leaves the global log alone.
        context.log_level_offset = 2 * av::AV_LOG_TRACE;
        // Without it, cropping at the left is rounded down to keep rows aligned.
        context.flags |= av::AV_CODEC_FLAG_UNALIGNED as c_int;
        if coding.codec != Codec::H264 {
            // H.264 flags the frames that it conceals, and would fail on a seek into an open group.
            context.err_recognition = av::AV_EF_EXPLODE | av::AV_EF_CRCCHECK;
        } else if parser.may_reorder() {
            // Otherwise it guesses how far frames are reordered, and drops one if it is wrong.
            context.strict_std_compliance = av::FF_COMPLIANCE_STRICT;
        }
        if coding.codec == Codec::H264 {
            // Otherwise FFmpeg 5 drops the frames after an open keyframe if it is drained early.
            context.flags2 |= av::AV_CODEC_FLAG2_SHOW_ALL;
        }
        if is_marked {
            context.get_buffer2 = Some(marks::allocate);
        }
        if parser.framing().is_none() && !parser.prelude().is_empty() {
            let header = parser.prelude();
            let len = c_int::try_from(header.len()).map_err(|_| out_of_memory())?;
            // SAFETY: the copy fits the allocation, which is padded with zeros as libavcodec
            // requires, and which the context frees.
            unsafe {
                let copy = av::av_mallocz(header.len() + av::AV_INPUT_BUFFER_PADDING_SIZE as usize);
                let copy = NonNull::new(copy.cast::<u8>()).ok_or_else(out_of_memory)?.as_ptr();
                copy.copy_from_nonoverlapping(header.as_ptr(), header.len());
                (context.extradata, context.extradata_size) = (copy, len);
            }
        }
        Ok(())
    }

    fn send_bytes(&mut self, packet: usize, bytes: &[u8], is_key: bool) -> Result<()> {
        let len = c_int::try_from(bytes.len()).map_err(|_| out_of_memory())?;
        // SAFETY: `av_new_packet` allocates `len` bytes and their padding. The decoder takes its own
        // reference to them, and ours is released at once.
        unsafe {
            check(av::av_new_packet(self.packet, len))?;
            (*self.packet).data.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
            (*self.packet).pts = packet as i64;
            // Without the flag, the PNG decoder adds the picture to the one before.
            (*self.packet).flags = if is_key { av::AV_PKT_FLAG_KEY } else { 0 };
            let status = av::avcodec_send_packet(self.context.as_ptr(), self.packet);
            av::av_packet_unref(self.packet);
            check(status)
        }
    }
}

impl Backend for Libavcodec {
    fn restart(&mut self) -> Result<()> {
        if self.sent.take().is_some() {
            // SAFETY: the context is open.
            unsafe { av::avcodec_flush_buffers(self.context.as_ptr()) };
        }
        Ok(())
    }

    fn send(&mut self, packet: usize, bytes: &[u8], is_key: bool) -> Result<()> {
        let is_unbroken = self.sent.map(|(last, is_unbroken)| is_unbroken && last + 1 == packet);
        self.sent = Some((packet, is_unbroken.unwrap_or(true)));
        let Some(framing) = self.framing else { return self.send_bytes(packet, bytes, is_key) };
        let mut units = std::mem::take(&mut self.units);
        units.clear();
        if is_unbroken.is_none() {
            units.extend_from_slice(&self.prelude);
        }
        framing.units(bytes, Extent::Whole)?.iter().for_each(|unit| nal::append(&mut units, unit));
        marks::take_count(self.context());
        self.send_bytes(packet, &units, is_key)?;
        self.units = units;
        // A keyframe may list references from before it, and any picture those that were skipped.
        if is_unbroken == Some(true) && marks::made_up_a_reference(self.context()) {
            return Err(Error::damaged("a reference frame is missing"));
        }
        Ok(())
    }

    fn drain(&mut self) -> Result<()> {
        self.sent.get_or_insert((0, false));
        // SAFETY: the context is open, and a null packet asks it to drain.
        check(unsafe { av::avcodec_send_packet(self.context.as_ptr(), ptr::null()) })
    }

    fn receive(&mut self) -> Result<Option<Decoded>> {
        let mut frame = Frame::new()?;
        // SAFETY: the context is open and the frame is allocated.
        let status =
            unsafe { av::avcodec_receive_frame(self.context.as_ptr(), frame.as_mut_ptr()) };
        if status == av::AVERROR(av::EAGAIN) || status == av::AVERROR_EOF {
            return Ok(None);
        }
        check(status)?;
        let is_whole = !(frame.is_flagged() || self.is_marked && marks::remain(&frame));
        Ok(Some(Decoded { packet: frame.packet(), picture: Box::new(frame), is_whole }))
    }
}

impl Drop for Libavcodec {
    fn drop(&mut self) {
        // SAFETY: both are ours and are not used again. A null packet is allowed.
        unsafe {
            av::av_packet_free(&mut self.packet);
            av::avcodec_free_context(&mut self.context.as_ptr());
        }
    }
}

fn find_decoder(codec: &Codec) -> Result<*const av::AVCodec> {
    let name = CString::new(codec.name()).map_err(Error::unsupported)?;
    // SAFETY: the name ends with a zero, and descriptors are static.
    let decoder = unsafe {
        av::avcodec_descriptor_get_by_name(name.as_ptr())
            .as_ref()
            .map(|descriptor| av::avcodec_find_decoder(descriptor.id))
    };
    decoder.filter(|decoder| !decoder.is_null()).ok_or_else(|| {
        Error::unsupported(format!("the installed libavcodec cannot decode {}", codec.title()))
    })
}

fn out_of_memory() -> Error {
    Error::new(ErrorKind::LimitExceeded, "libavcodec is out of memory")
}

fn check(status: c_int) -> Result<()> {
    match status {
        0.. => Ok(()),
        _ if status == av::AVERROR(av::ENOMEM) => Err(out_of_memory()),
        _ if status == av::AVERROR_PATCHWELCOME || status == av::AVERROR(av::ENOSYS) => {
            Err(Error::unsupported("the video uses a feature that libavcodec lacks"))
        }
        _ => Err(Error::damaged("libavcodec finds the data invalid")),
    }
}
