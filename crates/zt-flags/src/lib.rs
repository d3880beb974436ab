//! The values of the command's flags and of the C interface's options, from their text.
//!
//! This crate serves zt's front ends, and may change in any release.

#![forbid(unsafe_code)]
#![allow(clippy::missing_errors_doc, reason = "all fail alike, as `Parsed` says")]

use std::str::FromStr;

use zt_core::DType;

/// A value, or words that say what was expected.
pub type Parsed<T> = Result<T, &'static str>;

/// What a picture is resized to.
#[derive(Clone, Copy, Debug)]
pub enum Resize {
    /// A height and a width.
    To(usize, usize),
    /// The length of the shorter side.
    Shorter(usize),
}

/// Numbers with commas between.
pub fn list<T: FromStr>(text: &str) -> Option<Vec<T>> {
    text.split(',').map(|item| item.trim().parse().ok()).collect()
}

fn side(text: &str) -> Option<usize> {
    text.trim().parse().ok().filter(|&side| side > 0)
}

/// `HEIGHTxWIDTH`.
pub fn size(text: &str) -> Parsed<(usize, usize)> {
    let size =
        text.split_once(['x', 'X']).and_then(|(height, width)| side(height).zip(side(width)));
    size.ok_or("expected a height and a width, such as 224x224")
}

/// A [`size`], or the shorter side.
pub fn resize(text: &str) -> Parsed<Resize> {
    let pair = size(text).map(|(height, width)| Resize::To(height, width));
    let resize = pair.ok().or_else(|| side(text).map(Resize::Shorter));
    resize.ok_or("expected a height and a width, such as 224x224, or the shorter side, such as 256")
}

/// `TOP,LEFT,HEIGHT,WIDTH`.
pub fn region(text: &str) -> Parsed<[usize; 4]> {
    let region = list(text).and_then(|numbers| numbers.try_into().ok());
    region.ok_or("expected the top, left, height and width, such as 10,20,100,100")
}

/// `MEAN:STD`, each a [`list`].
pub fn normalization(text: &str) -> Parsed<[Vec<f64>; 2]> {
    let lists = text.split_once(':').and_then(|(mean, std)| Some([list(mean)?, list(std)?]));
    lists.ok_or("expected means, a colon and standard deviations, such as 0.5,0.5,0.5:0.2,0.2,0.2")
}

/// `CENTER,WIDTH`, or `None` for `stored`.
pub fn window(text: &str) -> Parsed<Option<(f64, f64)>> {
    match list(text).as_deref() {
        _ if text == "stored" => Ok(None),
        Some(&[center, width]) => Ok(Some((center, width))),
        _ => Err("expected a centre and a width, such as 40,400, or stored"),
    }
}

/// Three rows of four numbers, to which the constant fourth may be added.
pub fn affine(text: &str) -> Parsed<[[f64; 4]; 3]> {
    match list(text).as_deref().map(<[f64]>::as_chunks) {
        Some((&[x, y, z] | &[x, y, z, [0.0, 0.0, 0.0, 1.0]], [])) => Ok([x, y, z]),
        _ => Err("expected the 12 numbers of three rows, with commas between"),
    }
}

/// `MIN:MAX`, as shares of an area.
pub fn areas(text: &str) -> Parsed<(f64, f64)> {
    let areas = text
        .split_once([':', ','])
        .and_then(|(min, max)| positive(min).ok().zip(positive(max).ok()));
    areas.ok_or("expected the least and the greatest share of the area, such as 0.08:1")
}

/// A finite number above 0.
pub fn positive(text: &str) -> Parsed<f64> {
    tolerance(text).ok().filter(|&number| number > 0.0).ok_or("expected a number above 0")
}

/// A finite number of 0 or more.
pub fn tolerance(text: &str) -> Parsed<f64> {
    let number = text.trim().parse::<f64>().ok();
    number
        .filter(|number| number.is_finite() && *number >= 0.0)
        .ok_or("expected a number of 0 or more")
}

/// Seconds.
pub fn duration(text: &str) -> Parsed<std::time::Duration> {
    std::time::Duration::try_from_secs_f64(positive(text)?).map_err(|_| "expected fewer seconds")
}

/// `START:END`, of which either may be left out.
pub fn seconds(text: &str) -> Parsed<(f64, Option<f64>)> {
    let time = |text: &str| match text.trim() {
        "" => Some(None),
        text => tolerance(text).ok().map(Some),
    };
    let window = text
        .split_once(':')
        .and_then(|(start, end)| Some((time(start)?.unwrap_or(0.0), time(end)?)));
    let window = window.filter(|(start, end)| end.is_none_or(|end| end >= *start));
    window.ok_or("expected a start and a later end in seconds, such as 1.5:3")
}

/// A count, perhaps with a binary unit: `16G`.
pub fn bytes(text: &str) -> Parsed<u64> {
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

/// The name of a type.
pub fn dtype(text: &str) -> Parsed<DType> {
    DType::from_name(text).ok_or("expected a type as NumPy or torch names it, such as float16")
}
