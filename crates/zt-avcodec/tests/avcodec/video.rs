use zt_avcodec::{Frame, Model, Parameters, VideoDecoder, VideoOptions};
use zt_core::ErrorKind;

fn raw(tag: [u8; 4], bits_per_sample: u32, bytes: &[u8]) -> Frame {
    let width = 8 * bytes.len() as u32 / bits_per_sample;
    let parameters =
        Parameters { tag, bits_per_sample, width, height: 1, ..Parameters::new("rawvideo") };
    let mut decoder = VideoDecoder::new(&parameters, VideoOptions::default()).unwrap();
    decoder.send(bytes, 7, true).unwrap();
    decoder.receive().unwrap().unwrap()
}

fn planes(frame: &Frame) -> [Vec<u8>; 3] {
    [0, 1, 2].map(|component| frame.plane(component).unwrap().bytes.into_owned())
}

#[test]
fn packed_pixels_are_gathered_into_planes() {
    let frame = raw(*b"UYVY", 16, &[10, 20, 30, 40]);
    let format = frame.format().unwrap();
    assert_eq!((frame.id(), format.model, format.subsampling), (7, Model::Yuv, (1, 0)));
    assert_eq!(planes(&frame), [vec![20, 40], vec![10], vec![30]]);
    assert!(frame.plane(3).is_err());
}

#[test]
fn luma_that_is_unevenly_spaced_is_read_from_its_own_row() {
    // Each four pixels are U, Y, Y, V, Y, Y.
    let frame = raw(*b"Y411", 12, &[10, 1, 2, 20, 3, 4, 11, 5, 6, 21, 7, 8]);
    assert_eq!(planes(&frame), [vec![1, 2, 3, 4, 5, 6, 7, 8], vec![10, 11], vec![20, 21]]);
}

#[test]
fn shallow_components_are_scaled_to_eight_bits() {
    // RGB 5:6:5, little-endian: red, then green.
    let frame = raw(*b"RGB\x10", 16, &[0x00, 0xf8, 0xe0, 0x07]);
    assert_eq!(frame.format().map(|format| (format.model, format.depth)).unwrap(), (Model::Rgb, 8));
    assert_eq!(planes(&frame), [[255, 0], [0, 255], [0, 0]]);
}

#[test]
fn a_frame_over_the_limit_is_not_decoded() {
    let options = VideoOptions { max_pixels: 1000, ..VideoOptions::default() };
    let stated = Parameters { width: 40, height: 40, ..Parameters::new("vp8") };
    assert_eq!(VideoDecoder::new(&stated, options).unwrap_err().kind(), ErrorKind::LimitExceeded);

    // A keyframe of 160 by 160 pixels (RFC 6386, section 9.1), whose partitions are all zeros.
    let header = [0x10, 0x20, 0, 0x9d, 0x01, 0x2a, 160, 0, 160, 0];
    let packet = [&header[..], &[0; 4000]].concat();
    let decode = |options| {
        let mut decoder = VideoDecoder::new(&Parameters::new("vp8"), options)?;
        decoder.send(&packet, 0, true).and_then(|()| decoder.receive())
    };
    assert_eq!(decode(VideoOptions::default()).unwrap().unwrap().width(), 160);
    assert!(decode(options).is_err());
}
