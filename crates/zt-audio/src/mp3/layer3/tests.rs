//! Encoders leave much of the syntax unused, so random frames are compared with nanomp3's result.

use super::*;

struct Writer {
    bits: Vec<bool>,
    seed: u64,
    /// Each channel's last block type.
    block_types: [usize; 2],
    is_mixed: bool,
}

impl Writer {
    fn random(&mut self, below: usize) -> usize {
        self.seed = self.seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (self.seed >> 33) as usize % below
    }

    fn put(&mut self, len: usize, value: usize) {
        self.bits.extend((0..len).rev().map(|bit| value >> bit & 1 == 1));
    }

    fn put_random(&mut self, len: usize, below: usize) {
        let value = self.random(below);
        self.put(len, value);
    }

    /// A frame at the highest bit rate, with `mode` as the top half of its header's last byte.
    fn frame(&mut self, version: u8, rate: u8, mode: u8) -> (Header, Vec<u8>) {
        let head = [0xff, 0xe2 | version << 3 | self.random(2) as u8, 0xe0 | rate << 2, mode << 4];
        let header = Header::parse(&head).unwrap();
        let Header { is_mpeg1, is_intensity, channels, .. } = header;
        self.bits.clear();
        self.put(if header.has_crc { 16 } else { 0 }, 0);
        self.put(if is_mpeg1 { 16 - 2 * channels } else { 8 + channels }, 0);
        self.put_random(if is_mpeg1 { 4 * channels } else { 0 }, 256);
        let share = (header.len as usize - 38) * 8 / channels / (header.samples as usize / LINES);
        for _ in 0..header.samples as usize / LINES {
            for channel in 0..channels {
                // nanomp3 takes it for granted that each window fits the one before.
                let choices = if matches!(self.block_types[channel], 0 | 3) { 0 } else { 2 };
                let block_type = match (is_intensity, channel) {
                    (true, 1) => self.block_types[0],
                    _ => choices + self.random(2),
                };
                self.block_types[channel] = block_type;
                let holds_positions = is_intensity && channel == 1;
                self.put_random(12, if holds_positions { 400 } else { share.min(4096) });
                self.put_random(9, if holds_positions { 60 } else { 289 });
                let gain = 150 + self.random(16);
                self.put(8, gain);
                // nanomp3 takes the last codes for pre-emphasis even where they are for positions.
                self.put_random(
                    if is_mpeg1 { 4 } else { 9 },
                    if holds_positions { 500 } else { 512 },
                );
                if block_type == 0 {
                    self.put_random(23, 1 << 22);
                } else {
                    self.put(4, 8 | block_type << 1 | usize::from(self.is_mixed));
                    self.put_random(19, 1 << 19);
                }
                self.put_random(2 + usize::from(is_mpeg1), 8);
            }
        }
        let byte = |bits: &[bool]| bits.iter().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
        let mut frame: Vec<u8> = head.into_iter().chain(self.bits.chunks(8).map(byte)).collect();
        frame.resize_with(header.len as usize, || self.random(256) as u8);
        (header, frame)
    }
}

#[test]
fn random_frames_match_nanomp3_and_the_portable_code() {
    let mut writer = Writer { bits: Vec::new(), seed: 1, block_types: [0; 2], is_mixed: false };
    for (version, rate) in
        [0, 2, 3].into_iter().flat_map(|version| [0, 1, 2].map(|rate| (version, rate)))
    {
        for mode in [0b0000, 0b0101, 0b0110, 0b0111, 0b1100].repeat(12) {
            // nanomp3 has other bands for mixed blocks at 8 kHz, and does not keep their windows
            // apart in intensity stereo.
            writer.is_mixed = writer.random(2) == 1 && (version, rate) != (0, 2) && mode & 1 == 0;
            writer.block_types = [0; 2];
            let mut reference = nanomp3_core::Decoder::new();
            let (mut chosen, mut portable, mut peak) = (Decoder::new(), Decoder::new(), 0_f32);
            for _ in 0..3 {
                let (header, frame) = writer.frame(version, rate, mode);
                let mut expected = [0_f32; nanomp3_core::MAX_SAMPLES_PER_FRAME];
                reference.decode(&frame, &mut expected).1.unwrap();
                let mut ours = vec![0.0; header.samples as usize * header.channels];
                let mut plain = ours.clone();
                chosen.decode(&header, &frame, &mut ours).unwrap();
                portable.decode_frame(&header, &frame, &mut plain).unwrap();
                assert!(ours == plain);
                peak = expected.iter().fold(peak, |peak, value| peak.max(value.abs()));
                let worst =
                    ours.iter().zip(expected).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max);
                assert!(worst <= peak * 2e-5, "{} Hz, mode {mode}: {worst} of {peak}", header.rate);
            }
        }
    }
}
