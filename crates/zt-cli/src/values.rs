//! The values of flags, from their text.

use std::str::FromStr;

use zt::DType;

type Parsed<T> = Result<T, &'static str>;

#[derive(Clone, Copy)]
pub(crate) enum Resize {
    To(usize, usize),
    Shorter(usize),
}

fn list<T: FromStr>(text: &str) -> Option<Vec<T>> {
    text.split(',').map(|item| item.trim().parse().ok()).collect()
}

fn side(text: &str) -> Option<usize> {
    text.trim().parse().ok().filter(|&side| side > 0)
}

pub(crate) fn size(text: &str) -> Parsed<(usize, usize)> {
    let size =
        text.split_once(['x', 'X']).and_then(|(height, width)| side(height).zip(side(width)));
    size.ok_or("expected a height and a width, such as 224x224")
}

pub(crate) fn resize(text: &str) -> Parsed<Resize> {
    let pair = size(text).map(|(height, width)| Resize::To(height, width));
    let resize = pair.ok().or_else(|| side(text).map(Resize::Shorter));
    resize.ok_or("expected a height and a width, such as 224x224, or the shorter side, such as 256")
}

pub(crate) fn region(text: &str) -> Parsed<[usize; 4]> {
    let region = list(text).and_then(|numbers| numbers.try_into().ok());
    region.ok_or("expected the top, left, height and width, such as 10,20,100,100")
}

pub(crate) fn normalization(text: &str) -> Parsed<[Vec<f64>; 2]> {
    let lists = text.split_once(':').and_then(|(mean, std)| Some([list(mean)?, list(std)?]));
    lists.ok_or("expected means, a colon and standard deviations, such as 0.5,0.5,0.5:0.2,0.2,0.2")
}

#[cfg(feature = "dicom")]
pub(crate) fn window(text: &str) -> Parsed<zt::dicom::Window> {
    match list(text).as_deref() {
        _ if text == "stored" => Ok(zt::dicom::Window::Stored),
        Some(&[center, width]) => Ok(zt::dicom::Window::At { center, width }),
        _ => Err("expected a centre and a width, such as 40,400, or stored"),
    }
}

pub(crate) fn affine(text: &str) -> Parsed<[[f64; 4]; 3]> {
    match list(text).as_deref().map(<[f64]>::as_chunks) {
        Some((&[x, y, z] | &[x, y, z, [0.0, 0.0, 0.0, 1.0]], [])) => Ok([x, y, z]),
        _ => Err("expected the 12 numbers of three rows, with commas between"),
    }
}

pub(crate) fn areas(text: &str) -> Parsed<(f64, f64)> {
    let areas = text
        .split_once([':', ','])
        .and_then(|(min, max)| positive(min).ok().zip(positive(max).ok()));
    areas.ok_or("expected the least and the greatest share of the area, such as 0.08:1")
}

pub(crate) fn positive(text: &str) -> Parsed<f64> {
    tolerance(text).ok().filter(|&number| number > 0.0).ok_or("expected a number above 0")
}

pub(crate) fn tolerance(text: &str) -> Parsed<f64> {
    let number = text.trim().parse::<f64>().ok();
    number
        .filter(|number| number.is_finite() && *number >= 0.0)
        .ok_or("expected a number of 0 or more")
}

#[cfg(feature = "http")]
pub(crate) fn duration(text: &str) -> Parsed<std::time::Duration> {
    std::time::Duration::try_from_secs_f64(positive(text)?).map_err(|_| "expected fewer seconds")
}

pub(crate) fn seconds(text: &str) -> Parsed<(f64, Option<f64>)> {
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

pub(crate) fn bytes(text: &str) -> Parsed<u64> {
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

pub(crate) fn dtype(text: &str) -> Parsed<DType> {
    DType::from_name(text).ok_or("expected a type as NumPy or torch names it, such as float16")
}
