//! Splits the containers that zt does not parse itself into packets.

use std::collections::VecDeque;
use std::ffi::CStr;
use std::rc::Rc;
use std::{fmt, ptr};

use zt_core::{Context, Result, Source};

use crate::ffi::{self, Handle, Shim, Status};
use crate::input::Input;
use crate::library::{lacking, shim};
use crate::{Frame, Kind, Packet, Stream, VideoDecoder, VideoOptions};

/// How far opening looks for a video's first frame: as far as libavformat looks for streams.
const MAX_PROBED_BYTES: usize = 5_000_000;
const MAX_PROBED_PACKETS: usize = 2500;

/// A container. None of them can refer to another file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Container {
    /// An MPEG transport stream.
    MpegTs,
    /// An MPEG program or system stream.
    MpegPs,
    /// Flash Video.
    Flv,
    /// ASF, which holds WMV and WMA.
    Asf,
    /// Ogg.
    Ogg,
    /// Bare AC-3 frames.
    Ac3,
    /// Bare E-AC-3 frames.
    Eac3,
    /// The AMR storage format, narrow or wide band.
    Amr,
}

impl Container {
    /// What libavformat calls it, and what a message does.
    fn names(self) -> (&'static CStr, &'static str) {
        match self {
            Self::MpegTs => (c"mpegts", "MPEG-TS"),
            Self::MpegPs => (c"mpeg", "MPEG-PS"),
            Self::Flv => (c"flv", "FLV"),
            Self::Asf => (c"asf", "ASF"),
            Self::Ogg => (c"ogg", "Ogg"),
            Self::Ac3 => (c"ac3", "AC-3"),
            Self::Eac3 => (c"eac3", "E-AC-3"),
            Self::Amr => (c"amr", "AMR"),
        }
    }
}

/// Checks that this build can read `container`.
///
/// # Errors
/// If it cannot, with the way out.
pub fn check_demuxer(container: Container) -> Result<()> {
    find_demuxer(container).map(drop)
}

fn find_demuxer(container: Container) -> Result<&'static Shim> {
    let (name, title) = container.names();
    let shim = shim(title)?;
    // SAFETY: the name ends with a zero.
    match unsafe { (shim.zt_has_demuxer)(name.as_ptr()) } {
        0 => Err(lacking(format_args!("{title}, which needs libavformat"))),
        _ => Ok(shim),
    }
}

/// Reads a container's packets in the order of the file.
pub struct Demuxer {
    shim: &'static Shim,
    handle: Handle,
    /// C holds its address, so it may neither move nor be claimed as unique, as a box would.
    input: Rc<Input>,
    subject: String,
    streams: Vec<Stream>,
    /// What opening read ahead.
    queue: VecDeque<Result<Packet>>,
    kept: Option<Vec<usize>>,
}

// SAFETY: libavformat lets a context move between threads if one uses it at a time, and `input`
// is never cloned.
unsafe impl Send for Demuxer {}

impl Demuxer {
    /// Opens `source`, and reads up to 5 MB of it to learn what its streams are.
    ///
    /// # Errors
    /// If this build lacks the demuxer, the file is not such a container, or a read fails.
    pub fn open(source: &Source, container: Container, context: &Context) -> Result<Self> {
        let (name, title) = container.names();
        let mut this = Self {
            shim: find_demuxer(container)?,
            handle: ptr::null_mut(),
            input: Rc::new(Input::new(source, context)),
            subject: format!("the {title} file"),
            streams: Vec::new(),
            queue: VecDeque::new(),
            kept: None,
        };
        let (open, callbacks) = (this.shim.zt_demuxer_open, this.input.callbacks());
        // SAFETY: the name ends with a zero, and the input lives until the handle is closed.
        let status = unsafe { open(name.as_ptr(), &callbacks, &mut this.handle) };
        this.check(status)?;
        this.list_new_streams()?;
        for index in 0..this.streams.len() {
            if this.streams[index].kind == Kind::Video {
                this.probe_video(index)?;
            }
        }
        Ok(this)
    }

    /// The streams so far. In MPEG and FLV files, a read may find more.
    pub fn streams(&self) -> &[Stream] {
        &self.streams
    }

    /// Skips from now on the packets of all streams but these.
    pub fn keep_only(&mut self, streams: &[usize]) {
        for index in 0..self.streams.len() {
            let keep = streams.contains(&index).into();
            // SAFETY: the demuxer is open.
            unsafe { (self.shim.zt_demuxer_keep)(self.handle, index as u32, keep) };
        }
        self.kept = Some(streams.to_vec());
    }

    /// The next packet, or none at the end of the file.
    ///
    /// # Errors
    /// If the container is damaged, a read fails or is interrupted, or a limit is passed.
    pub fn read(&mut self) -> Result<Option<Packet>> {
        while let Some(packet) = self.queue.pop_front().or_else(|| self.read_on().transpose()) {
            let packet = packet?;
            if self.kept.as_ref().is_none_or(|kept| kept.contains(&packet.stream)) {
                return Ok(Some(packet));
            }
        }
        Ok(None)
    }

    /// Goes on from a packet's [`position`](Packet::position). The first packets from there may be
    /// parts of earlier frames. ASF and Ogg cannot be resumed in this way.
    ///
    /// # Errors
    /// If the container does not allow it, or a read fails.
    pub fn seek_to_byte(&mut self, position: u64) -> Result<()> {
        self.queue.clear();
        let position = position.try_into().unwrap_or(i64::MAX);
        // SAFETY: the demuxer is open.
        self.check(unsafe { (self.shim.zt_demuxer_seek)(self.handle, position) }).map(drop)
    }

    fn check(&self, status: Status) -> Result<bool> {
        self.input.check()?;
        status.check(&self.subject)
    }

    fn read_on(&mut self) -> Result<Option<Packet>> {
        self.input.context.check_interrupt()?;
        let mut raw = ffi::Packet::default();
        // SAFETY: the demuxer is open.
        if !self.check(unsafe { (self.shim.zt_demuxer_read)(self.handle, &mut raw) })? {
            return Ok(None);
        }
        // SAFETY: the shim has just filled it.
        let packet = unsafe { Packet::from_shim(&raw) };
        self.list_new_streams()?;
        Ok(Some(packet))
    }

    fn list_new_streams(&mut self) -> Result<()> {
        let (describe, mut raw) = (self.shim.zt_demuxer_stream, ffi::Stream::default());
        // SAFETY: the demuxer is open, and `raw` is read as soon as it is filled.
        unsafe {
            while self.check(describe(self.handle, self.streams.len() as u32, &mut raw))? {
                self.streams.push(Stream::from_shim(&raw));
                self.input.context.limits().check_entries(self.streams.len() as u64)?;
            }
        }
        Ok(())
    }

    /// Learns a video's size and colours from its first frame, which libavformat is not allowed
    /// to decode because it would set no limit.
    fn probe_video(&mut self, index: usize) -> Result<()> {
        let Some(frame) = self.first_frame(index)? else { return Ok(()) };
        let stream = &mut self.streams[index];
        stream.parameters.width = frame.width() as u32;
        stream.parameters.height = frame.height() as u32;
        stream.color = frame.color();
        stream.depth = frame.format().ok().map(|format| format.depth);
        Ok(())
    }

    /// A failure to decode is left for whoever reads the stream to find.
    fn first_frame(&mut self, index: usize) -> Result<Option<Frame>> {
        let mut options = VideoOptions { may_reorder: false, ..VideoOptions::default() };
        while options.max_pixels > 0
            && self.input.context.check_decoded_bytes(options.max_pixels).is_err()
        {
            options.max_pixels /= 2;
        }
        let Ok(mut decoder) = VideoDecoder::new(&self.streams[index].parameters, options) else {
            return Ok(None);
        };
        let mut bytes = 0;
        for at in 0..MAX_PROBED_PACKETS {
            self.input.context.check_interrupt()?;
            if at == self.queue.len() {
                let next = self.read_on().transpose();
                self.queue.extend(next);
            }
            let Some(Ok(packet)) = self.queue.get(at).filter(|_| bytes < MAX_PROBED_BYTES) else {
                break;
            };
            bytes += packet.bytes.len();
            if packet.stream == index
                && decoder.send(&packet.bytes, at as i64, packet.is_key).is_ok()
                && let Ok(Some(frame)) = decoder.receive()
            {
                return Ok(Some(frame));
            }
        }
        Ok(decoder.drain().and_then(|()| decoder.receive()).unwrap_or(None))
    }
}

impl Drop for Demuxer {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, or null, and is not used again.
        unsafe { (self.shim.zt_demuxer_close)(self.handle) };
    }
}

impl fmt::Debug for Demuxer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Demuxer").field("streams", &self.streams).finish_non_exhaustive()
    }
}
