//! Audio that lies in one stretch of a file, with no table of packets.

use std::sync::Arc;

use zt_core::codec::Layout;
use zt_core::{ByteOrder, Context, DType, Entry, Error, Result, Source};

use crate::codec::pcm::PcmStream;
use crate::entry::{AXES, Audio};
use crate::plan::Plan;
use crate::sampling::Sampling;
use crate::stream::{Cut, Opened, warn_of_cut_frame};
use crate::track::{Codec, Packets, Pcm, Time, Track};

/// Enough for the first few frames of any codec.
const HEAD_LEN: u64 = 32 << 10;

/// About how many bytes go to a decoder at a time, for codecs with neither blocks nor frames.
const PACKET_LEN: u32 = 4 << 10;

/// The bytes that hold the samples.
pub(crate) struct Data {
    pub(crate) bytes: Source,
    /// How many a header says there are, which is more if the file is cut short.
    pub(crate) declared: Option<u64>,
}

impl Data {
    /// The bytes of `source` from `offset`: `declared` of them, or all the rest.
    pub(crate) fn at(source: &Source, offset: u64, declared: Option<u64>) -> Result<Self> {
        let left = source.size().checked_sub(offset);
        let left = left.ok_or_else(|| Error::damaged("cut short before the samples"))?;
        let bytes = source.slice(offset, declared.map_or(left, |declared| declared.min(left)))?;
        Ok(Self { bytes, declared })
    }

    /// The entry `audio`. `samples` is a stated length, which may leave out the last block's end.
    pub(crate) fn into_entry(
        self,
        track: Track,
        samples: Option<u64>,
        sampling: Sampling,
        context: &Context,
    ) -> Result<Entry> {
        let codec = track.setup.codec;
        if let Codec::Pcm(pcm, order) = codec {
            return self.into_pcm_entry(&track, pcm, order, sampling, context);
        }
        let Self { bytes, declared } = self;
        let duration = samples.map(|samples| Time::new(samples, track.setup.rate.into()));
        let packet_len = PACKET_LEN.next_multiple_of(track.setup.block_len.clamp(1, 1 << 20));
        let track = track.first_packet(&bytes.bytes(0, bytes.size().min(HEAD_LEN))?);
        let size = bytes.size();
        let audio = track.into_audio(&bytes, sampling, move |context| {
            context.limits().check_header_bytes(size / u64::from(packet_len) * 4)?;
            let mut packets = Packets::new();
            for offset in (0..size).step_by(packet_len as usize) {
                packets.push(offset, (size - offset).min(packet_len.into()) as u32);
            }
            packets.add_missing(declared.map_or(0, |declared| declared - size));
            (packets.duration, packets.is_open_ended) = (duration, declared.is_none());
            Ok(packets)
        })?;
        // Blocks of one size are counted without reading them.
        let has_blocks = matches!(codec, Codec::Other(_)) && audio.spec().frame_size.is_some();
        let audio = if has_blocks { audio.opened(context)? } else { audio };
        audio.into_entry("audio", sampling)
    }

    fn into_pcm_entry(
        self,
        track: &Track,
        pcm: Pcm,
        order: ByteOrder,
        sampling: Sampling,
        context: &Context,
    ) -> Result<Entry> {
        let spec = pcm.spec(track.setup.rate, track.setup.channels)?;
        let (size, channels) = (self.bytes.size(), spec.channels);
        let stream = PcmStream { data: self.bytes, pcm, order, channels };
        let (row_len, present) = (stream.row_len(), size / stream.row_len());
        let cut = self.declared.and_then(|declared| Cut::short(declared / row_len, present));
        match (&cut, self.declared) {
            (Some(cut), _) if present == 0 => return Err(cut.error.clone()),
            // One byte may be the padding of a chunk.
            (_, None) if size % row_len > 1 => warn_of_cut_frame(present, context)?,
            _ => {}
        }
        let plan = Plan::new(&spec, sampling)?;
        if pcm == Pcm::F32 && cut.is_none() && plan.keeps_values(&spec) {
            let window = plan.window(present);
            let layout = Layout::new(stream.data).offset(window.start * row_len).byte_order(order);
            let shape = [(window.end - window.start) as usize, channels];
            let entry = Entry::raw("audio", DType::F32, &shape, layout)?;
            return Ok(entry
                .with_attributes(plan.attributes(&spec, Some(present)))
                .with_axes(AXES));
        }
        let opened = Opened { stream: Arc::new(stream), cut };
        Audio::ready(spec, opened, context).into_entry("audio", sampling)
    }
}
