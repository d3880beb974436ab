//! Small files that claim much are errors, not aborts, with 2 GiB of address space and a second
//! of processor time.

use crate::Desk;

fn npy(header: &str) -> Vec<u8> {
    [b"\x93NUMPY\x02\0", &(header.len() as u32).to_le_bytes()[..], header.as_bytes()].concat()
}

/// The JPEG fixture, claiming to be `side` pixels square.
fn jpeg(side: u16) -> Vec<u8> {
    let mut bytes = include_bytes!("../../../../tests/fixtures/jpeg/baseline.jpg").to_vec();
    let frame = bytes.windows(2).position(|marker| marker == b"\xff\xc0").unwrap();
    bytes[frame + 5..frame + 9].copy_from_slice(&side.to_be_bytes().repeat(2));
    bytes
}

#[test]
fn huge_claims_and_deep_nesting_are_refused() {
    let desk = Desk::new();
    let files = [
        (
            "terabytes.npy",
            npy("{'descr': '<f8', 'fortran_order': False, 'shape': (1000000000000,), }"),
            "cut short",
        ),
        ("nested.npy", npy(&"[".repeat(1 << 20)), "max_depth"),
        ("over_the_limit.jpg", jpeg(65_000), "max_decoded_bytes"),
        ("over_the_cap.jpg", jpeg(30_000), "out of memory"),
    ];
    for (name, bytes, reason) in files {
        desk.write(name, bytes);
        let run =
            desk.run_limited("ulimit -v 2097152; ulimit -t 1", &format!("convert {name} out.npy"));
        assert!(run.status == 1 && run.err.contains(reason), "{name}: {}", run.err);
    }
}
