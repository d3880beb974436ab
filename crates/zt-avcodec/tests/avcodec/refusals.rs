use zt_avcodec::{
    AacEncoder, AudioDecoder, Container, Demuxer, H264Encoder, IS_ENABLED, Parameters,
    VideoDecoder, VideoOptions, check_decoder,
};
use zt_core::{Context, ErrorKind, Source};

#[test]
fn only_a_build_without_ffmpeg_refuses_and_it_names_the_command() {
    let amr = Source::from_bytes(b"#!AMR\n\x7c".to_vec());
    let codecs = [
        VideoDecoder::new(&Parameters::new("hevc"), VideoOptions::default()).err(),
        AudioDecoder::new(&Parameters::new("ac3")).err(),
        AacEncoder::new(48000, 2, 128_000).err(),
        check_decoder("vp9", "VP9").err(),
    ];
    assert!(codecs.iter().all(|error| error.is_none() == IS_ENABLED));
    let encoder = H264Encoder::new(1, 1, 25.0, 20).err();
    assert_eq!(encoder.is_none(), cfg!(feature = "openh264"));
    let demuxer = Demuxer::open(&amr, Container::Amr, &Context::new()).err();
    for error in codecs.into_iter().chain([encoder, demuxer]).flatten() {
        assert_eq!(error.kind(), ErrorKind::Unsupported);
        assert!(error.message().contains("--features ffmpeg-bundled"), "{error}");
    }
}

#[test]
fn a_codec_that_does_not_exist_is_unsupported() {
    for name in ["no such codec", "h264\0"] {
        assert_eq!(check_decoder(name, "it").unwrap_err().kind(), ErrorKind::Unsupported);
    }
    let sound = VideoDecoder::new(&Parameters::new("aac"), VideoOptions::default());
    assert_eq!(sound.unwrap_err().kind(), ErrorKind::Unsupported);
}
