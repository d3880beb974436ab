use zt::{Attributes, Entry, Tensor};

use crate::{Desk, bytes};

fn folder() -> Desk {
    let desk = Desk::new();
    desk.save("photos/b.png", bytes(&[3, 2], [9; 6]));
    desk.save("photos/a/z.bmp", bytes(&[1, 5, 3], [1, 2, 3].repeat(5)));
    desk.write("photos/labels.csv", "a,b");
    desk
}

fn pixel(sheet: &Tensor, y: usize, x: usize) -> &[u8] {
    &sheet.bytes()[(y * sheet.shape()[1] + x) * 3..][..3]
}

#[test]
fn batch_writes_sorted_rows_and_their_list() {
    let desk = folder();
    desk.run("batch photos -o out.npy --resize 2x2", 0);
    assert_eq!(
        desk.load("out.npy"),
        bytes(&[2, 2, 2, 3], [[1, 2, 3].repeat(4), vec![9; 12]].concat())
    );
    assert_eq!(desk.read("out.files.txt"), b"photos/a/z.bmp\nphotos/b.png\n");
}

#[test]
fn batch_stops_at_a_damaged_image_unless_told_to_skip() {
    let desk = folder();
    desk.write("photos/a.png", &desk.read("photos/b.png")[..45]);
    let err = desk.run("batch photos -o out.npy --resize 2x2", 1).err;
    assert!(err.starts_with("zt: photos/a.png: ") && err.contains("--on-error skip"), "{err}");
    assert_eq!(desk.files(), 1);
    assert!(
        desk.run("batch photos -o out.npy --resize 2x2 --on-error skip", 0)
            .out
            .contains("1 failed")
    );
    assert_eq!(desk.load("out.npy").shape(), [2, 2, 2, 3]);
}

#[test]
fn show_tiles_a_folder_in_order() {
    let desk = folder();
    assert_eq!(
        desk.run("show photos", 0).out,
        "  1  photos/a/z.bmp\n  2  photos/b.png\nwrote sheet.png\n"
    );
    let sheet = desk.load("sheet.png");
    let (height, width) = (sheet.shape()[0], sheet.shape()[1]);
    assert_eq!(
        [pixel(&sheet, height / 2, width / 4), pixel(&sheet, height / 2, width * 3 / 4)],
        [[1, 2, 3], [9; 3]]
    );
}

#[test]
fn show_spreads_frames_evenly() {
    let desk = Desk::new();
    desk.save("a.apng", bytes(&[31, 1, 1, 3], (0..31).flat_map(|frame| [frame; 3])));
    assert!(desk.run("show a.apng -o s.png", 0).out.starts_with("frames [0, 2, 4, "));
    let sheet = desk.load("s.png");
    assert_eq!(pixel(&sheet, sheet.shape()[0] - 1, sheet.shape()[1] - 1), [30; 3]);
}

#[test]
fn show_draws_a_matrix_brighter_where_it_is_greater() {
    let desk = Desk::new();
    desk.save("a.npy", Tensor::from_vec(&[1, 3], vec![-4.0_f32, 0.0, 4.0]).unwrap());
    assert!(desk.run("show a.npy", 0).out.contains("from -4 to 4"));
    let sheet = desk.load("sheet.png");
    assert!([0, 384, 767].map(|x| pixel(&sheet, 0, x)[1]).is_sorted_by(|a, b| a < b));
}

#[test]
fn show_draws_sound_as_tall_as_it_is_loud() {
    let desk = Desk::new();
    let samples = (0..4800)
        .map(|at| if at < 2400 { 0.1 } else { 0.9 } * if at % 2 == 0 { 1.0_f32 } else { -1.0 });
    let sound =
        Entry::from_tensor("audio", Tensor::from_vec(&[4800, 1], samples.collect()).unwrap());
    desk.save("a.wav", sound.with_attributes(Attributes::from_iter([("sample_rate", 8000)])));
    desk.run("show a.wav", 0);
    let sheet = desk.load("sheet.png");
    let inked =
        |x| (0..sheet.shape()[0]).filter(|&y| pixel(&sheet, y, x) != pixel(&sheet, 0, 0)).count();
    assert_eq!([inked(100), inked(1100)].map(|rows| (rows + 10) / 20), [1, 9]);
}
