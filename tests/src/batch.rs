//! Batches.

use std::cell::Cell;

use zt::image::Color;
use zt::{BatchOptions, Context, DType, Error, ErrorKind, OpenOptions, SaveOptions, Tensor};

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
fn a_batch_shows_nothing_of_the_one_before_it() {
    // A crop larger than its picture is padded, and large enough for the memory to be reused.
    let options = OpenOptions::new().center_crop(600, 600);
    let white = flat("png", &[600, 600, 3], &[255_u8]);
    let cut = white[..white.len() / 2].to_vec();
    let salvaging = options.clone().context(Context::new().with_salvage(true));
    let files = [b"junk".to_vec(), map(9, 9), cut];
    let alone = |file: &Vec<u8>| salvaging.open(file).unwrap().primary().unwrap().read().unwrap();
    let rows = [alone(&files[1]).bytes().to_vec(), alone(&files[2]).bytes().to_vec()].concat();
    drop(options.load_batch([&white; 3]).unwrap());
    assert!(salvaging.load_batch(&files).unwrap().array.bytes()[..] == rows);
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

/// A picture whose red is its row and whose green is its column.
fn map(height: u8, width: u8) -> Vec<u8> {
    let pixels = (0..height).flat_map(|y| (0..width).flat_map(move |x| [y, x, 0]));
    flat("png", &[height.into(), width.into(), 3], &pixels.collect::<Vec<_>>())
}

#[test]
fn a_random_row_is_the_crop_and_flip_that_it_reports_on_any_threads() {
    let files: Vec<_> = (0..40).map(|index| map(30 + index, 90 - index)).collect();
    let sized = OpenOptions::new().resize(8, 8);
    let load = |threads, seed| {
        let opening = sized.clone().context(Context::new().with_threads(threads));
        BatchOptions::new(opening)
            .random_crop(0.3, 0.6)
            .random_flip(true)
            .seed(seed)
            .load(&files)
            .unwrap()
    };
    let batch = load(1, 7);
    assert_eq!(batch.array, load(3, 7).array);
    assert_ne!(batch.crops, load(1, 8).crops);
    assert!(batch.flips.contains(&true) && batch.flips.contains(&false));
    for (index, row) in batch.array.bytes().chunks(8 * 8 * 3).enumerate() {
        let [top, left, height, width] = batch.crops[index];
        let alone = sized.clone().crop(top, left, height, width).flip(batch.flips[index]);
        assert_eq!(
            row,
            &alone.open(&files[index]).unwrap().primary().unwrap().read().unwrap().bytes()[..]
        );
        let share = (height * width) as f64 / ((30 + index) * (90 - index)) as f64;
        assert!(
            (0.28..0.63).contains(&share) && (0.7..1.4).contains(&(width as f64 / height as f64))
        );
    }
}

fn sound(rate: u32, values: &[i16]) -> Vec<u8> {
    let samples = Tensor::from_vec(&[values.len(), 1], values.to_vec()).unwrap();
    SaveOptions::new().format("wav").sample_rate(rate).encode(samples).unwrap()
}

#[test]
fn sound_is_padded_to_the_longest_and_never_mixes_rates() {
    let files =
        [sound(8000, &[16384]), sound(9000, &[1]), sound(8000, &[-8192, 0, 8192]), map(2, 2)];
    let options = BatchOptions::new(OpenOptions::new()).name("audio");
    let batch = options.load(&files).unwrap();
    let rows = Tensor::from_vec(&[2, 3, 1], vec![0.5_f32, 0.0, 0.0, -0.25, 0.0, 0.25]).unwrap();
    assert_eq!((&batch.array, batch.lengths, batch.indices), (&rows, vec![1, 3], vec![0, 2]));
    assert!(batch.errors[0].1.message().contains("rate option"));

    let mut out = [0xff; 4 * 2 * 4];
    let short = options.load_into(&files, &DType::F32, &[4, 2, 1], &mut out).unwrap();
    assert_eq!(short.indices, [0]);
    assert_eq!(out[..], [&0.5_f32.to_ne_bytes()[..], &[0; 28]].concat());
}

#[test]
fn a_stream_fills_each_batch_although_files_are_skipped_and_reads_little_ahead() {
    let taken = Cell::new(0);
    let inputs = (0..100_u8).map(|index| {
        taken.set(taken.get() + 1);
        Ok(if index % 3 == 0 { b"junk".to_vec() } else { flat("png", &[2, 2], &[index]) })
    });
    let options = BatchOptions::new(OpenOptions::new().color(Color::Gray).resize(1, 1));
    let mut stream = options.stream(inputs, 8).unwrap();
    let first = stream.next().unwrap().unwrap();
    assert!(taken.get() <= 12 + 2 * 8, "{}", taken.get());
    let batches: Vec<_> = [first].into_iter().chain(stream.map(Result::unwrap)).collect();
    assert!(batches.iter().map(|batch| batch.indices.len()).eq([8, 8, 8, 8, 8, 8, 8, 8, 2]));
    for batch in &batches {
        assert!(
            batch.array.bytes().iter().map(|&value| usize::from(value)).eq(batch.indices.clone())
        );
    }
    assert_eq!(batches.iter().map(|batch| batch.errors.len()).sum::<usize>(), 34);
}

#[test]
fn a_stream_ends_at_an_error_in_its_inputs_or_if_asked_at_a_bad_file() {
    let options = BatchOptions::new(OpenOptions::new().resize(1, 1));
    let rows =
        |batch: zt::Result<zt::Batch>| batch.map(|it| it.indices.len()).map_err(|it| it.kind());
    let inputs = [Ok(map(1, 1)), Err(Error::damaged("a cut shard")), Ok(map(1, 1))];
    assert!(options.stream(inputs, 2).unwrap().map(rows).eq([Ok(1), Err(ErrorKind::Damaged)]));

    let endless = files().into_iter().cycle().map(Ok);
    let stream = options.stop_on_error(true).stream(endless, 1).unwrap();
    assert!(stream.map(rows).eq([Ok(1), Err(ErrorKind::UnknownFormat)]));
}

#[test]
fn a_salvaged_row_brings_its_warning() {
    let whole = flat("bmp", &[8, 8, 3], &[9_u8]);
    let files = [&whole[..], &whole[..whole.len() - 30]];
    let options = OpenOptions::new().resize(8, 8);
    assert_eq!(options.load_batch(files).unwrap().indices, [0]);
    let batch = options.salvage(true).context(Context::new()).load_batch(files).unwrap();
    assert_eq!((batch.indices, batch.warnings.len(), batch.warnings[0].0), (vec![0, 1], 1, 1));
}
