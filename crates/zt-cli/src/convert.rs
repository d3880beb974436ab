//! `zt convert`.

use std::path::PathBuf;

use clap::Args;
use zt::{
    Archive, Content, Context, Entry, Error, ErrorKind, OpenOptions, Result, SaveOptions,
    Selection, Source, Tensor,
};

use crate::arguments::{Cast, Pictures, Scans, Setup, Timing, set};
use crate::inputs::Input;
use crate::signals::{self, Litter};
use crate::status::Status;
use crate::terminal;

#[derive(Args)]
pub(crate) struct Convert {
    /// A file, a model's folder, a URL, or - for standard input
    input: PathBuf,
    /// The file to write, whose extension names the format, or - for standard output
    output: PathBuf,
    /// Take only this entry, or those of a prefix or a glob such as 'model.*'; repeat for several
    #[arg(long)]
    name: Vec<String>,
    /// Take the prefix of --name off the names
    #[arg(long, requires = "name")]
    strip_prefix: bool,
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
    cast: Cast,
    /// Read or write an APNG as a stack of masks, (H, W, N)
    #[arg(long)]
    masks: bool,
    #[command(flatten)]
    pictures: Pictures,
    #[command(flatten)]
    timing: Timing,
    #[command(flatten)]
    scans: Scans,
    /// Stack the DICOM slices of a folder or a zip; give a number or a UID if it has several series
    #[cfg(feature = "dicom")]
    #[arg(long, value_name = "SERIES")]
    series: Option<Option<String>>,
    #[command(flatten)]
    encoding: Encoding,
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
    /// The quality of JPEG and MP4, 1 to 100; it makes WebP, JPEG 2000 and GIF lossy
    #[arg(long, value_parser = clap::value_parser!(u8).range(1..=100))]
    quality: Option<u8>,
    /// The compression level of PNG and TIFF, 0 to 9
    #[arg(long, value_parser = clap::value_parser!(u8).range(0..=9))]
    level: Option<u8>,
    /// The first three rows of a NIfTI volume's affine: 2,0,0,-90,0,2,0,-126,0,0,2,-72
    #[arg(long, value_name = "NUMBERS", allow_hyphen_values = true, value_parser = zt_flags::affine)]
    affine: Option<[[f64; 4]; 3]>,
    /// Split safetensors into shards of at most this size, such as 5G, with an index
    #[arg(long, value_name = "BYTES", value_parser = zt_flags::bytes)]
    max_shard_bytes: Option<u64>,
    /// The shape of a Zarr chunk, such as 64,64
    #[arg(long, value_name = "SHAPE", value_delimiter = ',')]
    chunks: Option<Vec<usize>>,
    /// The version of a zt container [default: 2]
    #[arg(long, value_name = "VERSION", value_parser = ["1.2", "2"])]
    zt_version: Option<String>,
}

impl Encoding {
    fn options(&self, context: &Context) -> SaveOptions {
        let options = SaveOptions::new().context(context.clone()).compress(self.compress);
        let options = set(options, self.format.as_deref(), SaveOptions::format);
        let options = set(options, self.quality, SaveOptions::quality);
        let options = set(options, self.affine, SaveOptions::affine);
        let options = set(options, self.level, SaveOptions::level);
        let options = set(options, self.max_shard_bytes, SaveOptions::max_shard_bytes);
        let options = set(options, self.chunks.as_deref(), SaveOptions::chunks);
        set(options, self.zt_version.as_deref(), SaveOptions::version)
    }
}

fn has_rate(entry: &Entry) -> bool {
    entry.attributes().get("sample_rate").is_some()
}

impl Convert {
    pub(crate) fn run(&self, setup: &Setup) -> Result<Status> {
        let saving = self.encoding.options(&setup.context);
        let target = match saving.format_for(&self.output) {
            Err(error) if error.kind() == ErrorKind::InvalidArgument => {
                terminal::complain(&error);
                return Ok(Status::WrongUsage);
            }
            target => target?,
        };
        let content = Content::of(target).unwrap_or(Content::Array);
        // Standard input can be read only once, and a folder is no source.
        let input = Input::named(&self.input);
        let source = (!self.input.is_dir()).then(|| setup.opening.source(&input)).transpose()?;
        let open = |options: &OpenOptions| match &source {
            Some(source) => options.open(source),
            None => options.open(&input).map_err(|error| self.explain_folder(error)),
        };
        let (opening, saving, resamples) = self.share_out(setup, saving, source.as_ref())?;
        let opening = self.scans.apply(opening);
        #[cfg(feature = "dicom")]
        let opening = set(opening, self.series.as_ref(), |options, choice| {
            options.series(choice.as_deref().filter(|choice| !choice.is_empty()))
        });
        let names = Some(&self.name).filter(|names| !names.is_empty());
        let archive =
            open(&set(opening, names, OpenOptions::names).strip_prefix(self.strip_prefix))?;

        let mut chosen = self.narrow(&archive, content)?;
        if self.skip_unreadable {
            let is_kept = |entry: &&Entry| is_writable(entry, target, &saving);
            let kept = chosen.entries().iter().filter(is_kept).cloned().collect();
            chosen = chosen.with_entries(kept)?;
        }
        if (resamples || self.timing.mono) && !chosen.entries().iter().any(has_rate) {
            return Err(Error::invalid("--rate and --mono apply to audio; add --name audio"));
        }
        if content == Content::Arrays && self.slice.is_none() && self.take.is_none() {
            note_tied(&archive, &chosen);
        }
        // Saving at /dev/stdout would replace the file that the shell has redirected it to.
        let saved = if matches!(self.output.to_str(), Some("-" | "/dev/stdout")) {
            saving.write(std::io::stdout(), chosen)
        } else {
            let is_folder = target == "zarr" || self.encoding.max_shard_bytes.is_some();
            let litter = if is_folder { Litter::Folder } else { Litter::File };
            signals::deferred(litter, || saving.save(&self.output, chosen))
        };
        terminal::warn(&archive.warnings());
        saved.map(|()| Status::Fine)
    }

    fn explain_folder(&self, error: Error) -> Error {
        if error.kind() != ErrorKind::Io || error.path() != Some(&self.input) {
            return error;
        }
        let advice = "name a file or a model's folder, or stack DICOM slices with --series";
        Error::new(error.kind(), format!("{}; {advice}", error.message())).with_path(&self.input)
    }

    /// Gives --masks, --rate and --fps to whichever side they mean something to, and says
    /// whether the rate went to the reader.
    fn share_out(
        &self,
        setup: &Setup,
        saving: SaveOptions,
        source: Option<&Source>,
    ) -> Result<(OpenOptions, SaveOptions, bool)> {
        let plain = || setup.opening.clone();
        let is_read =
            |options: OpenOptions| source.is_some_and(|source| options.open(source).is_ok());
        let is_written = |options: SaveOptions| options.format_for(&self.output).is_ok();
        let writes_masks = self.masks && is_written(saving.clone().masks(true));
        let reads_masks = self.masks
            && (!writes_masks
                || source.map(zt::detect).transpose()?.is_some_and(|format| {
                    SaveOptions::new().format(format).masks(true).format_for("").is_ok()
                }));
        let Timing { rate, fps, .. } = self.timing;
        let stated_rate = rate.filter(|&rate| {
            is_written(saving.clone().sample_rate(rate)) && !is_read(plain().rate(rate))
        });
        // Frames that were taken at a rate play at it too, so that repeated ones keep their places.
        let played_fps = fps.filter(|&fps| is_written(saving.clone().fps(fps)));
        let stated_fps = played_fps.filter(|&fps| !is_read(plain().fps(fps)));
        let timing =
            Timing { rate: rate.xor(stated_rate), fps: fps.xor(stated_fps), ..self.timing };
        let saving = set(saving.masks(writes_masks), stated_rate, SaveOptions::sample_rate);
        let opening = timing.apply(self.pictures.apply(plain())).masks(reads_masks);
        Ok((opening, set(saving, played_fps, SaveOptions::fps), timing.rate.is_some()))
    }

    /// The entries to write, selected and cast.
    fn narrow(&self, archive: &Archive, content: Content) -> Result<Archive> {
        let is_whole = self.slice.is_none() && self.take.is_none();
        let sound = archive.entry("audio").ok();
        let entries = match (content, sound) {
            _ if !self.name.is_empty() => archive.entries().iter().collect(),
            (Content::Arrays, _) if is_whole => archive.entries().iter().collect(),
            (Content::Movie, _) if is_whole && archive.entry("video").is_ok() => {
                let first_tracks = ["video", "timestamps", "audio"];
                first_tracks.iter().filter_map(|name| archive.entry(name).ok()).collect()
            }
            (Content::Sound, Some(sound)) => vec![sound],
            // The primary entry of an Ogg movie is its sound.
            (Content::Pictures | Content::Movie, _) if archive.entry("video").is_ok() => {
                vec![archive.entry("video")?]
            }
            _ => vec![primary(archive)?],
        };
        let mut chosen = Archive::new();
        *chosen.attributes_mut() = archive.attributes().clone();
        for &entry in &entries {
            // Cast first, so that a selection may split the blocks of a quantized entry.
            let mut entry = match &self.cast.dtype {
                Some(dtype) if entries.len() == 1 || entry.is_quantized() => {
                    entry.cast(dtype.clone())?
                }
                _ => entry.clone(),
            };
            if let Some(slice) = &self.slice {
                entry = entry.select(slice.clone())?;
            }
            if let Some(take) = &self.take {
                entry = entry.select(take.clone())?;
            }
            if !is_whole && entry.attributes().get("affine").is_some() {
                terminal::note("zt: the affine is that of the whole volume, so the part has none");
                let kept = entry
                    .attributes()
                    .iter()
                    .filter(|(name, _)| !["affine", "spacing"].contains(name));
                let kept = kept.map(|(name, value)| (name, value.clone())).collect();
                entry = entry.with_attributes(kept);
            }
            chosen.push(entry)?;
        }
        Ok(set(chosen, self.cast.dtype.clone(), Archive::cast))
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

/// Reads the start of an entry and writes an empty one of its type, and says so if that is
/// unsupported. Damage is left to fail the conversion.
fn is_writable(entry: &Entry, target: &str, saving: &SaveOptions) -> bool {
    let try_out = || {
        entry.pieces()?.next().transpose()?;
        if Content::of(target) == Some(Content::Arrays) {
            let empty = Tensor::from_bytes(entry.dtype()?.clone(), &[0], Vec::<u8>::new())?;
            saving.clone().format(target).encode(Entry::from_tensor(entry.name(), empty))?;
        }
        Ok::<(), Error>(())
    };
    match try_out() {
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            terminal::note(format_args!("zt: skipping {:?}: {}", entry.name(), error.message()));
            false
        }
        _ => true,
    }
}

/// No format that zt writes can give one array two names.
fn note_tied(archive: &Archive, chosen: &Archive) {
    for mut names in archive.tied_entries() {
        names.retain(|name| chosen.entry(name).is_ok());
        if names.len() > 1 {
            let names = names.join(", ");
            terminal::note(format_args!("zt: these tied weights are written once each: {names}"));
        }
    }
}
