use super::*;

/// The raw packets of a fixture in ADTS, which is stereo.
fn packets() -> Vec<Vec<u8>> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/fixtures/audio/aac.aac");
    let (file, mut packets) = (std::fs::read(path).unwrap(), Vec::new());
    let mut rest = &file[..];
    while let [_, _, _, a, b, c, ..] = *rest {
        let (frame, later) =
            rest.split_at((u32::from_be_bytes([0, a, b, c]) >> 5 & 0x1fff) as usize);
        packets.push(frame[7..].to_vec());
        rest = later;
    }
    packets
}

#[test]
fn the_portable_code_gives_the_same_bits_even_for_garbled_packets() {
    let (mut chosen, mut portable) = (Decoder::new(22_050, true), Decoder::new(22_050, true));
    let (mut ours, mut plain, mut decoded) = (Vec::new(), Vec::new(), 0);
    for mut packet in packets() {
        for bit in (0..8 * packet.len()).step_by(7) {
            packet[bit / 8] ^= 1 << (bit % 8);
            let outcome = chosen.decode(&packet, &mut ours);
            assert_eq!(outcome, portable.decode_packet(&packet, &mut plain));
            assert!(ours.iter().zip(&plain).all(|(a, b)| a.to_bits() == b.to_bits()));
            decoded += usize::from(outcome.is_ok());
            packet[bit / 8] ^= 1 << (bit % 8);
        }
    }
    assert!(decoded > 100);
}

/// A mono packet whose one band has `lines` in book 3, after the bits of `pulses`.
fn decode_band(pulses: &str, lines: &str) -> Vec<f32> {
    let fields = format!("000 0000 10110100 0 00 0 000001 0 0011 00001 0 {pulses} 0 0 {lines} 111");
    let mut bits: Vec<u8> = fields.bytes().filter(|&bit| bit != b' ').map(|bit| bit & 1).collect();
    bits.resize(bits.len().next_multiple_of(8), 0);
    let packet: Vec<u8> =
        bits.chunks(8).map(|bits| bits.iter().fold(0, |byte, bit| byte << 1 | bit)).collect();
    let mut block = Vec::new();
    Decoder::new(44_100, false).decode(&packet, &mut block).unwrap();
    block
}

#[test]
fn a_pulse_adds_to_the_quantised_value() {
    // Table 4.A.4 codes the lines 1, 0, 0, 0 as 1000, and a sign follows.
    for sign in ["0", "1"] {
        let lines = format!("1000 {sign}");
        let (one, eight) =
            (decode_band("0", &lines), decode_band("1 00 000000 00000 0111", &lines));
        assert!(one.iter().any(|sample| sample.abs() > 0.01));
        // Eight to the power of 4/3.
        assert!(one.iter().zip(eight).all(|(one, eight)| one * 16.0 == eight));
    }
}
