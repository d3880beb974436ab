//! `zt formats`.

use zt::{Format, OpenOptions, Result};

use crate::{Status, terminal};

pub(crate) fn run() -> Result<Status> {
    let row = |format: &dyn Format| {
        let support = match zt::missing_feature(format.name()) {
            Some(feature) => format!("needs the {feature:?} feature"),
            None if format.can_write() => "read, write".into(),
            None if matches!(format.name(), "wmf" | "emf") => "probe".into(),
            None => "read".into(),
        };
        let extensions: Vec<String> =
            format.extensions().iter().map(|extension| format!(".{extension}")).collect();
        [format.name().to_owned(), support, extensions.join(" ")]
    };
    let mut rows = vec![["format", "support", "extensions"].map(String::from)];
    rows.extend(OpenOptions::new().registry().formats().map(row));
    terminal::print(terminal::table("", &rows)).map(|()| Status::Fine)
}
