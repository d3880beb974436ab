//! Text for people.

use std::fmt::Display;
use std::io::{self, Write};

use indicatif::{ProgressBar, ProgressStyle};

/// Replaces the characters with which a name from a file could drive or reorder a terminal.
pub(crate) fn escape(text: impl Display) -> String {
    let mut escaped = String::new();
    for character in text.to_string().chars() {
        if character.is_control()
            || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
        {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped
}

/// Writes to standard output. Unlike `print!`, it does not panic on a closed pipe.
pub(crate) fn print(text: impl AsRef<[u8]>) -> zt::Result<()> {
    let mut output = io::stdout().lock();
    Ok(output.write_all(text.as_ref()).and_then(|()| output.flush())?)
}

/// Writes a line to standard error, where a failure has nowhere left to be reported.
pub(crate) fn note(text: impl Display) {
    let _ = writeln!(io::stderr(), "{}", escape(text));
}

pub(crate) fn complain(error: &zt::Error) {
    note(format_args!("zt: {error}"));
}

pub(crate) fn warn<'a>(warnings: impl IntoIterator<Item = &'a zt::Warning>) {
    warnings.into_iter().for_each(|warning| note(format_args!("zt: warning: {warning}")));
}

/// Whether whoever read the output has gone, as `head` does.
pub(crate) fn is_closed_pipe(error: &zt::Error) -> bool {
    error.io_error().is_some_and(|cause| cause.kind() == io::ErrorKind::BrokenPipe)
}

/// A bar on standard error, or a count if the total is unknown. It is drawn only at a terminal.
pub(crate) fn progress(files: Option<usize>) -> ProgressBar {
    let (bar, template) = match files {
        Some(0 | 1) => return ProgressBar::hidden(),
        Some(files) => {
            (ProgressBar::new(files as u64), "{wide_bar} {human_pos}/{human_len} files, {eta} left")
        }
        None => (ProgressBar::no_length(), "{human_pos} files"),
    };
    bar.with_style(
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar()),
    )
}

/// A number to about seven digits, with an exponent if it is very large or small.
pub(crate) fn number(value: f64) -> String {
    let short = value as f32;
    match value.abs() {
        _ if short.is_infinite() || short == 0.0 && value != 0.0 => format!("{value:.6e}"),
        0.0 | 1e-4..1e16 if short.fract() == 0.0 => format!("{value:.1}"),
        1e-4..1e16 => short.to_string(),
        _ => format!("{short:e}"),
    }
}

/// Rows with aligned columns. The last column is not padded.
pub(crate) fn table<const N: usize>(indent: &str, rows: &[[String; N]]) -> String {
    let width = |column: usize| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(80)
    };
    let widths: [usize; N] = std::array::from_fn(width);
    let line = |row: &[String; N]| {
        let cells: String =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}  ")).collect();
        format!("{indent}{}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}

/// A shape as Python prints it, with `?` for an unknown length.
pub(crate) fn shape<T: Into<Option<usize>> + Copy>(shape: &[T]) -> String {
    let lengths: Vec<String> =
        shape.iter().map(|&len| len.into().map_or("?".into(), |len| len.to_string())).collect();
    format!("({}{})", lengths.join(", "), if lengths.len() == 1 { "," } else { "" })
}

/// A count and what it counts, as in `1 file` and `2,048 files`.
pub(crate) fn count(number: impl TryInto<u64>, one: &str, many: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{} {}", indicatif::HumanCount(number), if number == 1 { one } else { many })
}
