//! `zt batch`.

use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use zt::codec::{Sink, save_with};
use zt::npy::RowWriter;
use zt::{Context, DType, Error, Result};

use crate::arguments::Pictures;
use crate::inputs::{self, Input};
use crate::{Status, terminal};

/// About how much is decoded before it is written out.
const BLOCK_BYTES: usize = 32 << 20;

#[derive(Args)]
#[command(mut_arg("resize", |resize| resize.required(true)))]
pub(crate) struct Batch {
    /// Images, and folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The array to write; OUT.files.txt lists the image of each row
    #[arg(short, long, value_name = "OUT.npy", value_parser = parse_output)]
    output: PathBuf,
    /// What to do about an image that cannot be read
    #[arg(long, value_enum, default_value_t)]
    on_error: OnError,
    #[command(flatten)]
    pictures: Pictures,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum)]
enum OnError {
    /// Write nothing
    #[default]
    Stop,
    /// Report it and leave it out
    Skip,
}

fn parse_output(text: &str) -> Result<PathBuf, &'static str> {
    let path = PathBuf::from(text);
    if path.extension().is_some_and(|found| found.eq_ignore_ascii_case("npy")) {
        Ok(path)
    } else {
        Err("expected a .npy file")
    }
}

#[derive(Default)]
struct Tally {
    rows: usize,
    failed: usize,
    strays: usize,
}

impl Batch {
    pub(crate) fn run(&self, context: &Context) -> Result<Status> {
        let inputs = inputs::expand(&self.paths);
        // Not the bare `.txt`, which beside `train.npy` is likely to be the user's own list.
        let list_path = self.output.with_extension("files.txt");
        let tally = save_with(&list_path, |list| {
            save_with(&self.output, |array| self.fill(&inputs, array, list, context))
        })?;
        let mut summary = format!(
            "{} in {}",
            terminal::count(tally.rows, "image", "images"),
            self.output.display()
        );
        summary += &format!(", listed in {}", list_path.display());
        for (files, what) in [(tally.failed, "failed"), (tally.strays, "skipped as not images")] {
            if files > 0 {
                summary += &format!("; {files} {what}");
            }
        }
        terminal::print(terminal::escape(summary) + "\n").map(|()| Status::Fine)
    }

    fn fill(
        &self,
        inputs: &[Input],
        array: &mut Sink<'_>,
        list: &mut Sink<'_>,
        context: &Context,
    ) -> Result<Tally> {
        let options = self.pictures.options(context);
        let nothing = options.load_batch(&inputs[..0])?.array;
        let row_shape = &nothing.shape()[1..];
        let block_len =
            (BLOCK_BYTES / DType::U8.byte_len(row_shape)?).clamp(1, 256).max(context.threads());
        let mut writer = RowWriter::new(array, DType::U8, row_shape)?;
        let bar = terminal::progress(inputs.len()).with_finish(indicatif::ProgressFinish::AndClear);
        let mut tally = Tally::default();
        for block in inputs.chunks(block_len) {
            let batch = options.load_batch(block)?;
            for (index, error) in batch.errors {
                if block[index].is_stray(&error) {
                    tally.strays += 1;
                    continue;
                }
                bar.suspend(|| terminal::complain(&error));
                if self.on_error == OnError::Stop {
                    return Err(Error::invalid(
                        "not written; --on-error skip leaves such images out",
                    ));
                }
                tally.failed += 1;
            }
            for &index in &batch.indices {
                let name = block[index].name();
                let path = name.as_os_str().as_encoded_bytes();
                let lines: Vec<&[u8]> = path.split(|&byte| byte == b'\n').collect();
                list.write_all(&[&lines.join(&b"\\n"[..])[..], b"\n"].concat())?;
            }
            tally.rows += batch.indices.len();
            writer.push(batch.array)?;
            bar.inc(block.len() as u64);
        }
        if tally.rows == 0 {
            return Err(Error::invalid("no image could be read, so nothing is written"));
        }
        // The array takes its place first, so the list must not be able to fail after that.
        list.flush()?;
        writer.finish().map(|_| tally)
    }
}
