//! Flags that several commands share.

use clap::Args;
use zt::image::{Color, Filter};
use zt::{Context, DType, Limits, OpenOptions};
use zt_flags::Resize;

/// What the flags of every command come to.
pub(crate) struct Setup {
    pub(crate) context: Context,
    pub(crate) opening: OpenOptions,
}

#[derive(Args)]
#[command(next_help_heading = "Reading")]
pub(crate) struct Global {
    /// Give what can be decoded of a damaged image, sound or movie, with a warning
    #[arg(long, global = true)]
    salvage: bool,
    /// Read files as this format, whatever their content suggests
    #[arg(long, global = true, value_name = "FORMAT")]
    input_format: Option<String>,
    /// Use at most N threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// The most that one read may allocate, such as 16G [default: 4G, or 4 times the file]
    #[arg(long, global = true, value_name = "BYTES", value_parser = zt_flags::bytes)]
    max_decoded_bytes: Option<u64>,
    /// The most that a file's header or index may take [default: 256M]
    #[arg(long, global = true, value_name = "BYTES", value_parser = zt_flags::bytes)]
    max_header_bytes: Option<u64>,
    /// The most entries that a file may list [default: 4194304]
    #[arg(long, global = true, value_name = "N")]
    max_entries: Option<u64>,
    /// How deep a file's structures may nest [default: 128]
    #[arg(long, global = true, value_name = "N")]
    max_depth: Option<u64>,
    /// The most pixels in a picture or a frame that is decoded [default: no limit]
    #[arg(long, global = true, value_name = "N")]
    max_pixels: Option<u64>,
    #[cfg(feature = "http")]
    #[command(flatten)]
    remote: Remote,
}

#[cfg(feature = "http")]
#[derive(Args)]
#[command(next_help_heading = "URLs")]
struct Remote {
    /// Send this header, such as "Authorization: Bearer ..."; repeat for several
    #[arg(long, global = true, value_name = "NAME: VALUE")]
    header: Vec<String>,
    /// How long to wait for a server's next bytes [default: 30]
    #[arg(long, global = true, value_name = "SECONDS", value_parser = zt_flags::duration)]
    timeout: Option<std::time::Duration>,
    /// How often to repeat a request that fails [default: 4]
    #[arg(long, global = true, value_name = "N")]
    retries: Option<u32>,
}

impl Global {
    pub(crate) fn setup(&self) -> zt::Result<Setup> {
        let limits = set(Limits::new(), self.max_decoded_bytes, Limits::max_decoded_bytes);
        let limits = set(limits, self.max_header_bytes, Limits::max_header_bytes);
        let limits = set(limits, self.max_entries, Limits::max_entries);
        let limits = set(limits, self.max_depth, Limits::max_depth);
        let limits = set(limits, self.max_pixels, Limits::max_pixels);
        let threads = self.threads.map_or(0, usize::from);
        let context = Context::new().with_limits(limits).with_threads(threads);
        let context = context.with_interrupt(crate::signals::is_received);
        let opening = OpenOptions::new().context(context.clone()).salvage(self.salvage);
        let opening = set(opening, self.input_format.as_deref(), OpenOptions::format);
        #[cfg(feature = "http")]
        let opening = self.remote.apply(opening)?;
        Ok(Setup { context, opening })
    }
}

#[cfg(feature = "http")]
impl Remote {
    fn apply(&self, mut options: OpenOptions) -> zt::Result<OpenOptions> {
        for header in &self.header {
            // Not a value parser, whose message would repeat the secret.
            let (name, value) = header
                .split_once(':')
                .ok_or_else(|| zt::Error::invalid("--header takes a name, a colon and a value"))?;
            options = options.header(name.trim(), value.trim());
        }
        let http = set(zt::Http::new(), self.timeout, zt::Http::timeout);
        Ok(options.http(set(http, self.retries, zt::Http::retries)))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Pictures, in the order in which they apply")]
pub(crate) struct Pictures {
    /// Take this frame of an animation or a movie
    #[arg(long, value_name = "N")]
    frame: Option<usize>,
    /// Apply the EXIF orientation, or a video's rotation
    #[arg(long)]
    orient: bool,
    /// Convert to gray, rgb, rgba or rgb16, or take a palette's index
    #[arg(long, value_name = "COLOR")]
    color: Option<Color>,
    /// Keep this part
    #[arg(long, value_name = "TOP,LEFT,HEIGHT,WIDTH", value_parser = zt_flags::region)]
    crop: Option<[usize; 4]>,
    /// Resize to this height and width, such as 224x224, or the shorter side to this, such as 256
    #[arg(long, value_name = "HxW|SIDE", value_parser = zt_flags::resize)]
    resize: Option<Resize>,
    /// Resize with bilinear, bicubic, lanczos or nearest [default: bilinear]
    #[arg(long, requires = "resize")]
    filter: Option<Filter>,
    /// Let --resize use JPEG's scaled decode: faster, with slightly different pixels
    #[arg(long, requires = "resize")]
    draft: bool,
    /// Keep the middle, of this height and width
    #[arg(long, value_name = "HxW", value_parser = zt_flags::size)]
    center_crop: Option<(usize, usize)>,
    /// Flip left to right
    #[arg(long)]
    flip: bool,
    /// Give (value / full scale - mean) / std: 0.485,0.456,0.406:0.229,0.224,0.225
    #[arg(long, value_name = "MEAN:STD", allow_hyphen_values = true, value_parser = zt_flags::normalization)]
    normalize: Option<[Vec<f64>; 2]>,
    /// Give (C, H, W) in place of (H, W, C)
    #[arg(long)]
    channels_first: bool,
}

impl Pictures {
    pub(crate) fn apply(&self, options: OpenOptions) -> OpenOptions {
        let options = options.draft(self.draft).orient(self.orient).flip(self.flip);
        let options = set(options, self.frame, OpenOptions::frame);
        let options = set(options, self.color, OpenOptions::color);
        let options = set(options, self.filter, OpenOptions::filter);
        let options = set(options, self.crop, |options, [top, left, height, width]| {
            options.crop(top, left, height, width)
        });
        let options = set(options, self.resize, |options, resize| match resize {
            Resize::To(height, width) => options.resize(height, width),
            Resize::Shorter(side) => options.resize_shorter(side),
        });
        let options = set(options, self.center_crop, |options, (height, width)| {
            options.center_crop(height, width)
        });
        set(options, self.normalize.as_ref(), |options, [mean, std]| options.normalize(mean, std))
            .channels_first(self.channels_first)
    }

    /// How many pixels each picture has in the end, if the flags settle it.
    pub(crate) fn area(&self) -> Option<usize> {
        let (height, width) = match (self.center_crop, self.resize, self.crop) {
            (Some(size), ..) => size,
            (_, Some(Resize::To(height, width)), _) | (_, None, Some([_, _, height, width])) => {
                (height, width)
            }
            _ => return None,
        };
        Some(height.saturating_mul(width))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Audio and video")]
pub(crate) struct Timing {
    /// Take a window of time: 1.5:3, :10 or 60:
    #[arg(long, value_name = "START:END", allow_hyphen_values = true, value_parser = zt_flags::seconds)]
    pub(crate) seconds: Option<(f64, Option<f64>)>,
    /// Resample audio to this rate; for a plain array, the rate that it has
    #[arg(long, value_name = "HZ", value_parser = clap::value_parser!(u32).range(1..))]
    pub(crate) rate: Option<u32>,
    /// Average the channels of audio
    #[arg(long)]
    pub(crate) mono: bool,
    /// Take this many evenly spaced frames of a video
    #[arg(long, value_name = "N", conflicts_with = "fps")]
    pub(crate) frames: Option<usize>,
    /// Take this many frames a second of a video; for other frames, the speed at which they play
    #[arg(long, value_name = "FPS", value_parser = zt_flags::positive)]
    pub(crate) fps: Option<f64>,
}

impl Timing {
    pub(crate) fn apply(&self, options: OpenOptions) -> OpenOptions {
        let options =
            set(options, self.seconds, |options, (start, end)| options.seconds(start, end));
        let options = set(options.mono(self.mono), self.rate, OpenOptions::rate);
        set(set(options, self.frames, OpenOptions::frames), self.fps, OpenOptions::fps)
    }
}

#[derive(Args)]
#[command(next_help_heading = "Scans")]
pub(crate) struct Scans {
    /// Give DICOM and NIfTI as float32, with their slope and intercept applied
    #[arg(long)]
    rescale: bool,
    /// Make this window of a DICOM's rescaled values black to white: 40,400 or stored
    #[cfg(feature = "dicom")]
    #[arg(long, value_name = "CENTER,WIDTH", allow_hyphen_values = true, value_parser = window)]
    window: Option<zt::dicom::Window>,
}

#[cfg(feature = "dicom")]
fn window(text: &str) -> zt_flags::Parsed<zt::dicom::Window> {
    use zt::dicom::Window;
    Ok(zt_flags::window(text)?
        .map_or(Window::Stored, |(center, width)| Window::At { center, width }))
}

impl Scans {
    pub(crate) fn apply(&self, options: OpenOptions) -> OpenOptions {
        #[cfg(feature = "dicom")]
        let options = set(options, self.window, OpenOptions::window);
        options.rescale(self.rescale)
    }
}

#[derive(Args)]
pub(crate) struct Cast {
    /// Cast to this type, such as float16; quantized blocks are dequantized
    #[arg(long, value_parser = zt_flags::dtype)]
    pub(crate) dtype: Option<DType>,
}

/// Sets an option on a builder, if its flag was given.
pub(crate) fn set<B, T>(builder: B, value: Option<T>, setter: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => setter(builder, value),
        None => builder,
    }
}
