//! Remarks, warnings and salvage, and what protects a user's format from its own mistakes.

use zt_core::codec::{Confidence, Decoder, Output};
use zt_core::{
    Archive, Axis, Context, DType, Entry, Error, ErrorKind, Format, Result, Source, Tensor,
};

type Work = fn(&mut Output<'_>, &Context) -> Result<()>;

/// A format, and the decoder of its one entry of four bytes.
#[derive(Clone, Copy)]
struct Four(Work);

impl Decoder for Four {
    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        self.0(output, context)
    }
}

impl Format for Four {
    fn name(&self) -> &'static str {
        "four"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &[]
    }

    fn sniff(&self, _: &[u8], _: &Source) -> Confidence {
        Confidence::No
    }

    fn parse(&self, _: &Source, _: &Context) -> Result<Archive> {
        Ok(Entry::decoded("data", DType::U8, &[4], *self)?.into())
    }
}

fn open(work: Work, salvage: bool) -> Archive {
    let source = Source::from_bytes(vec![0_u8]).with_name("a.four");
    Four(work).open(&source, &Context::new().with_salvage(salvage)).unwrap()
}

fn read(archive: &Archive) -> Result<Tensor> {
    archive.primary()?.read()
}

#[test]
fn a_remark_costs_a_read_nothing_and_verify_passes_with_it() {
    let archive = open(
        |output, context| {
            context.remark("no end marker");
            output.put_rows(0, &[1, 2, 3, 4])
        },
        false,
    );
    assert!(read(&archive).unwrap().warnings().is_empty());
    assert_eq!(archive.verify().unwrap().remarks(), ["no end marker"]);
}

#[test]
fn a_warning_comes_once_with_the_array_and_fails_verify() {
    let archive = open(
        |output, context| {
            context.warn("it stops short")?;
            output.put_rows(0, &[1, 2, 3, 4])
        },
        false,
    );
    read(&archive).unwrap();
    let warnings: Vec<_> =
        read(&archive).unwrap().warnings().iter().map(ToString::to_string).collect();
    assert_eq!(warnings, ["a.four: damaged four: it stops short"]);
    assert_eq!(archive.verify().unwrap_err().kind(), ErrorKind::Damaged);
}

#[test]
fn lost_values_are_an_error_that_names_salvage_and_then_a_warning() {
    let work: Work = |output, context| {
        context.salvage(Error::damaged("cut"), "rows 2 to 3 are zeros")?;
        output.put_rows(0, &[1, 2, 0, 0])
    };
    assert!(read(&open(work, false)).unwrap_err().message().contains("salvage"));
    let salvaged = read(&open(work, true)).unwrap();
    assert_eq!(salvaged.warnings()[0].message(), "cut; rows 2 to 3 are zeros");
    assert!(open(work, true).verify().is_err());
}

#[test]
fn salvage_passes_over_neither_a_panic_nor_a_limit() {
    let panics: Work = |_, context| {
        let error = context.for_each([()], |()| panic!("a bug")).unwrap_err();
        context.salvage(error, "zeros")
    };
    assert!(read(&open(panics, true)).unwrap_err().is_panic());
    let is_over: Work =
        |_, context| context.salvage(Error::new(ErrorKind::LimitExceeded, "large"), "zeros");
    assert_eq!(read(&open(is_over, true)).unwrap_err().kind(), ErrorKind::LimitExceeded);
}

#[test]
fn a_decoder_that_ignores_the_selection_still_gives_the_rows_selected() {
    let archive = open(
        |output, _| {
            output.bytes()?.iter_mut().zip(10..).for_each(|(byte, value)| *byte = value);
            Ok(())
        },
        false,
    );
    let part = archive.primary().unwrap().select("2:").unwrap();
    assert_eq!(part.read().unwrap().as_slice::<u8>().unwrap(), [12, 13]);
    let rows = part.batches(1).unwrap().map(|row| row.unwrap().bytes()[0]);
    assert_eq!(rows.collect::<Vec<_>>(), [12, 13]);
}

fn grid() -> Entry {
    let values = Tensor::from_vec(&[3, 2], vec![0_u8, 1, 2, 3, 4, 5]).unwrap();
    Entry::from_tensor("grid", values).with_axes(&[Axis::Height, Axis::Width])
}

#[test]
fn a_deferred_entry_keeps_the_selection_and_the_axes_of_the_one_it_is_given() {
    let column = Entry::deferred("column", || grid().select("::-1, 1"));
    assert_eq!(column.read().unwrap().as_slice::<u8>().unwrap(), [5, 3, 1]);
    assert_eq!(column.select("1:").unwrap().read().unwrap().as_slice::<u8>().unwrap(), [3, 1]);
    assert_eq!(column.axes(), Some(vec![Axis::Height]));
}

#[test]
fn an_entry_with_an_obstacle_has_a_shape_but_neither_reads_nor_vouches_for_its_file() {
    let blocked = grid().with_obstacle(Error::unsupported("no codec"));
    assert_eq!(blocked.exact_shape().unwrap(), [3, 2]);
    assert_eq!(blocked.error().unwrap().message(), "no codec");
    assert!(blocked.select(0).unwrap().read().is_err() && grid().error().is_none());
    let mut movie = Archive::from(blocked);
    movie.push(grid().with_name("timestamps")).unwrap();
    movie.set_primary("grid");
    assert_eq!(movie.verify().unwrap_err().message(), "no codec");
}
