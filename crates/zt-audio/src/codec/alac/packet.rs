//! The elements of a packet, each with one or two channels.

use zt_core::{Error, Result};

use super::channel::{Channel, Tuning, signed};
use crate::codec::element::{self, DATA, FILL, LOW_FREQUENCY, PAIR, SINGLE};
use crate::coder::PacketDecoder;
use crate::entropy::{PADDING, Reader};

/// For each number of channels, the place in WAV order of each as it is stored.
const PLACES: [&[usize]; 8] = [
    &[0],
    &[0, 1],
    &[2, 0, 1],
    &[2, 0, 1, 3],
    &[2, 0, 1, 3, 4],
    &[2, 0, 1, 4, 5, 3],
    &[2, 0, 1, 4, 5, 6, 3],
    &[2, 6, 7, 0, 1, 4, 5, 3],
];

#[derive(Clone, Copy)]
pub(super) struct Config {
    pub(super) frame_size: u32,
    pub(super) bits: u32,
    pub(super) channels: usize,
    pub(super) tuning: Tuning,
}

pub(super) struct Decoder {
    config: Config,
    padded: Vec<u8>,
    planes: [Vec<i32>; 2],
}

impl Decoder {
    pub(super) fn new(config: Config) -> Self {
        Self { config, padded: Vec::new(), planes: Default::default() }
    }

    fn read_packet(&mut self, block: &mut Vec<f32>) -> Option<()> {
        let Config { bits, channels, .. } = self.config;
        let mut reader = Reader::at(&self.padded, 0);
        let mut places = PLACES[channels - 1];
        while !places.is_empty() {
            let count = match reader.take(3) as u32 {
                SINGLE | LOW_FREQUENCY => 1,
                PAIR => 2,
                kind @ (DATA | FILL) if !reader.has_overrun() => {
                    reader = Reader::at(&self.padded, element::end_of(kind, reader));
                    continue;
                }
                _ => return None,
            };
            let planes = &mut self.planes[..count];
            read_element(&mut reader, &self.config, planes)?;
            if places.len() == channels {
                block.resize(planes[0].len() * channels, 0.0);
            }
            if reader.has_overrun() || block.len() != planes[0].len() * channels {
                return None;
            }
            for (plane, &place) in planes.iter().zip(places.split_off(..count)?) {
                for (row, &sample) in block.chunks_exact_mut(channels).zip(plane) {
                    row[place] = (sample << (32 - bits)) as f32 / -(i32::MIN as f32);
                }
            }
        }
        Some(())
    }
}

impl PacketDecoder for Decoder {
    fn decode(&mut self, packet: &[u8], block: &mut Vec<f32>) -> Result<()> {
        self.padded.clear();
        self.padded.extend_from_slice(packet);
        self.padded.extend([0; PADDING]);
        self.read_packet(block).ok_or_else(|| Error::damaged("an ALAC packet is garbled"))
    }
}

fn read_element(reader: &mut Reader<'_>, config: &Config, planes: &mut [Vec<i32>]) -> Option<()> {
    let (_tag, unused, states_len) = (reader.take(4), reader.take(12), reader.take(1) == 1);
    let (low_bits, is_plain) = (8 * reader.take(2) as u32, reader.take(1) == 1);
    let len = if states_len { reader.take(32) } else { config.frame_size as usize };
    if unused != 0 || low_bits >= config.bits.min(24) || len > config.frame_size as usize {
        return None;
    }
    for plane in &mut *planes {
        plane.resize(len, 0);
    }
    if is_plain {
        for at in 0..len {
            for plane in &mut *planes {
                plane[at] = signed(reader.take(config.bits) as i32, config.bits);
            }
        }
        return Some(());
    }
    // The difference of a pair needs one more bit.
    let bits = config.bits - low_bits + planes.len() as u32 - 1;
    let (mix_shift, mix_weight) = (reader.take(8), i32::from(reader.take(8) as i8));
    if bits > 32 || (mix_weight != 0 && mix_shift >= 32) {
        return None;
    }
    let channels: Option<Vec<_>> =
        planes.iter().map(|_| Channel::read(reader, config.tuning)).collect();
    // The lowest bits are stored plainly, before the codes of the others.
    let mut low_reader = *reader;
    for _ in 0..if low_bits > 0 { len } else { 0 } {
        reader.take(low_bits * planes.len() as u32);
    }
    for (channel, plane) in channels?.iter().zip(&mut *planes) {
        channel.decode(reader, bits, plane);
    }
    if let [mixed, differences] = planes
        && mix_weight != 0
    {
        for (mixed, difference) in mixed.iter_mut().zip(differences) {
            let right = mixed.wrapping_sub(difference.wrapping_mul(mix_weight) >> mix_shift);
            (*mixed, *difference) = (right.wrapping_add(*difference), right);
        }
    }
    if low_bits > 0 {
        for at in 0..len {
            for plane in &mut *planes {
                plane[at] = plane[at] << low_bits | low_reader.take(low_bits) as i32;
            }
        }
    }
    Some(())
}
