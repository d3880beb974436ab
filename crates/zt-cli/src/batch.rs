//! `zt batch`.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use clap::{Args, ValueEnum};
use zt::codec::{Sink, save_with};
use zt::npy::RowWriter;
use zt::{BatchOptions, Error, ErrorKind, OpenOptions, Result, Tensor};

use crate::arguments::{Cast, Pictures, Scans, Setup, Timing, set};
use crate::inputs::{self, Input};
use crate::signals::{self, Litter};
use crate::status::Status;
use crate::terminal;

/// About how many pixels are decoded before they are written out.
const BLOCK_PIXELS: usize = 4 << 20;

#[derive(Args)]
pub(crate) struct Batch {
    /// Files, and folders of them
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// The array to write; OUT.files.txt lists the file of each row
    #[arg(short, long, value_name = "OUT.npy", value_parser = parse_output)]
    output: PathBuf,
    /// What to do about a file that cannot be read
    #[arg(long, value_enum, default_value_t)]
    on_error: OnError,
    /// Look inside tar, tar.gz and zip files
    #[arg(long)]
    members: bool,
    /// Take this entry of each file, such as audio or video; OUT.lengths.npy has the true lengths
    #[arg(long)]
    name: Option<String>,
    /// Crop a random part of this share of the area, such as 0.08:1; OUT.crops.npy lists them
    #[arg(long, value_name = "MIN:MAX", value_parser = zt_flags::areas)]
    random_crop: Option<(f64, f64)>,
    /// Flip half of the rows; OUT.flips.npy says which
    #[arg(long)]
    random_flip: bool,
    /// Fix the random crops and flips
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    #[command(flatten)]
    cast: Cast,
    #[command(flatten)]
    pictures: Pictures,
    #[command(flatten)]
    timing: Timing,
    #[command(flatten)]
    scans: Scans,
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
    crops: Vec<[usize; 4]>,
    flips: Vec<bool>,
    lengths: Vec<usize>,
}

impl Batch {
    pub(crate) fn run(&self, setup: &Setup) -> Result<Status> {
        let opening =
            self.timing.apply(self.pictures.apply(self.scans.apply(setup.opening.clone())));
        let options = BatchOptions::new(set(opening, self.cast.dtype.clone(), OpenOptions::dtype));
        let options = set(options, self.name.as_deref(), BatchOptions::name);
        let options =
            set(options, self.random_crop, |options, (min, max)| options.random_crop(min, max));
        let options = set(options, self.seed, BatchOptions::seed).random_flip(self.random_flip);

        let mut files = inputs::expand(&self.paths);
        // A checkpoint or a store among the pictures is passed over, as an npy is.
        files.retain(|file| !file.is_folder());
        let bar = terminal::progress((!self.members).then_some(files.len()));
        // The files that were handed to the stream and have not come back.
        let pending = RefCell::new(BTreeMap::new());
        let inputs = inputs::with_members(files, self.members, setup).enumerate();
        let inputs = inputs.map(|(position, input)| {
            pending.borrow_mut().insert(position, input.label());
            Ok(input)
        });
        let blocks = match options.stream(inputs, self.block_len(setup)) {
            Err(error) if error.kind() == ErrorKind::InvalidArgument => {
                terminal::complain(&error);
                return Ok(Status::WrongUsage);
            }
            blocks => blocks?,
        };
        let take = |position| {
            bar.inc(1);
            pending.borrow_mut().remove(&position)
        };
        // Not the bare `.txt`, which beside `train.npy` is likely to be the user's own list.
        let list_path = self.output.with_extension("files.txt");
        let tally = signals::deferred(Litter::File, || {
            save_with(&list_path, |list| {
                save_with(&self.output, |array| self.fill(blocks, take, &bar, array, list))
            })
        });
        bar.finish_and_clear();
        let tally = tally?;
        self.save_beside(&tally)?;

        let (one, many) =
            if tally.lengths.is_empty() { ("image", "images") } else { ("file", "files") };
        let (rows, output) = (terminal::count(tally.rows, one, many), self.output.display());
        let mut summary = format!("{rows} in {output}, listed in {}", list_path.display());
        let strays = if tally.lengths.is_empty() { "skipped as not images" } else { "skipped" };
        for (files, what) in [(tally.failed, "failed"), (tally.strays, strays)] {
            if files > 0 {
                summary += &format!("; {files} {what}");
            }
        }
        terminal::print(terminal::escape(summary) + "\n").map(|()| Status::Fine)
    }

    /// Rows that are padded to the longest must all be in one block.
    fn block_len(&self, setup: &Setup) -> usize {
        let is_picture =
            self.name.as_deref().is_none_or(|name| name == "image") && self.timing.fps.is_none();
        match self.pictures.area().filter(|_| is_picture || self.timing.frames.is_some()) {
            Some(area) => {
                let pixels = area.saturating_mul(self.timing.frames.unwrap_or(1)).max(1);
                (BLOCK_PIXELS / pixels).clamp(1, 256).max(setup.context.threads())
            }
            None => usize::MAX,
        }
    }

    fn fill(
        &self,
        blocks: impl Iterator<Item = Result<zt::Batch>>,
        take: impl Fn(usize) -> Option<Input>,
        bar: &indicatif::ProgressBar,
        array: &mut Sink<'_>,
        list: &mut Sink<'_>,
    ) -> Result<Tally> {
        let (mut tally, mut array, mut writer) = (Tally::default(), Some(array), None);
        for block in blocks {
            let block = block?;
            for (position, error) in &block.errors {
                if take(*position).is_some_and(|input| input.is_stray(error)) {
                    tally.strays += 1;
                    continue;
                }
                bar.suspend(|| terminal::complain(error));
                if self.on_error == OnError::Stop {
                    return Err(Error::invalid(
                        "not written; --on-error skip leaves such files out",
                    ));
                }
                tally.failed += 1;
            }
            bar.suspend(|| terminal::warn(block.warnings.iter().map(|(_, warning)| warning)));
            for input in block.indices.iter().filter_map(|&position| take(position)) {
                let name = input.name();
                let path = name.as_os_str().as_encoded_bytes();
                let lines: Vec<&[u8]> = path.split(|&byte| byte == b'\n').collect();
                list.write_all(&[&lines.join(&b"\\n"[..])[..], b"\n"].concat())?;
            }
            if block.indices.is_empty() {
                continue;
            }
            tally.rows += block.indices.len();
            tally.crops.extend(block.crops);
            tally.flips.extend(block.flips);
            tally.lengths.extend(block.lengths);
            if let Some(sink) = array.take() {
                let (dtype, shape) = (block.array.dtype().clone(), block.array.shape());
                writer = Some(RowWriter::new(sink, dtype, &shape[1..])?);
            }
            if let Some(writer) = &mut writer {
                writer.push(block.array)?;
            }
        }
        let writer =
            writer.ok_or_else(|| Error::invalid("no file could be read, so nothing is written"))?;
        // The array takes its place first, so the list must not be able to fail after that.
        list.flush()?;
        writer.finish().map(|_| tally)
    }

    fn save_beside(&self, tally: &Tally) -> Result<()> {
        let integers = |values: &[usize]| values.iter().map(|&value| value as i64).collect();
        let arrays = [
            (
                "crops.npy",
                Tensor::from_vec::<i64>(
                    &[tally.crops.len(), 4],
                    integers(tally.crops.as_flattened()),
                )?,
            ),
            ("flips.npy", Tensor::from_vec(&[tally.flips.len()], tally.flips.clone())?),
            (
                "lengths.npy",
                Tensor::from_vec::<i64>(&[tally.lengths.len()], integers(&tally.lengths))?,
            ),
        ];
        let mut given = arrays.iter().filter(|(_, array)| !array.bytes().is_empty());
        given.try_for_each(|(suffix, array)| zt::save(self.output.with_extension(suffix), array))
    }
}
