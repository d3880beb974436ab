//! `zt convert`.

use std::path::PathBuf;

use clap::Args;
use zt::{
    Archive, Context, Entry, Error, ErrorKind, IntoSource, OpenOptions, Result, SaveOptions,
    Selection, Tensor,
};

use crate::arguments::{Pictures, set};
use crate::inputs::Input;
use crate::{Status, terminal};

#[derive(Args)]
pub(crate) struct Convert {
    /// A file, a URL, or - for standard input
    input: PathBuf,
    /// The file to write, whose extension names the format, or - for standard output
    output: PathBuf,
    /// Take only this entry; repeat for several
    #[arg(long)]
    name: Vec<String>,
    /// Take a part, as NumPy would: 10:20:2,:
    #[arg(long, allow_hyphen_values = true)]
    slice: Option<Selection>,
    /// Take these positions of axis 0, in this order, after any --slice: 3,50,7
    #[arg(long, value_name = "LIST", allow_hyphen_values = true, value_delimiter = ',')]
    take: Option<Vec<i64>>,
    /// Leave out the entries that zt cannot read or the output cannot hold, and say which
    #[arg(long)]
    skip_unreadable: bool,
    #[command(flatten)]
    pictures: Pictures,
    /// Read or write an APNG as a stack of masks, (H, W, N)
    #[arg(long)]
    masks: bool,
    #[command(flatten)]
    sound: Sound,
    #[command(flatten)]
    encoding: Encoding,
}

#[derive(Args)]
#[command(next_help_heading = "Audio and video")]
struct Sound {
    /// Take a window of time: 1.5:3, :10 or 60:
    #[arg(long, value_name = "START:END", allow_hyphen_values = true, value_parser = parse_seconds)]
    seconds: Option<(f64, Option<f64>)>,
    /// Resample audio to this rate; for a plain array, the rate that it has
    #[arg(long, value_name = "HZ", value_parser = clap::value_parser!(u32).range(1..))]
    rate: Option<u32>,
    /// Average the channels of audio
    #[arg(long)]
    mono: bool,
}

#[derive(Args)]
#[command(next_help_heading = "Output")]
struct Encoding {
    /// Write this format, whatever the extension
    #[arg(long)]
    format: Option<String>,
    /// Compress npz, zt and TIFF files
    #[arg(long)]
    compress: bool,
    /// The quality of JPEG, 1 to 100; it makes WebP and JPEG 2000 lossy
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=100))]
    quality: Option<u8>,
    /// The compression level of PNG and TIFF, 0 to 9
    #[arg(long, value_parser = clap::value_parser!(u8).range(0..=9))]
    level: Option<u8>,
    /// The version of a zt container [default: 2]
    #[arg(long, value_name = "VERSION", value_parser = ["1.2", "2"])]
    zt_version: Option<String>,
}

fn parse_seconds(text: &str) -> Result<(f64, Option<f64>), &'static str> {
    let time = |text: &str| match text.trim() {
        "" => Some(None),
        text => text.parse::<f64>().ok().filter(|time| time.is_finite() && *time >= 0.0).map(Some),
    };
    let window = text
        .split_once(':')
        .and_then(|(start, end)| Some((time(start)?.unwrap_or(0.0), time(end)?)));
    let window = window.filter(|(start, end)| end.is_none_or(|end| end >= *start));
    window.ok_or("expected a start and a later end in seconds, such as 1.5:3")
}

impl Encoding {
    fn options(&self, context: &Context) -> SaveOptions {
        let options = SaveOptions::new().context(context.clone()).compress(self.compress);
        let options = set(options, self.format.as_deref(), SaveOptions::format);
        let options = set(options, self.quality, SaveOptions::quality);
        let options = set(options, self.level, SaveOptions::level);
        set(options, self.zt_version.as_deref(), SaveOptions::version)
    }
}

impl Convert {
    pub(crate) fn run(&self, context: &Context) -> Result<Status> {
        let saving = self.encoding.options(context);
        let target = match saving.format_for(&self.output) {
            Err(error) if error.kind() == ErrorKind::InvalidArgument => {
                terminal::complain(&error);
                return Ok(Status::WrongUsage);
            }
            target => target?,
        };
        let source = Input::named(&self.input).into_source(context)?;

        // --masks and --rate go to whichever side they mean something to.
        let is_png = |format: &str| matches!(format, "png" | "apng");
        let writes_masks = self.masks && is_png(target);
        let reads_masks = self.masks && (!writes_masks || is_png(zt::detect(&source)?));
        let has_rate = |archive: Archive| {
            archive.entries().iter().any(|e| e.attributes().get("sample_rate").is_some())
        };
        let (stated_rate, new_rate) = match self.sound.rate {
            Some(rate) if matches!(target, "wav" | "flac") && !has_rate(zt::open(&source)?) => {
                (Some(rate), None)
            }
            rate => (None, rate),
        };
        let opening = self.pictures.options(context).masks(reads_masks).mono(self.sound.mono);
        let opening =
            set(opening, self.sound.seconds, |options, (start, end)| options.seconds(start, end));
        let opening = set(opening, new_rate, OpenOptions::rate);
        let saving = set(saving.masks(writes_masks), stated_rate, SaveOptions::sample_rate);

        let archive = opening.open(source)?;
        let mut chosen = Archive::new();
        *chosen.attributes_mut() = archive.attributes().clone();
        for entry in self.choose(&archive, target)? {
            let entry = self
                .slice
                .iter()
                .try_fold(entry.clone(), |entry, slice| entry.select(slice.clone()))?;
            let entry =
                self.take.iter().try_fold(entry, |entry, take| entry.select(take.clone()))?;
            match self.skip_unreadable.then(|| try_out(&entry, target, &saving)) {
                Some(Err(error)) if error.kind() == ErrorKind::Unsupported => {
                    terminal::note(format_args!(
                        "zt: skipping {:?}: {}",
                        entry.name(),
                        error.message()
                    ));
                }
                _ => chosen.push(entry)?,
            }
        }
        if (new_rate.is_some() || self.sound.mono) && !has_rate(chosen.clone()) {
            return Err(Error::invalid("--rate and --mono apply to audio; add --name audio"));
        }
        // Saving at /dev/stdout would replace the file that the shell has redirected it to.
        if matches!(self.output.to_str(), Some("-" | "/dev/stdout")) {
            terminal::print(saving.encode(chosen)?)?;
        } else {
            saving.save(&self.output, chosen)?;
        }
        Ok(Status::Fine)
    }

    fn choose<'a>(&self, archive: &'a Archive, target: &str) -> Result<Vec<&'a Entry>> {
        if !self.name.is_empty() {
            return self.name.iter().map(|name| archive.entry(name)).collect();
        }
        if holds_many(target) && self.slice.is_none() && self.take.is_none() {
            return Ok(archive.entries().iter().collect());
        }
        let sound = archive.entry("audio").ok().filter(|_| matches!(target, "wav" | "flac"));
        Ok(vec![sound.map_or_else(|| primary(archive), Ok)?])
    }
}

/// The primary entry, or an error that says how to choose one.
pub(crate) fn primary(archive: &Archive) -> Result<&Entry> {
    archive.primary().map_err(|error| match error.path() {
        Some(path) if archive.entries().len() > 1 => {
            Error::new(error.kind(), format!("{}; choose with --name", error.message()))
                .with_path(path)
        }
        _ => error,
    })
}

fn holds_many(format: &str) -> bool {
    matches!(format, "npz" | "safetensors" | "zt")
}

/// Reads the start of an entry, and writes an empty one of its type.
fn try_out(entry: &Entry, target: &str, saving: &SaveOptions) -> Result<()> {
    entry.pieces()?.next().transpose()?;
    if holds_many(target) {
        let empty = Tensor::from_bytes(entry.dtype()?.clone(), &[0], Vec::<u8>::new())?;
        saving.clone().format(target).encode(Entry::from_tensor(entry.name(), empty))?;
    }
    Ok(())
}
