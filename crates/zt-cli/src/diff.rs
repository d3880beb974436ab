//! `zt diff`.

use std::path::PathBuf;

use clap::Args;
use zt::{Archive, Bytes, Context, DType, Entry, Field, Kind, OpenOptions, Pieces, Result};

use crate::inputs::Input;
use crate::terminal::{self, escape};
use crate::{Status, numbers};

#[derive(Args)]
pub(crate) struct Diff {
    /// The first file
    a: PathBuf,
    /// The second file
    b: PathBuf,
    /// Compare only this entry; a file of one entry gives that one
    #[arg(long)]
    name: Option<String>,
}

type Pair<'a> = (Option<&'a Entry>, Option<&'a Entry>);

impl Diff {
    pub(crate) fn run(&self, context: &Context) -> Result<Status> {
        let (a, b) = (Input::named(&self.a), Input::named(&self.b));
        let (a_name, b_name) = (a.name(), b.name());
        let options = OpenOptions::new().context(context.clone());
        let (a, b) = (options.open(&a)?, options.open(&b)?);
        let pairs = self.pair_up(&a, &b)?;
        let differences = context.map(&pairs, |pair| {
            Ok(match *pair {
                (Some(a), Some(b)) => compare(a, b)?.map(|difference| (a.name(), difference)),
                (Some(a), None) => Some((a.name(), format!("only in {}", a_name.display()))),
                (None, b) => b.map(|b| (b.name(), format!("only in {}", b_name.display()))),
            })
        })?;
        let rows: Vec<_> =
            differences.iter().flatten().map(|(name, what)| [escape(name), escape(what)]).collect();
        let entries = terminal::count(pairs.len(), "entry", "entries");
        if rows.is_empty() {
            return terminal::print(format!("equal: {entries}\n")).map(|()| Status::Fine);
        }
        // The files differ whether or not anyone reads how.
        let _ = terminal::print(format!(
            "{}different: {} of {entries}\n",
            terminal::table("", &rows),
            rows.len()
        ));
        Ok(Status::Failed)
    }

    /// Entries pair up by name, except that the only ones of two files always do.
    fn pair_up<'a>(&self, a: &'a Archive, b: &'a Archive) -> Result<Vec<Pair<'a>>> {
        if let Some(name) = &self.name {
            let pick = |archive: &'a Archive| match archive.entries() {
                [only] => Ok(only),
                _ => archive.entry(name),
            };
            return Ok(vec![(Some(pick(a)?), Some(pick(b)?))]);
        }
        if let ([a], [b]) = (a.entries(), b.entries()) {
            return Ok(vec![(Some(a), Some(b))]);
        }
        let from_a = a.entries().iter().map(|entry| (Some(entry), b.entry(entry.name()).ok()));
        let only_b = b
            .entries()
            .iter()
            .filter(|entry| a.entry(entry.name()).is_err())
            .map(|entry| (None, Some(entry)));
        Ok(from_a.chain(only_b).collect())
    }
}

/// Elements are equal when their bytes are, so a NaN equals itself and 0.0 differs from -0.0.
fn compare(a: &Entry, b: &Entry) -> Result<Option<String>> {
    let (dtype, shape) = (a.dtype()?, a.exact_shape()?);
    if dtype != b.dtype()? {
        return Ok(Some(format!("dtype {dtype} against {}", b.dtype()?)));
    }
    if shape != b.exact_shape()? {
        return Ok(Some(format!(
            "shape {} against {}",
            terminal::shape(&shape),
            terminal::shape(&b.exact_shape()?)
        )));
    }
    let (mut a, mut b) = (Cursor::new(a)?, Cursor::new(b)?);
    let (size, number) = (dtype.size(), numbers::reader(dtype));
    let (mut differing, mut largest) = (0_usize, 0.0_f64);
    loop {
        let len = a.available()?.min(b.available()?);
        if len == 0 {
            break;
        }
        let (left, right) = (a.take(len), b.take(len));
        if left == right {
            continue;
        }
        for (x, y) in left.chunks(size).zip(right.chunks(size)).filter(|(x, y)| differ(dtype, x, y))
        {
            differing += 1;
            let gap = number.map_or(f64::NAN, |number| (number(x) - number(y)).abs());
            largest = if gap.is_nan() || gap > largest { gap } else { largest };
        }
    }
    let (one, many) =
        if dtype.block_len() == 1 { ("element", "elements") } else { ("block", "blocks") };
    let total = terminal::count(dtype.byte_len(&shape)? / size.max(1), one, many);
    let by = if largest.is_nan() || largest == 0.0 {
        String::new()
    } else {
        format!(", by at most {:?}", largest as f32)
    };
    Ok((differing > 0).then(|| format!("{differing} of {total} differ{by}")))
}

/// A record's padding is no part of its value.
fn differ(dtype: &DType, x: &[u8], y: &[u8]) -> bool {
    let in_field = |field: &Field| {
        let size = field.dtype().size().max(1);
        x[field.range()]
            .chunks(size)
            .zip(y[field.range()].chunks(size))
            .any(|(x, y)| differ(field.dtype(), x, y))
    };
    x != y && (dtype.kind() != Kind::Record || dtype.fields().iter().any(in_field))
}

/// Lets two entries whose pieces are of different sizes be read in step.
struct Cursor {
    pieces: Pieces,
    piece: Bytes,
    position: usize,
}

impl Cursor {
    fn new(entry: &Entry) -> Result<Self> {
        Ok(Self { pieces: entry.pieces()?, piece: Vec::<u8>::new().into(), position: 0 })
    }

    fn available(&mut self) -> Result<usize> {
        if self.position == self.piece.len()
            && let Some(piece) = self.pieces.next()
        {
            (self.piece, self.position) = (piece?, 0);
        }
        Ok(self.piece.len() - self.position)
    }

    fn take(&mut self, len: usize) -> &[u8] {
        self.position += len;
        &self.piece[self.position - len..self.position]
    }
}
