//! Pipes, descriptors and signals.

use std::io::{Read, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use zt::{Archive, Entry};

use crate::{Desk, bytes, fixture};

/// Makes an npy file of so many GiB of zeros, which takes no room.
fn sparse(desk: &Desk, name: &str, gibibytes: u64) {
    let header = format!(
        "{{'descr': '|u1', 'fortran_order': False, 'shape': ({gibibytes}, 1024, 1048576), }}"
    );
    let mut file = std::fs::File::create(desk.path(name)).unwrap();
    file.write_all(b"\x93NUMPY\x01\0\x76\0").and_then(|()| writeln!(file, "{header:117}")).unwrap();
    file.set_len(128 + (gibibytes << 30)).unwrap();
}

#[test]
fn a_pipe_given_by_path_obeys_the_limit() {
    let desk = Desk::new();
    desk.save("a.npy", bytes(&[5000], std::iter::repeat_n(1, 5000)));
    for (limit, status) in [(1000, 1), (6000, 0)] {
        let script = format!("cat a.npy | \"$0\" info /dev/fd/0 --max-decoded-bytes {limit}");
        let mut shell = Command::new("sh");
        shell.current_dir(&desk.0).args(["-c", &script, env!("CARGO_BIN_EXE_zt")]);
        let run = crate::Run::from(shell.output().unwrap());
        assert_eq!(
            (run.status, (run.out + &run.err).contains("max_decoded_bytes")),
            (status, status == 1)
        );
    }
}

#[test]
fn standard_output_gets_its_first_bytes_before_the_rest_is_made() {
    let desk = Desk::new();
    sparse(&desk, "a.npy", 64);
    for format in ["npy", "safetensors", "zt"] {
        let line = format!("convert a.npy - --format {format} | head -c 1000000 | wc -c");
        let run = desk.run_limited("ulimit -v 1048576; ulimit -f 1", &line);
        assert_eq!((run.out.trim(), run.err.as_str()), ("1000000", ""), "{format}");
    }
}

#[test]
fn standard_output_gets_what_a_file_would() {
    let desk = Desk::new();
    desk.save("frames.npy", bytes(&[2, 4, 5, 3], 0..120));
    desk.save("sound.npy", zt::Tensor::from_vec(&[50, 2], (0..100_i16).collect()).unwrap());
    let frames = ["npy", "npz", "lz4", "safetensors", "zt", "nii", "tiff", "apng", "gif", "webp"];
    let sounds = ["wav", "flac"].map(|format| ("sound.npy --rate 8000", format));
    for (input, format) in frames.map(|format| ("frames.npy", format)).into_iter().chain(sounds) {
        desk.run(&format!("convert {input} out.{format}"), 0);
        let piped = desk.command(&format!("convert {input} - --format {format}")).output().unwrap();
        assert!(piped.stdout == desk.read(&format!("out.{format}")), "{format}");
    }
}

#[test]
fn a_model_of_300_shards_is_read_with_256_descriptors() {
    let (desk, mut model) = (Desk::new(), Archive::new());
    for number in 0..300 {
        model.push(Entry::from_tensor(&format!("w{number}"), bytes(&[1], [number as u8]))).unwrap();
    }
    desk.save("whole.npz", &model);
    for line in [
        "convert whole.npz model.safetensors --max-shard-bytes 1",
        "verify model.safetensors.index.json",
        "diff model.safetensors.index.json whole.npz",
    ] {
        let run = desk.run_limited("ulimit -n 256", line);
        assert_eq!(run.status, 0, "{line}: {}{}", run.out, run.err);
    }
    assert_eq!(desk.files(), 302);
}

/// Whether the process has a handler for SIGTERM, as it has during a save.
fn is_saving(process: u32) -> bool {
    let status = std::fs::read_to_string(format!("/proc/{process}/status")).unwrap();
    let caught = status.lines().find_map(|line| line.strip_prefix("SigCgt:")).unwrap();
    u64::from_str_radix(caught.trim(), 16).unwrap() & 1 << 14 != 0
}

#[test]
fn a_signal_ends_a_save_and_leaves_nothing_behind() {
    let desk = Desk::new();
    sparse(&desk, "a.npy", 256);
    let outputs = ["b.npz --compress", "b.zarr", "b.safetensors --max-shard-bytes 1G"];
    for (output, signal) in outputs.into_iter().flat_map(|output| [(output, 2), (output, 15)]) {
        // A shell starts the jobs of its background with SIGINT ignored.
        let mut command = Command::new("env");
        command.current_dir(&desk.0).args([
            "--default-signal",
            env!("CARGO_BIN_EXE_zt"),
            "convert",
            "a.npy",
        ]);
        let mut child = command.args(output.split(' ')).stderr(Stdio::piped()).spawn().unwrap();
        while !is_saving(child.id()) || !output.contains("npz") && desk.files() == 1 {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::yield_now();
        }
        Command::new("sh")
            .args(["-c", &format!("kill -{signal} {}", child.id())])
            .status()
            .unwrap();
        let mut complaint = String::new();
        child.stderr.take().unwrap().read_to_string(&mut complaint).unwrap();
        let ending = (child.wait().unwrap().signal(), complaint.as_str(), desk.files());
        assert_eq!(ending, (Some(signal), "", 1), "{output}");
    }
}

#[test]
fn max_pixels_refuses_to_decode_a_picture_but_not_to_list_it() {
    let desk = Desk::new();
    std::fs::copy(fixture("jpeg/baseline.jpg"), desk.path("a.jpg")).unwrap();
    desk.run("info a.jpg --max-pixels 4", 0);
    let run = desk.run("convert a.jpg b.npy --resize 2x2 --draft --max-pixels 4", 1);
    assert!(run.err.contains("--max-pixels"), "{}", run.err);
}
