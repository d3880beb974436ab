use std::process::Stdio;

use serde_json::{Value, json};

use crate::{Desk, Run, archive, bytes};

fn lines(run: &Run) -> Vec<Value> {
    run.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn info_prints_a_line_of_json_for_each_file() {
    let desk = Desk::new();
    desk.save("a.npy", bytes(&[3], *b"abc"));
    let run = desk.run("ls --json --sha256 a.npy missing", 1);
    let [good, bad] = &lines(&run)[..] else { panic!("{}", run.out) };
    // The first example of FIPS 180.
    let digest = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    let entry =
        json!({"name": "data", "dtype": "uint8", "shape": [3], "attributes": {}, "sha256": digest});
    assert_eq!(
        *good,
        json!({"path": "a.npy", "format": "npy", "attributes": {}, "entries": [entry], "remarks": []})
    );
    assert_eq!((&bad["path"], &bad["error"]["kind"]), (&json!("missing"), &json!("io")));
    assert!(run.err.starts_with("zt: missing: "));
}

#[test]
fn an_unknown_length_is_null_until_it_is_scanned_for() {
    let desk = Desk::new();
    desk.write("a.lz4", include_bytes!("../../../../tests/fixtures/lz4/unsized_frame.lz4"));
    assert_eq!(lines(&desk.run("info --json a.lz4", 0))[0]["entries"][0]["shape"], json!([null]));
    assert_eq!(
        lines(&desk.run("info --json --exact a.lz4", 0))[0]["entries"][0]["shape"],
        json!([150_000])
    );
}

#[test]
fn info_remarks_on_a_misleading_name() {
    let desk = Desk::new();
    desk.save("a.png", bytes(&[1, 1], [0]));
    desk.write("a.jpg", desk.read("a.png"));
    assert!(
        desk.run("info a.jpg", 0)
            .out
            .starts_with("a.jpg: png\n  note: the name says jpeg, but the content is png\n")
    );
}

#[test]
fn info_escapes_names_and_ends_with_the_parameters() {
    let desk = Desk::new();
    desk.save("a.npz", archive([("\x1b[2J", bytes(&[2, 600], [0; 1200])), ("b", bytes(&[], [0]))]));
    let out = desk.run("info a.npz", 0).out;
    assert!(
        !out.contains('\x1b') && out.ends_with("2 entries, 1,201 parameters, 1.17 KiB\n"),
        "{out}"
    );
}

#[test]
fn verify_walks_a_folder_in_order_and_counts() {
    let desk = Desk::new();
    desk.save("data/b/one.NPZ", bytes(&[1], [0]));
    desk.save("data/a b.npy", bytes(&[1], [0]));
    desk.write("data/README", "hello");
    desk.write("data/.hidden.png", "");
    let fine = "data/a b.npy: ok, decoded (no checksum)\ndata/b/one.NPZ: ok, checksummed\n";
    let count = "files: 1 checksummed, 1 decoded (no checksum), ";
    assert_eq!(
        desk.run("verify data", 0).out,
        format!("{fine}3 {count}1 skipped as no known format\n")
    );

    desk.write("data/empty.png", "");
    desk.write("data/page.jpg", "<html>");
    let run = desk.run("verify data", 1);
    assert_eq!(run.out, format!("{fine}5 {count}2 failed, 1 skipped as no known format\n"));
    assert!(
        run.err.contains("empty.png: the name says png, but the file is empty")
            && run.err.contains("an HTML page")
    );
    desk.run("verify data/README", 1);
}

#[cfg(target_os = "linux")]
#[test]
fn link_loops_and_names_that_are_not_utf8_are_ordinary() {
    use std::os::unix::ffi::OsStrExt;
    let desk = Desk::new();
    desk.save("a.npy", bytes(&[1], [0]));
    desk.write(std::ffi::OsStr::from_bytes(b"data/caf\xe9"), desk.read("a.npy"));
    std::os::unix::fs::symlink(".", desk.path("data/here")).unwrap();
    std::os::unix::fs::symlink("itself", desk.path("data/itself")).unwrap();
    let found = lines(&desk.run("verify --json data", 0));
    let entry = json!({"name": "data", "status": "decoded", "dtype": "uint8", "shape": [1]});
    assert_eq!(
        found,
        [json!({"path": "data/caf\u{fffd}", "format": "npy", "entries": [entry], "remarks": []})]
    );
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let desk = Desk::new();
    desk.save("a.npy", bytes(&[1], [0]));
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::from(
        desk.command("info a.npy a.npy").stdout(writer).stderr(Stdio::piped()).output().unwrap(),
    );
    assert_eq!((run.status, &*run.err), (0, ""));
}

#[test]
fn diff_compares_content_across_formats() {
    let desk = Desk::new();
    desk.save("a.png", bytes(&[1, 3], [1, 2, 3]));
    desk.save("a.npy", bytes(&[1, 3], [1, 2, 3]));
    desk.run("diff a.png a.npy", 0);

    let one = || bytes(&[1], [0]);
    let wide = zt::Tensor::from_vec(&[1], vec![0_u16]).unwrap();
    desk.save(
        "a.npz",
        archive([
            ("v", bytes(&[3], [1, 2, 3])),
            ("s", one()),
            ("t", one()),
            ("e", one()),
            ("a", one()),
        ]),
    );
    desk.save(
        "b.npz",
        archive([("v", bytes(&[3], [1, 9, 2])), ("s", bytes(&[], [0])), ("t", wide), ("e", one())]),
    );
    let expected = "v  2 of 3 elements differ, by at most 7.0\ns  shape (1,) against ()\nt  dtype uint8 against uint16\n\
                    a  only in a.npz\ndifferent: 4 of 5 entries\n";
    assert_eq!(desk.run("diff a.npz b.npz", 1).out, expected);
}

#[test]
fn formats_lists_what_can_be_read_and_written() {
    let out = Desk::new().run("formats", 0).out;
    let words = |name: &str| {
        out.lines()
            .find(|line| line.starts_with(name))
            .unwrap()
            .split_whitespace()
            .collect::<Vec<_>>()
    };
    assert_eq!(words("npy"), ["npy", "read,", "write", ".npy"]);
    assert_eq!(words("gguf"), ["gguf", "read", ".gguf"]);
}
