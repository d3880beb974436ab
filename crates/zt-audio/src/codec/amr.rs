//! AMR and AMR-WB, in the storage format of RFC 4867, section 5.3.

use zt_core::Result;

use super::libavcodec::Libavcodec;
use super::setup::Setup;
use crate::coder::{Coder, PacketDecoder, Packing};
use crate::frames::{Frame, Framing};
use crate::stream::Spec;

/// The bytes of each type of frame, with its header: the speech modes, then a silence descriptor.
const NARROW_LENS: &[u8] = &[13, 14, 16, 18, 20, 21, 27, 32, 6];
const WIDE_LENS: &[u8] = &[18, 24, 33, 37, 41, 47, 51, 59, 61, 6];

/// Frames of this many bytes or fewer hold no speech.
const MAX_PAUSE_LEN: usize = 6;

const FRAMES_PER_SECOND: u32 = 50;

const NARROW: Framing = Framing {
    name: "AMR",
    parse: |bytes| parse(bytes, NARROW_LENS, 8000),
    sync: None,
    header_len: 1,
    max_len: 61,
    mixes: false,
    upsampling: 1,
};
const WIDE: Framing = Framing { parse: |bytes| parse(bytes, WIDE_LENS, 16_000), ..NARROW };

fn parse(bytes: &[u8], lens: &[u8], rate: u32) -> Option<Frame> {
    // The first bit and the last two are padding.
    let len = match bytes.first().filter(|&header| header & 0x83 == 0)? >> 3 {
        14 | 15 => 1,
        kind => *lens.get(usize::from(kind))?,
    };
    let samples = (rate / FRAMES_PER_SECOND).into();
    Some(Frame { len: len.into(), samples, rate, channels: 1, variant: 0 })
}

pub(super) struct Amr(Libavcodec);

impl Amr {
    pub(super) fn new(name: &'static str, setup: &Setup) -> Result<Self> {
        let (framing, rate) = if name == "amr_nb" { (NARROW, 8000) } else { (WIDE, 16_000) };
        // 3GP's sample entries say stereo whatever they hold.
        let setup = Setup::new(setup.codec, rate, 1);
        Libavcodec::new(name, &setup, Packing::Frames(framing)).map(Self)
    }
}

impl Coder for Amr {
    fn spec(&self) -> &Spec {
        self.0.spec()
    }

    fn packing(&self) -> Packing {
        self.0.packing()
    }

    fn packet_len(&self, _packet: &[u8], _carried: &mut u64) -> Result<u64> {
        Ok((self.spec().rate / FRAMES_PER_SECOND).into())
    }

    fn decoder(&self) -> Result<Box<dyn PacketDecoder>> {
        let frame_size = (self.spec().rate / FRAMES_PER_SECOND) as usize;
        Ok(Box::new(WithPauses { speech: self.0.decoder()?, frame_size }))
    }

    fn period(&self) -> Option<u64> {
        self.0.period()
    }
}

/// libavcodec makes no comfort noise and fails on the frames of a pause, so those are silence.
struct WithPauses {
    speech: Box<dyn PacketDecoder>,
    frame_size: usize,
}

impl PacketDecoder for WithPauses {
    fn decode(&mut self, packet: &[u8], block: &mut Vec<f32>) -> Result<()> {
        if packet.len() > MAX_PAUSE_LEN {
            return self.speech.decode(packet, block);
        }
        block.clear();
        block.resize(self.frame_size, 0.0);
        Ok(())
    }
}
