use zt_avcodec::{AacEncoder, AudioDecoder, Parameters, Samples};
use zt_core::ErrorKind;

fn decode(decoder: &mut AudioDecoder, packets: &[Vec<u8>]) -> Vec<f32> {
    let mut samples = Vec::new();
    for packet in packets {
        decoder.send(packet).unwrap();
        while let Some(sound) = decoder.receive().unwrap() {
            samples.extend(sound.samples.into_f32());
        }
    }
    samples
}

#[test]
fn six_channels_come_back_in_their_order_after_the_delay() {
    // The fourth speaker takes only low frequencies.
    let tone = |at: usize| {
        let hertz = [300.0, 450.0, 600.0, 60.0, 750.0, 900.0][at % 6];
        0.5 * ((at / 6) as f32 * hertz * std::f32::consts::TAU / 48000.0).sin()
    };
    let samples: Vec<f32> = (0..6 * 9000).map(tone).collect();
    let mut encoder = AacEncoder::new(48000, 6, 576_000).unwrap();
    let mut packets: Vec<_> =
        samples.chunks(1001).flat_map(|piece| encoder.encode(piece).unwrap()).collect();
    packets.extend(encoder.finish().unwrap());
    // AAC-LC, 48 kHz, channel configuration 6 (ISO 14496-3, section 1.6.2.1).
    assert_eq!(encoder.config()[..2], [0x11, 0xb0]);

    let parameters = Parameters { extradata: encoder.config().to_vec(), ..Parameters::new("aac") };
    let mut decoder = AudioDecoder::new(&parameters).unwrap();
    let decoded = decode(&mut decoder, &packets);
    let heard = &decoded[6 * AacEncoder::DELAY..][..samples.len()];
    let error = |channels: &[usize]| {
        let kept = (0..samples.len()).filter(|at| channels.contains(&(at % 6)));
        let squares: f32 = kept.map(|at| (heard[at] - samples[at]).powi(2)).sum();
        (squares / (9000 * channels.len()) as f32).sqrt()
    };
    // A shift of one frame would give 0.03, and a wrong channel 0.5. The fourth gets few bits.
    assert!(error(&[0, 1, 2, 4, 5]) < 0.02 && error(&[3]) < 0.1);

    decoder.flush();
    assert_eq!(decode(&mut decoder, &packets), decoded);
}

#[test]
fn integer_samples_keep_their_type() {
    let parameters = Parameters { rate: 8000, channels: 2, ..Parameters::new("pcm_s16be") };
    let mut decoder = AudioDecoder::new(&parameters).unwrap();
    decoder.send(&[0x80, 0, 0x40, 0, 0, 1, 0xff, 0xff]).unwrap();
    let sound = decoder.receive().unwrap().unwrap();
    assert_eq!((sound.rate, sound.channels, sound.frames()), (8000, 2, 2));
    assert_eq!(sound.samples, Samples::I16(vec![-32768, 16384, 1, -1]));
    assert_eq!(sound.samples.into_f32()[..2], [-1.0, 0.5]);
}

#[test]
fn what_aac_cannot_hold_is_refused() {
    let nan = AacEncoder::new(8000, 1, 16000).unwrap().encode(&[f32::NAN]).err();
    for error in
        [AacEncoder::new(12345, 1, 16000).err(), AacEncoder::new(8000, 7, 16000).err(), nan]
    {
        assert_eq!(error.unwrap().kind(), ErrorKind::InvalidArgument);
    }
}
