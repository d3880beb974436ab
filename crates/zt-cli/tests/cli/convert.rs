use zt::{DType, Tensor};

use crate::{Desk, archive, bytes};

#[test]
fn slices_and_takes_have_numpys_meaning() {
    let desk = Desk::new();
    desk.save("a.npy", bytes(&[4, 3], 0..12));
    desk.run("convert a.npy b.npy --slice -1::-2,1:", 0);
    assert_eq!(desk.load("b.npy"), bytes(&[2, 2], [10, 11, 4, 5]));
    desk.run("convert a.npy b.npy --take -1,0,0 --slice :,2", 0);
    assert_eq!(desk.load("b.npy"), bytes(&[3], [11, 2, 2]));
}

#[test]
fn a_file_can_be_converted_onto_itself() {
    let desk = Desk::new();
    desk.save("a.npy", bytes(&[3], 0..3));
    desk.run("convert a.npy a.npy --slice ::-1", 0);
    assert_eq!((desk.load("a.npy"), desk.files()), (bytes(&[3], [2, 1, 0]), 1));
}

#[test]
fn damage_found_late_leaves_no_output_and_names_the_input() {
    let desk = Desk::new();
    desk.save("a.npz", bytes(&[5 << 20], std::iter::repeat_n(1, 5 << 20)));
    let mut damaged = desk.read("a.npz");
    damaged[4 << 20] = 2;
    desk.write("a.npz", damaged);
    assert!(
        desk.run("convert a.npz b.npy", 1).err.starts_with("zt: a.npz: damaged npz: the CRC-32 is")
    );
    assert_eq!(desk.files(), 1);
}

#[test]
fn one_of_several_entries_must_be_named() {
    let desk = Desk::new();
    desk.save("a.npz", archive([("x", bytes(&[1], [1])), ("y", bytes(&[1], [2]))]));
    assert!(desk.run("convert a.npz b.npy", 1).err.contains("\"x\", \"y\"; choose with --name"));
    desk.run("convert a.npz b.npy --name y", 0);
    assert_eq!(desk.load("b.npy"), bytes(&[1], [2]));
}

#[test]
fn wrong_usage_exits_with_2() {
    let desk = Desk::new();
    desk.save("a.npy", bytes(&[1, 1], [1]));
    for rest in [
        "",
        " b.xyz",
        " b.npy --slice 1:2:0",
        " b.npy --quality 9",
        " b.jpg --quality 0",
        " b.png --resize 3x",
    ] {
        desk.run(&format!("convert a.npy{rest}"), 2);
    }
    assert_eq!(desk.files(), 1);
}

#[test]
fn an_entry_that_cannot_be_carried_over_fails_unless_skipped() {
    let desk = Desk::new();
    let brain = Tensor::from_bytes(DType::BF16, &[1], vec![0_u16]).unwrap();
    desk.save("a.safetensors", archive([("x", bytes(&[1], [1])), ("y", brain)]));
    assert!(
        desk.run("convert a.safetensors b.npz", 1).err.contains("\"y\": NumPy has no bfloat16")
    );
    assert!(
        desk.run("convert a.safetensors b.npz --skip-unreadable", 0).err.contains("skipping \"y\"")
    );
    assert_eq!(desk.load("b.npz"), bytes(&[1], [1]));
}

#[test]
fn checkpoints_keep_their_arrays_and_metadata_from_format_to_format() {
    let desk = Desk::new();
    let mut model = archive([
        ("w", Tensor::from_vec(&[2], vec![1.5_f32, f32::NAN]).unwrap()),
        ("b", bytes(&[], [3])),
    ]);
    model.attributes_mut().insert("format", "pt");
    desk.save("a.safetensors", &model);
    for step in [
        "a.safetensors b.zt --compress",
        "b.zt c.zt --zt-version 1.2",
        "c.zt d.safetensors",
        "c.zt e.npz",
    ] {
        desk.run(&format!("convert {step}"), 0);
    }
    assert_eq!(zt::open(desk.path("d.safetensors")).unwrap().attributes(), model.attributes());
    assert_eq!(desk.run("diff a.safetensors e.npz", 0).out, "equal: 2 entries\n");
}

#[test]
fn the_sample_rate_is_stated_for_an_array_and_kept_for_audio() {
    let desk = Desk::new();
    desk.save("a.npy", Tensor::from_vec(&[8000, 1], vec![0.25_f32; 8000]).unwrap());
    desk.run("convert a.npy b.wav", 1);
    for step in
        ["a.npy b.wav --rate 8000", "b.wav c.flac", "c.flac d.npy --seconds 0.25:0.75 --rate 4000"]
    {
        desk.run(&format!("convert {step}"), 0);
    }
    assert_eq!(desk.load("d.npy").shape(), [2000, 1]);
    desk.run("diff a.npy c.flac", 0);
}

#[test]
fn standard_input_is_a_file_too() {
    let desk = Desk::new();
    desk.save("a.png", bytes(&[1, 2], [3, 4]));
    let input = std::fs::File::open(desk.path("a.png")).unwrap();
    assert!(desk.command("convert - b.npy").stdin(input).status().unwrap().success());
    assert_eq!(desk.load("b.npy"), bytes(&[1, 2], [3, 4]));
}

/// Converts a megabyte over the file `b.npy`, under a smaller limit on file size.
#[cfg(unix)]
fn overwrite_past_the_size_limit(setup: &str) -> (Desk, crate::Run) {
    let desk = Desk::new();
    desk.save("a.npy", bytes(&[1 << 20], std::iter::repeat_n(1, 1 << 20)));
    desk.write("b.npy", "old");
    let run = desk.run_limited(&format!("{setup}; ulimit -f 64"), "convert a.npy b.npy");
    (desk, run)
}

#[cfg(unix)]
#[test]
fn a_save_that_runs_out_of_room_keeps_the_old_file() {
    // With the signal ignored, a write past the size limit fails as on a full disk.
    let (desk, run) = overwrite_past_the_size_limit("trap '' XFSZ");
    assert!(run.status == 1 && run.err.starts_with("zt: b.npy: "), "{}", run.err);
    assert_eq!((desk.read("b.npy"), desk.files()), (b"old".to_vec(), 2));
}

#[cfg(unix)]
#[test]
fn a_save_that_is_killed_keeps_the_old_file() {
    // The signal ends the process in the middle of its write.
    let (desk, run) = overwrite_past_the_size_limit("ulimit -c 0");
    assert_eq!(run.status, -1);
    assert_eq!(desk.read("b.npy"), b"old");
}

#[test]
fn the_extension_chooses_between_jp2_and_a_bare_codestream() {
    let desk = Desk::new();
    desk.save("a.npy", bytes(&[2, 2], [1, 2, 3, 4]));
    for (name, signature) in [("b.jp2", b"\0\0\0\x0c"), ("b.J2K", b"\xff\x4f\xff\x51")] {
        desk.run(&format!("convert a.npy {name}"), 0);
        assert!(desk.read(name).starts_with(signature), "{name}");
        assert_eq!(desk.load(name), desk.load("a.npy"));
    }
}

#[test]
fn standard_output_is_a_file_too() {
    let desk = Desk::new();
    desk.save("a.npy", bytes(&[2], [3, 4]));
    let output = desk.command("convert a.npy - --format npy").output().unwrap();
    assert_eq!((output.stdout, desk.files()), (desk.read("a.npy"), 1));
}

#[test]
fn series_may_come_before_the_paths_and_a_folder_names_it() {
    let desk = Desk::new();
    desk.copy("dicom/ct.dcm", "ct/1");
    assert!(desk.run("convert ct a.npy", 1).err.contains("--series"));
    // This slice has no position, so the folder is opened as a series and then refused.
    for line in ["convert --series ct a.npy", "convert ct a.npy --series"] {
        assert_eq!(desk.run(line, 1).err, "zt: ct: there are no DICOM slices with a position\n");
    }
    desk.run("convert --series ct", 2);
}

#[test]
fn frames_that_are_taken_at_a_rate_play_at_it() {
    let desk = Desk::new();
    desk.copy("video/b_frames.mp4", "a.mp4");
    desk.run("convert a.mp4 a.gif --fps 2 --quality 50", 0);
    assert!(desk.run("info a.gif", 0).out.contains("delays=[0.5, 0.5, 0.5, 0.5]"));
}
