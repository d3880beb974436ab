use std::io::{self, Read, Seek, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use zt_core::codec::{Compressed, Decoder, Layout, Output, stream_with};
use zt_core::{Context, DType, Entry, Error, ErrorKind, ReadAt, Result, Source};

const ROWS: usize = 200;
const COLUMNS: usize = 300;

/// Stores `(ROWS, COLUMNS)` bytes in any of three ways, and counts those that it gives.
#[derive(Clone, Default)]
struct Counted {
    given: Arc<AtomicUsize>,
    position: usize,
    damaged_row: Option<usize>,
}

fn byte(position: usize) -> u8 {
    (position % 251) as u8
}

impl ReadAt for Counted {
    fn size(&self) -> u64 {
        (ROWS * COLUMNS) as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        self.given.fetch_add(buffer.len(), SeqCst);
        buffer.iter_mut().zip(offset as usize..).for_each(|(to, position)| *to = byte(position));
        Ok(())
    }
}

impl Read for Counted {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.read_at(self.position as u64, buffer)?;
        self.position += buffer.len();
        Ok(buffer.len())
    }
}

impl Compressed for Counted {
    fn open(&self) -> Result<Box<dyn Read + Send>> {
        Ok(Box::new(self.clone()))
    }
}

/// One strip, which is decoded from its start.
impl Decoder for Counted {
    fn granule(&self) -> usize {
        ROWS
    }

    fn decode(&self, output: &mut Output<'_>, _: &Context) -> Result<()> {
        let end = output.rows().bounds().end;
        if self.damaged_row.is_some_and(|row| row < end) {
            return Err(Error::damaged("the strip is cut short"));
        }
        let mut strip = vec![0; end * COLUMNS];
        self.read_at(0, &mut strip)?;
        output.put_rows(0, &strip)
    }
}

#[test]
fn rows_that_are_stored_together_are_read_once() {
    let (store, shape) = (Counted::default(), [ROWS, COLUMNS]);
    let raw = |layout| Entry::raw("", DType::U8, &shape, layout).unwrap();
    let compressed = || Layout::compressed(store.clone(), store.size());
    for entry in [
        raw(Layout::new(Source::from_reader(store.clone())).fortran_order()),
        raw(compressed().fortran_order()),
        raw(compressed().fortran_order()).cast(DType::F32).unwrap().select("1:, ::2").unwrap(),
        raw(compressed()).select("::-1").unwrap(),
        raw(compressed()).select(":, 7").unwrap(),
        Entry::decoded("", DType::U8, &shape, store.clone()).unwrap(),
    ] {
        let whole = entry.read().unwrap();
        for rows in [1, 7] {
            store.given.store(0, SeqCst);
            let batches = entry.batches(rows).unwrap();
            let bytes: Vec<u8> =
                batches.flat_map(|batch| batch.unwrap().bytes().to_vec()).collect();
            assert!(bytes == **whole.bytes());
            assert!(store.given.load(SeqCst) <= ROWS * COLUMNS, "{:?} bytes", store.given);
        }
    }
}

#[test]
fn reading_ahead_loses_no_row_before_damage() {
    let store = Counted { damaged_row: Some(150), ..Counted::default() };
    let entry = Entry::decoded("", DType::U8, &[ROWS, COLUMNS], store).unwrap();
    let outcomes: Vec<bool> = entry.batches(1).unwrap().map(|row| row.is_ok()).collect();
    assert_eq!(outcomes, [vec![true; 150], vec![false]].concat());
}

#[test]
fn a_stream_gets_what_was_written_even_after_a_seek() {
    for len in [10, 20 << 20] {
        let mut stream = Vec::new();
        stream_with(&mut stream, true, |sink| {
            sink.write_all(&vec![1; len])?;
            sink.rewind()?;
            Ok(sink.write_all(&[2])?)
        })
        .unwrap();
        assert_eq!((stream.len(), stream[0], stream[len - 1]), (len, 2, 1));
    }
    let seek = stream_with(io::sink(), false, |sink| {
        Ok(sink.write_all(&[1]).and_then(|()| sink.rewind())?)
    });
    assert_eq!(seek.unwrap_err().kind(), ErrorKind::Unsupported);
}

/// Python runs its signal handlers on one thread only.
#[test]
fn an_interrupt_that_only_the_caller_sees_reaches_the_threads_that_it_waits_for() {
    let caller = thread::current().id();
    let stalled = Arc::new(AtomicUsize::new(0));
    let seen = stalled.clone();
    let should_stop = move || thread::current().id() == caller && seen.load(SeqCst) > 0;
    let context = Context::new().with_threads(2).with_interrupt(should_stop);
    let outcome = context.for_each(0..2, |_| {
        // The caller's item ends once the other thread is in its own, which never does.
        while thread::current().id() != caller {
            stalled.store(1, SeqCst);
            context.check_interrupt()?;
            thread::yield_now();
        }
        while stalled.load(SeqCst) == 0 {
            thread::yield_now();
        }
        Ok(())
    });
    assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Interrupted);
}
