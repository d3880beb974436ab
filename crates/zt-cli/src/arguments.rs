//! Flags that several commands share.

use clap::Args;
use zt::image::Color;
use zt::{Context, Limits, OpenOptions};

#[derive(Args)]
#[command(next_help_heading = "Resources")]
pub(crate) struct Resources {
    /// Use at most N threads [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    threads: Option<u16>,
    /// The most that one read may allocate, such as 16G [default: 4G, or 4 times the file]
    #[arg(long, global = true, value_name = "BYTES", value_parser = parse_bytes)]
    max_decoded_bytes: Option<u64>,
    /// The most that a file's header or index may take [default: 256M]
    #[arg(long, global = true, value_name = "BYTES", value_parser = parse_bytes)]
    max_header_bytes: Option<u64>,
    /// The most entries that a file may list [default: 1048576]
    #[arg(long, global = true, value_name = "N")]
    max_entries: Option<u64>,
    /// How deep a file's structures may nest [default: 128]
    #[arg(long, global = true, value_name = "N")]
    max_depth: Option<u64>,
}

impl Resources {
    pub(crate) fn context(&self) -> Context {
        let limits = set(Limits::new(), self.max_decoded_bytes, Limits::max_decoded_bytes);
        let limits = set(limits, self.max_header_bytes, Limits::max_header_bytes);
        let limits = set(limits, self.max_entries, Limits::max_entries);
        let limits = set(limits, self.max_depth, Limits::max_depth);
        Context::new().with_limits(limits).with_threads(self.threads.map_or(0, usize::from))
    }
}

#[derive(Args)]
#[command(next_help_heading = "Pictures")]
pub(crate) struct Pictures {
    /// Convert to 8-bit gray, rgb or rgba, or take a palette's index
    #[arg(long, value_name = "COLOR")]
    color: Option<Color>,
    /// Resize to this height and width, such as 224x224
    #[arg(long, value_name = "HxW", value_parser = parse_size)]
    pub(crate) resize: Option<(usize, usize)>,
    /// Let --resize use JPEG's scaled decode: faster, with slightly different pixels
    #[arg(long, requires = "resize")]
    draft: bool,
    /// Apply the EXIF orientation, or a video's rotation
    #[arg(long)]
    orient: bool,
}

impl Pictures {
    pub(crate) fn options(&self, context: &Context) -> OpenOptions {
        let options =
            OpenOptions::new().context(context.clone()).draft(self.draft).orient(self.orient);
        let options = set(options, self.color, OpenOptions::color);
        set(options, self.resize, |options, (height, width)| options.resize(height, width))
    }
}

/// Sets an option on a builder, if its flag was given.
pub(crate) fn set<B, T>(builder: B, value: Option<T>, setter: impl FnOnce(B, T) -> B) -> B {
    match value {
        Some(value) => setter(builder, value),
        None => builder,
    }
}

fn parse_size(text: &str) -> Result<(usize, usize), &'static str> {
    let side = |side: &str| side.trim().parse().ok().filter(|&side| side > 0);
    let size =
        text.split_once(['x', 'X']).and_then(|(height, width)| side(height).zip(side(width)));
    size.ok_or("expected a height and a width, such as 224x224")
}

fn parse_bytes(text: &str) -> Result<u64, &'static str> {
    let (digits, unit) = text.split_at(text.bytes().take_while(u8::is_ascii_digit).count());
    let unit = unit.trim().to_ascii_uppercase();
    let power = ["", "K", "M", "G", "T"]
        .iter()
        .position(|known| *known == unit.trim_end_matches(['I', 'B']));
    let bytes = digits
        .parse::<u64>()
        .ok()
        .zip(power)
        .and_then(|(count, power)| count.checked_mul(1 << (10 * power)));
    bytes.ok_or("expected a number of bytes, with K, M, G or T for powers of 1024")
}
