//! `zt formats`.

use zt::{Content, Format, Result};

use crate::inputs::FORMATS;
use crate::status::Status;
use crate::terminal;

pub(crate) fn run() -> Result<Status> {
    let row = |format: &dyn Format| {
        let support = match zt::missing_feature(format.name()) {
            Some(feature) => format!("needs the {feature:?} feature"),
            None if format.can_write() => "read, write".into(),
            None if Content::of(format.name()) == Some(Content::Drawing) => "probe".into(),
            None => "read".into(),
        };
        let extensions: Vec<String> =
            format.extensions().iter().map(|extension| format!(".{extension}")).collect();
        [format.name().to_owned(), support, extensions.join(" ")]
    };
    let mut rows = vec![["format", "support", "extensions"].map(String::from)];
    rows.extend(FORMATS.formats().map(row));
    terminal::print(terminal::table("", &rows)).map(|()| Status::Fine)
}
