//! Lists one stream's packets by demuxing the whole file.

use zt_audio::track::{Packets, Time};
use zt_avcodec::{Container, Demuxer, Kind, Packet as Demuxed};
use zt_core::{Context, Error, ErrorKind, Result, Source};

use super::spool::{STRETCH_LEN, Spool};
use super::{breaks, framing};
use crate::index::missing_times;
use crate::listing::{Ending, Gap, Listing, Packet, check_packet_count};

/// One stream of a file.
pub(super) struct Scanner {
    pub(super) source: Source,
    pub(super) container: Container,
    pub(super) stream: usize,
}

impl Scanner {
    /// Calls `visit` on each whole packet that is not empty.
    fn each(
        &self,
        context: &Context,
        mut visit: impl FnMut(Demuxed) -> Result<()>,
    ) -> Result<Ending> {
        let mut ending = framing::ending(&self.source, self.container, context)?;
        let mut demuxer = Demuxer::open(&self.source, self.container, context)?;
        let listed = demuxer.streams().len();
        let stream = demuxer
            .streams()
            .get(self.stream)
            .ok_or_else(|| Error::damaged("a stream is missing"))?;
        let config = stream.parameters.extradata.clone();
        demuxer.keep_only(&[self.stream]);
        let mut last: Option<Demuxed> = None;
        loop {
            context.check_interrupt()?;
            let packet = match demuxer.read() {
                Ok(Some(packet)) if packet.stream == self.stream && !packet.bytes.is_empty() => {
                    packet
                }
                Ok(Some(_)) => continue,
                Ok(None) => break,
                Err(error) if error.kind() == ErrorKind::Damaged => {
                    ending = if let Ending::Whole = ending { Ending::Cut(error) } else { ending };
                    break;
                }
                Err(error) => return Err(error),
            };
            if packet.new_extradata.as_ref().is_some_and(|new| *new != config) {
                return Err(Error::unsupported(
                    "the stream changes its codec's header; re-encode it",
                ));
            }
            last.replace(packet).map(&mut visit).transpose()?;
        }
        if demuxer.streams()[listed..].iter().any(|stream| stream.kind != Kind::Other) {
            context.remark("a stream that starts late in the file is not listed");
        }
        // In the others, libavformat gives what there is of a last packet and does not always say so.
        let shows_cuts = matches!(self.container, Container::Flv | Container::Ogg);
        match (last, &ending) {
            (Some(last), Ending::Whole) if last.is_damaged => {
                ending = Ending::Stopped(Error::damaged("the stream stops short"));
            }
            (Some(last), Ending::Whole) => visit(last)?,
            (Some(last), _) if !last.is_damaged && shows_cuts => visit(last)?,
            _ => {}
        }
        Ok(ending)
    }

    pub(super) fn video(&self, context: &Context) -> Result<Listing> {
        let mut spool = Spool::new(&self.source, self.container, STRETCH_LEN, context);
        let (mut packets, mut shown_at, mut positions) = (Vec::new(), Vec::new(), Vec::new());
        let mut clock = 0_i64;
        let ending = self.each(context, |packet| {
            check_packet_count(2 * packets.len(), context)?;
            let len = u32::try_from(packet.bytes.len())
                .map_err(|_| Error::unsupported("a frame is over 4 GiB"))?;
            let decoded_at = packet.dts.or(packet.pts).unwrap_or(clock);
            clock = decoded_at.saturating_add(packet.duration);
            packets.push(Packet::new(spool.push(&packet), len, decoded_at, packet.is_key));
            shown_at.push(packet.pts);
            positions.push(packet.position.or(positions.last().copied()).unwrap_or(0));
            Ok(())
        })?;
        // A program stream times only some frames. Then the times of decoding serve, moved to start
        // with the first frame, and the codec's headers give the order, as in AVI.
        let is_timed = shown_at.iter().all(Option::is_some);
        let first = shown_at.first().copied().flatten().zip(packets.first());
        let delay = first.map_or(0, |(time, packet)| time.saturating_sub(packet.time));
        for (packet, time) in packets.iter_mut().zip(shown_at) {
            packet.time = time.filter(|_| is_timed).unwrap_or(packet.time.saturating_add(delay));
        }
        let mut gaps: Vec<Gap> = Vec::new();
        for found in breaks::find(&self.source, self.container, true, context)? {
            let position = positions.partition_point(|&position| position < found.offset);
            if !found.is_certain && missing_times(&packets, position, context)?.is_empty() {
                context.remark("the stream's packets are not all in sequence");
                continue;
            }
            // Where frames state no length, the one that the break falls in has run on past it.
            if matches!(self.container, Container::MpegTs | Container::MpegPs) && found.is_certain {
                packets[position.saturating_sub(1)..position]
                    .iter_mut()
                    .for_each(|p| p.is_lost = true);
            }
            if gaps.last().is_none_or(|last| last.position < position) {
                gaps.push(Gap { position, error: lost(found.offset) });
            }
        }
        let may_end_inside_packet = framing::may_end_inside_frame(&self.source, self.container)?;
        let source = Some(Source::from_reader(spool));
        Ok(Listing { packets, source, gaps, ending, may_end_inside_packet })
    }

    pub(super) fn audio(&self, tick: Time, context: &Context) -> Result<Packets> {
        let mut packets = Packets::timed(tick);
        let mut breaks = breaks::find(&self.source, self.container, false, context)?;
        breaks.retain(|found| found.is_certain);
        let stop = breaks.first().map(|first| first.offset).filter(|_| !context.salvages());
        for found in breaks.iter().filter(|_| context.salvages()) {
            context.salvage(lost(found.offset), "any sound that was there is silence")?;
        }
        let mut is_stopped = false;
        let ending = self.each(context, |packet| {
            is_stopped |= stop.is_some_and(|stop| packet.position >= Some(stop));
            if is_stopped { Ok(()) } else { packets.push_bytes(&packet.bytes, packet.pts, context) }
        })?;
        stop.map_or(ending, |stop| Ending::Cut(lost(stop))).end_sound(&mut packets, context)?;
        Ok(packets)
    }
}

fn lost(offset: u64) -> Error {
    Error::damaged(format!("data is missing near byte {offset}"))
}
