//! Batches of images.

use zt::image::Color;
use zt::{Context, ErrorKind, OpenOptions, SaveOptions, Tensor};

fn flat<T: zt::Element>(format: &str, shape: &[usize], values: &[T]) -> Vec<u8> {
    let repeats = shape.iter().product::<usize>() / values.len();
    SaveOptions::new()
        .format(format)
        .encode(Tensor::from_vec(shape, values.repeat(repeats)).unwrap())
        .unwrap()
}

fn files() -> Vec<Vec<u8>> {
    let two_frames = [[1_u8, 2, 3].repeat(12), [200; 3].repeat(12)].concat();
    vec![
        flat("png", &[9, 5], &[7_u8]),
        b"not a picture".to_vec(),
        flat("tiff", &[2, 30, 3], &[0_u16, 257 * 100, 65535]),
        flat("npy", &[4, 4, 3], &[1_u8]),
        flat("gif", &[2, 3, 4, 3], &two_frames),
    ]
}

#[test]
fn mixed_images_become_rows_in_order_and_bad_files_cost_only_their_own() {
    for threads in [1, 3] {
        let options = OpenOptions::new().context(Context::new().with_threads(threads)).resize(4, 6);
        let batch = options.load_batch(files()).unwrap();
        let rows = [[7_u8, 7, 7], [0, 100, 255], [1, 2, 3]].map(|pixel| pixel.repeat(24));
        assert_eq!(batch.array, Tensor::from_vec(&[3, 4, 6, 3], rows.concat()).unwrap());
        assert_eq!(batch.indices, [0, 2, 4]);
        assert_eq!(batch.errors.iter().map(|(index, _)| *index).collect::<Vec<_>>(), [1, 3]);
    }
}

#[test]
fn a_grey_batch_has_no_channel_axis() {
    let batch = OpenOptions::new().color(Color::Gray).resize(2, 3).load_batch(files()).unwrap();
    assert_eq!(batch.array.shape(), [3, 2, 3]);
}

#[test]
fn a_batch_needs_a_size_and_can_be_interrupted() {
    assert_eq!(
        OpenOptions::new().load_batch(files()).unwrap_err().kind(),
        ErrorKind::InvalidArgument
    );
    let stopping = OpenOptions::new().resize(1, 1).context(Context::new().with_interrupt(|| true));
    assert_eq!(stopping.load_batch(files()).unwrap_err().kind(), ErrorKind::Interrupted);
}
