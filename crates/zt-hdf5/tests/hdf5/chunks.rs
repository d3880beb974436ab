use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use zt_hdf5::Hdf5;
use zt_hdf5::zt_core::{Archive, Context, Format, ReadAt, Result, Source};

use crate::{VERSIONS, fixture, open};

struct Counted(Source, Arc<AtomicUsize>);

impl ReadAt for Counted {
    fn size(&self) -> u64 {
        self.0.size()
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.1.fetch_add(1, Ordering::Relaxed);
        self.0.read_at(offset, buffer)
    }
}

/// The file, with its chunk indexes loaded, and the number of reads since: one for each chunk.
fn counted(stem: &str) -> (Archive, Arc<AtomicUsize>) {
    let count = Arc::new(AtomicUsize::new(0));
    let source = Source::from_reader(Counted(Source::from_bytes(fixture(stem)), count.clone()));
    let file = Hdf5::new().open(&source, &Context::new()).unwrap();
    file.verify().unwrap();
    count.store(0, Ordering::Relaxed);
    (file, count)
}

#[test]
fn a_selection_reads_only_the_chunks_that_it_touches() {
    for version in VERSIONS {
        let (file, reads) = counted(&format!("layouts_{version}"));
        for name in ["roomy", "grows_first", "grows_last", "grows_both", "implicit", "edges"] {
            let corners = file.entry(name).unwrap().select("::6, ::9").unwrap().read().unwrap();
            assert_eq!(corners.as_slice::<i32>().unwrap(), [0, 9, 60, 69]);
            assert_eq!(reads.swap(0, Ordering::Relaxed), 4, "{name}");
        }
    }
}

#[test]
fn batches_smaller_than_a_chunk_do_not_decode_it_over_and_over() {
    let (file, reads) = counted("layouts_latest");
    let rows = file.entry("grows_first").unwrap().batches(1).unwrap();
    let values = rows.flat_map(|row| row.unwrap().as_slice::<i32>().unwrap().to_vec());
    assert_eq!(Vec::from_iter(values), Vec::from_iter(0..70));
    // One read for each of the nine chunks.
    assert_eq!(reads.load(Ordering::Relaxed), 9);
}

#[test]
fn unwritten_chunks_overwrite_the_callers_buffer() {
    let file = open(fixture("layouts_latest")).unwrap();
    let mut values = [f32::NAN; 6];
    file.entry("sparse").unwrap().select("4:7, 3::3").unwrap().read_into(&mut values).unwrap();
    assert_eq!(values, [1.5, 8.0, 1.5, 1.5, 1.5, 1.5]);
}

#[test]
fn verify_tells_which_datasets_have_checksums() {
    let report = open(fixture("layouts_latest")).unwrap().verify().unwrap();
    let checked = report.entries().filter(|(_, integrity)| integrity.name() == "checksummed");
    let names: Vec<_> = checked.map(|(name, _)| name).collect();
    assert_eq!(names, ["grows_both", "grows_first", "single"]);
}
