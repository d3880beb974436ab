use std::process::Stdio;

use serde_json::{Value, json};
use zt::{SaveOptions, Tensor};

use crate::{Desk, archive, bytes, fixture};

fn bmp(level: u8) -> Vec<u8> {
    SaveOptions::new().format("bmp").encode(bytes(&[8, 8, 3], [level; 192])).unwrap()
}

fn shard(desk: &Desk, members: &[(&str, &[u8])]) {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, bytes) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, *bytes).unwrap();
    }
    desk.write("shard.tar", builder.into_inner().unwrap());
}

#[test]
fn verify_reaches_the_damage_although_nobody_reads_its_output() {
    let desk = Desk::new();
    (0..20).for_each(|index| desk.write(format!("d/{index}.bmp"), bmp(1)));
    desk.write("d/z.bmp", &bmp(1)[..100]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let status = desk.command("verify d").stdout(writer).stderr(Stdio::null()).status().unwrap();
    assert_eq!(status.code(), Some(1));
}

#[test]
fn quiet_prints_only_failures_and_strict_finds_more() {
    let desk = Desk::new();
    desk.write("d/a.bmp", bmp(1));
    desk.write("d/b.png", bmp(1));
    desk.write("d/c.txt", "a caption");
    desk.write("d/d.psd", [&b"8BPS\0\x01"[..], &[0; 64]].concat());
    let run = desk.run("verify --quiet d", 0);
    assert_eq!((run.out.as_str(), run.err.as_str()), ("", ""));
    let run = desk.run("verify --quiet --strict d", 1);
    let failed: Vec<_> = run.err.lines().map(|line| line.split(": ").nth(1).unwrap()).collect();
    assert_eq!(failed, ["d/b.png", "d/c.txt", "d/d.psd"]);
    let line: Value = serde_json::from_str(&desk.run("verify --json d/a.bmp", 0).out).unwrap();
    assert_eq!(line["entries"][0]["shape"], json!([8, 8, 3]));
    assert!(desk.run("batch d -o out.npy --resize 2x2", 1).err.contains("Photoshop"));
}

#[test]
fn strict_accepts_an_mp4_that_holds_only_sound() {
    let desk = Desk::new();
    desk.copy("audio/aac.m4a", "d/a.mp4");
    desk.run("verify --strict d", 0);
    desk.copy("audio/aac.m4a", "d/a.wav");
    desk.run("verify --strict d", 1);
}

#[test]
fn a_distributed_checkpoint_is_verified_as_one_file() {
    let desk = Desk::new();
    for member in zt::members(fixture("torch/distributed.zip"), &zt::Context::new()).unwrap() {
        let member = member.unwrap();
        let name = format!("runs/last/{}", member.name().rsplit('/').next().unwrap());
        let source = zt::OpenOptions::new().source(&member).unwrap();
        desk.write(name, &*source.bytes(0, source.size()).unwrap());
    }
    for line in ["verify runs", "verify --members runs/last", "info runs/last"] {
        assert!(desk.run(line, 0).out.contains("1 file: 1 "), "{line}");
    }
    desk.write("runs/a.bmp", bmp(1));
    desk.run("batch runs -o out.npy --resize 2x2", 0);
    desk.write("runs/last/__0_0.distcp", "PK");
    desk.run("verify runs", 1);
}

#[test]
fn a_pipe_that_holds_no_tar_fails_with_members() {
    let desk = Desk::new();
    desk.write("cut", &bmp(1)[..100]);
    let input = std::fs::File::open(desk.path("cut")).unwrap();
    let output = desk.command("verify --members -").stdin(input).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
}

#[test]
fn members_looks_inside_a_shard() {
    let desk = Desk::new();
    shard(
        &desk,
        &[("1.bmp", &bmp(5)), ("1.cls", b"3"), ("2.bmp", &bmp(6)[..100]), ("3.bmp", &bmp(7))],
    );
    assert!(desk.run("verify shard.tar", 1).err.contains("--members"));
    let run = desk.run("verify --members shard.tar", 1);
    assert!(
        run.err.starts_with("zt: shard.tar:2.bmp: damaged") && run.out.contains("4 files"),
        "{}",
        run.err
    );
    desk.run("batch --members shard.tar -o out.npy --resize 1x1 --color gray --on-error skip", 0);
    assert_eq!(desk.load("out.npy"), bytes(&[2, 1, 1], [5, 7]));
    assert_eq!(desk.read("out.files.txt"), b"shard.tar:1.bmp\nshard.tar:3.bmp\n");
}

#[test]
fn salvage_turns_an_error_that_names_it_into_a_warning() {
    let desk = Desk::new();
    desk.write("cut.bmp", &bmp(9)[..54 + 5 * 24]);
    assert!(desk.run("convert cut.bmp out.npy", 1).err.contains("--salvage"));
    assert!(
        desk.run("convert cut.bmp out.npy --salvage", 0).err.starts_with("zt: warning: cut.bmp")
    );
    assert_eq!(desk.load("out.npy"), bytes(&[8, 8, 3], [0; 72].into_iter().chain([9; 120])));
    desk.run("verify --salvage cut.bmp", 1);
}

fn floats(values: &[f32]) -> Tensor {
    Tensor::from_vec(&[values.len()], values.to_vec()).unwrap()
}

#[test]
fn a_cast_model_is_close_to_its_original_and_keeps_its_integers() {
    let desk = Desk::new();
    desk.save(
        "a.npz",
        archive([("m.w", floats(&[1.0, 257.0])), ("m.ids", bytes(&[1], [3])), ("x", floats(&[]))]),
    );
    desk.run("convert a.npz b.safetensors --dtype bfloat16", 0);
    desk.run("diff a.npz b.safetensors", 1);
    desk.run("diff a.npz b.safetensors --atol 0.5", 1);
    let run = desk.run("diff a.npz b.safetensors --rtol 0.004 --json", 0);
    let report: Value = serde_json::from_str(&run.out).unwrap();
    assert_eq!(report["entries"][0]["largest_difference"], 1.0);

    desk.run("convert b.safetensors ids.npz --name m.i* --strip-prefix", 0);
    assert_eq!(
        zt::open(desk.path("ids.npz")).unwrap().entry("ids").unwrap().read().unwrap(),
        bytes(&[1], [3])
    );
}

#[test]
fn stats_leave_out_and_count_what_is_not_finite() {
    let desk = Desk::new();
    desk.save("a.npy", floats(&[1.0, f32::NAN, -4.0, f32::INFINITY, 9.0]));
    let line: Value = serde_json::from_str(&desk.run("info --stats --json a.npy", 0).out).unwrap();
    assert_eq!(
        line["entries"][0]["stats"],
        json!({"min": -4.0, "max": 9.0, "mean": 2.0, "nan": 1, "inf": 1})
    );
}
