use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{iter, panic};

use zt_avcodec::{Container, Demuxer, Kind, Packet, check_demuxer};
use zt_core::{Context, Error, ErrorKind, Limits, ReadAt, Result, Source};

const PACKETS: u32 = 400;

/// The system's FFmpeg may come without libavformat.
fn is_absent() -> bool {
    !cfg!(feature = "bundled") && check_demuxer(Container::Flv).is_err()
}

/// An FLV file of 16-bit mono PCM at 44.1 kHz, in tags of 10 ms that are filled with their number.
fn flv() -> Vec<u8> {
    let mut file = b"FLV\x01\x04\0\0\0\x09\0\0\0\0".to_vec();
    for number in 0..PACKETS {
        let body = [&[0x3e][..], &[number as u8; 882]].concat();
        let len = body.len() as u32;
        file.extend(
            [&[8], &len.to_be_bytes()[1..], &(10 * number).to_be_bytes()[1..], &[0; 4]].concat(),
        );
        file.extend([&body[..], &(len + 11).to_be_bytes()].concat());
    }
    file
}

fn read_all(source: &Source, container: Container, context: &Context) -> Result<Vec<Packet>> {
    let mut demuxer = Demuxer::open(source, container, context)?;
    iter::from_fn(|| demuxer.read().transpose()).collect()
}

/// Fails in its second half.
struct Failing(Vec<u8>, fn() -> Error);

impl ReadAt for Failing {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        if offset > self.size() / 2 {
            return Err(self.1());
        }
        buffer.copy_from_slice(&self.0[offset as usize..][..buffer.len()]);
        Ok(())
    }
}

#[test]
fn packets_come_in_order_and_can_be_resumed_at() {
    if is_absent() {
        return;
    }
    let source = Source::from_bytes(flv());
    let packets = read_all(&source, Container::Flv, &Context::new()).unwrap();
    assert_eq!(packets.len(), PACKETS as usize);
    for (number, packet) in (0..).zip(&packets) {
        assert_eq!((packet.pts, &packet.bytes[..]), (Some(10 * number), &[number as u8; 882][..]));
    }
    let mut demuxer = Demuxer::open(&source, Container::Flv, &Context::new()).unwrap();
    let [stream] = demuxer.streams() else { panic!("{demuxer:?}") };
    assert_eq!((stream.kind, stream.time_base), (Kind::Audio, (1, 1000)));
    assert_eq!((&*stream.parameters.codec, stream.parameters.rate), ("pcm_s16le", 44100));
    demuxer.seek_to_byte(packets[300].position.unwrap()).unwrap();
    assert_eq!(demuxer.read().unwrap().unwrap().bytes, packets[300].bytes);
    demuxer.keep_only(&[]);
    assert_eq!(demuxer.read().unwrap(), None);
}

#[test]
fn a_failed_read_is_not_taken_for_the_end() {
    if is_absent() {
        return;
    }
    let source = Source::from_reader(Failing(flv(), || Error::invalid("the disk is gone")));
    let error = read_all(&source, Container::Flv, &Context::new()).unwrap_err();
    assert_eq!(error.message(), "the disk is gone");
}

#[test]
fn a_panic_in_a_read_reaches_the_caller() {
    if is_absent() {
        return;
    }
    let payload = panic::catch_unwind(|| {
        let source = Source::from_reader(Failing(flv(), || panic!("a bug")));
        read_all(&source, Container::Flv, &Context::new())
    });
    assert_eq!(payload.unwrap_err().downcast_ref(), Some(&"a bug"));
}

#[test]
fn interrupts_and_limits_hold() {
    if is_absent() {
        return;
    }
    let (source, stop) = (Source::from_bytes(flv()), Arc::new(AtomicBool::new(false)));
    let flag = Arc::clone(&stop);
    let context = Context::new().with_interrupt(move || flag.load(Ordering::Relaxed));
    let mut demuxer = Demuxer::open(&source, Container::Flv, &context).unwrap();
    stop.store(true, Ordering::Relaxed);
    assert_eq!(demuxer.read().unwrap_err().kind(), ErrorKind::Interrupted);
    assert_eq!(
        read_all(&source, Container::Flv, &context).unwrap_err().kind(),
        ErrorKind::Interrupted
    );

    let context = Context::new().with_limits(Limits::new().max_entries(0));
    assert_eq!(
        read_all(&source, Container::Flv, &context).unwrap_err().kind(),
        ErrorKind::LimitExceeded
    );
}

#[test]
fn a_playlist_is_never_followed() {
    if is_absent() {
        return;
    }
    let target = format!("{}/listed.flv", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&target, flv()).unwrap();
    let playlists = [
        format!("ffconcat version 1.0\nfile '{target}'\n"),
        format!("#EXTM3U\n#EXT-X-TARGETDURATION:4\n#EXTINF:4,\n{target}\n#EXT-X-ENDLIST\n"),
    ];
    for playlist in playlists {
        let source = Source::from_bytes(playlist.into_bytes());
        for container in
            [Container::MpegTs, Container::MpegPs, Container::Flv, Container::Asf, Container::Ogg]
        {
            let packets = read_all(&source, container, &Context::new()).unwrap_or_default();
            assert!(packets.is_empty(), "{container:?}");
        }
    }
}
