//! Options given as names and values, which are spelled as the command's flags are.

use std::str::FromStr;

use zt::{Context, DType, Error, Limits, OpenOptions, Result, SaveOptions};
use zt_flags::{Parsed, Resize};

const OPENING: &str = "format, dtype, names, strip_prefix, salvage, map, threads, max_decoded_bytes, \
    max_header_bytes, max_entries, max_depth, max_pixels, frame, orient, color, crop, resize, filter, draft, \
    center_crop, flip, normalize, channels_first, masks, seconds, rate, mono, frames, fps and rescale, \
    with the \"dicom\" feature window and series, and with the \"http\" feature header, timeout and retries";

const SAVING: &str = "format, compress, quality, level, masks, rate, fps, affine, chunks, version, \
    max_shard_bytes and threads";

/// One option.
#[derive(Clone, Copy)]
struct Setting<'a> {
    name: &'a str,
    value: &'a str,
}

impl Setting<'_> {
    fn refuse(self, expected: &str) -> Error {
        Error::invalid(format!("the option {} cannot be {:?}: {expected}", self.name, self.value))
    }

    fn unknown(self, known: &str) -> Error {
        // A name that is no word may be a header with its secret, put in the wrong place.
        let is_word =
            self.name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
        let name = if is_word { self.name } else { "of that name" };
        Error::invalid(format!("there is no option {name}; the options are {known}"))
    }

    fn flag(self) -> Result<bool> {
        match self.value {
            "true" | "1" => Ok(true),
            "false" | "0" => Ok(false),
            _ => Err(self.refuse("expected true or false")),
        }
    }

    fn number<T: FromStr>(self) -> Result<T> {
        self.value.trim().parse().map_err(|_| self.refuse("expected a number in its range"))
    }

    fn parse<T>(self, parse: fn(&str) -> Parsed<T>) -> Result<T> {
        parse(self.value).map_err(|expected| self.refuse(expected))
    }
}

pub(crate) fn dtype(name: &str) -> Result<DType> {
    zt_flags::dtype(name)
        .map_err(|expected| Error::invalid(format!("{name:?} is no dtype: {expected}")))
}

pub(crate) struct Opening {
    pub(crate) options: OpenOptions,
    pub(crate) is_mapped: bool,
}

impl Opening {
    pub(crate) fn parse(pairs: &[(&str, &str)]) -> Result<Self> {
        let (mut options, mut is_mapped) = (OpenOptions::new(), false);
        let mut names = Vec::new();
        let (mut context, mut limits) = (Context::new(), Limits::new());
        #[cfg(feature = "http")]
        let mut http = zt::Http::new();
        for &(name, value) in pairs {
            let setting = Setting { name, value };
            match name {
                "names" => names.push(value),
                "map" => is_mapped = setting.flag()?,
                "threads" => context = context.with_threads(setting.number()?),
                "max_decoded_bytes" => {
                    limits = limits.max_decoded_bytes(setting.parse(zt_flags::bytes)?)
                }
                "max_header_bytes" => {
                    limits = limits.max_header_bytes(setting.parse(zt_flags::bytes)?)
                }
                "max_entries" => limits = limits.max_entries(setting.number()?),
                "max_depth" => limits = limits.max_depth(setting.number()?),
                "max_pixels" => limits = limits.max_pixels(setting.number()?),
                #[cfg(feature = "http")]
                "timeout" => http = http.timeout(setting.parse(zt_flags::duration)?),
                #[cfg(feature = "http")]
                "retries" => http = http.retries(setting.number()?),
                #[cfg(feature = "http")]
                "header" => {
                    let malformed = || Error::invalid("the option header takes \"Name: value\"");
                    let (name, value) = value.split_once(':').ok_or_else(malformed)?;
                    options = options.header(name, value);
                }
                _ => options = reading(options, setting)?,
            }
        }
        if !names.is_empty() {
            options = options.names(names);
        }
        #[cfg(feature = "http")]
        let options = options.http(http);
        Ok(Self { options: options.context(context.with_limits(limits)), is_mapped })
    }
}

/// The options that choose or change what is read.
fn reading(options: OpenOptions, setting: Setting<'_>) -> Result<OpenOptions> {
    Ok(match setting.name {
        "format" => options.format(setting.value),
        "dtype" => options.dtype(dtype(setting.value)?),
        "strip_prefix" => options.strip_prefix(setting.flag()?),
        "salvage" => options.salvage(setting.flag()?),
        "frame" => options.frame(setting.number()?),
        "orient" => options.orient(setting.flag()?),
        "color" => options.color(setting.value.parse()?),
        "crop" => {
            let [top, left, height, width] = setting.parse(zt_flags::region)?;
            options.crop(top, left, height, width)
        }
        "resize" => match setting.parse(zt_flags::resize)? {
            Resize::To(height, width) => options.resize(height, width),
            Resize::Shorter(side) => options.resize_shorter(side),
        },
        "filter" => options.filter(setting.value.parse()?),
        "draft" => options.draft(setting.flag()?),
        "center_crop" => {
            let (height, width) = setting.parse(zt_flags::size)?;
            options.center_crop(height, width)
        }
        "flip" => options.flip(setting.flag()?),
        "normalize" => {
            let [mean, std] = setting.parse(zt_flags::normalization)?;
            options.normalize(&mean, &std)
        }
        "channels_first" => options.channels_first(setting.flag()?),
        "masks" => options.masks(setting.flag()?),
        "seconds" => {
            let (start, end) = setting.parse(zt_flags::seconds)?;
            options.seconds(start, end)
        }
        "rate" => options.rate(setting.number()?),
        "mono" => options.mono(setting.flag()?),
        "frames" => options.frames(setting.number()?),
        "fps" => options.fps(setting.number()?),
        "rescale" => options.rescale(setting.flag()?),
        #[cfg(feature = "dicom")]
        "window" => options.window(match setting.parse(zt_flags::window)? {
            Some((center, width)) => zt::dicom::Window::At { center, width },
            None => zt::dicom::Window::Stored,
        }),
        #[cfg(feature = "dicom")]
        "series" => options.series(Some(setting.value).filter(|wanted| !wanted.is_empty())),
        _ => return Err(setting.unknown(OPENING)),
    })
}

pub(crate) fn saving(pairs: &[(&str, &str)]) -> Result<SaveOptions> {
    let mut options = SaveOptions::new();
    for &(name, value) in pairs {
        let setting = Setting { name, value };
        options = match name {
            "format" => options.format(value),
            "compress" => options.compress(setting.flag()?),
            "quality" => options.quality(setting.number()?),
            "level" => options.level(setting.number()?),
            "masks" => options.masks(setting.flag()?),
            "rate" => options.sample_rate(setting.number()?),
            "fps" => options.fps(setting.number()?),
            "affine" => options.affine(setting.parse(zt_flags::affine)?),
            "chunks" => {
                let lengths = zt_flags::list(value)
                    .ok_or_else(|| setting.refuse("expected lengths, such as 64,64"))?;
                options.chunks(&lengths)
            }
            "version" => options.version(value),
            "max_shard_bytes" => options.max_shard_bytes(setting.parse(zt_flags::bytes)?),
            "threads" => options.context(Context::new().with_threads(setting.number()?)),
            _ => return Err(setting.unknown(SAVING)),
        };
    }
    Ok(options)
}
