//! Every format that zt knows, whether or not this build has it.

mod foreign;
mod outside;
mod row;
mod rows;
mod settings;

use zt_core::{Archive, Context, Error, ErrorKind, Format, Registry, Result, Source};

use self::foreign::name_foreign;
pub(crate) use self::outside::Outside;
pub use self::row::Content;
pub(crate) use self::row::{Follows, Row};
use self::rows::ROWS;
#[cfg(feature = "_image")]
pub(crate) use self::rows::reader;
pub(crate) use self::rows::registry;
pub(crate) use self::settings::{Reading, Writing};

pub(crate) fn row(name: &str) -> Option<&'static Row> {
    ROWS.iter().find(|row| row.name == name)
}

/// The format that a caller names, by its name or one of its extensions.
pub(crate) fn by_name<'a>(registry: &'a Registry, name: &str) -> Result<&'a dyn Format> {
    registry.by_name(name).ok_or_else(|| Error::invalid(format!("there is no format {name:?}")))
}

/// The format that is `named`, or else that of the content. A failure says whether the file is a
/// picture all the same.
pub(crate) fn choose<'a>(
    registry: &'a Registry,
    source: &Source,
    named: Option<&str>,
) -> Result<&'a dyn Format, (Error, bool)> {
    match named {
        Some(name) => by_name(registry, name).map_err(|error| (error, false)),
        None => registry.detect(source).map_err(|error| name_foreign(error, source, registry)),
    }
}

/// Opens `source` as the format that [`choose`] gives.
pub(crate) fn open(
    registry: &Registry,
    source: &Source,
    named: Option<&str>,
    context: &Context,
) -> Result<Archive> {
    if let Some(name) = named {
        return by_name(registry, name)?.open(source, context);
    }
    registry.open(source, context).map_err(|error| match error.kind() {
        // If it is detection that failed, there may be a name for the content.
        ErrorKind::Damaged | ErrorKind::UnknownFormat => {
            choose(registry, source, None).err().map_or(error, |(named, _)| named)
        }
        _ => error,
    })
}

/// The format that shares the extension `name` and holds frames too, as APNG does for PNG.
pub(crate) fn animated(name: &str) -> Option<&'static Row> {
    let is_other = |row: &Row| row.name != name && row.extensions.contains(&name);
    ROWS.iter().find(|row| is_other(row) && row.follows(Follows::Fps))
}

/// Whether the format of this name writes one picture, unlike those that [`animated`] gives.
pub(crate) fn is_still(name: &str) -> bool {
    let is_animated = ROWS.iter().any(|row| animated(row.name).is_some_and(|it| it.name == name));
    Content::of(name) == Some(Content::Pictures) && !is_animated
}

/// The Cargo feature that the format of this name needs, if this build lacks it.
pub fn missing_feature(format: &str) -> Option<&'static str> {
    row(format).filter(|row| !row.is_built).map(Row::feature)
}

impl Content {
    /// What the built-in format of this name holds.
    pub fn of(format: &str) -> Option<Self> {
        row(format).map(|row| row.content)
    }
}

/// Fails on the first of the `given` options that `format` does not follow.
pub(crate) fn check_options(
    mut given: impl Iterator<Item = (&'static str, Follows)>,
    format: &str,
    follows: impl Fn(Follows) -> bool,
) -> Result<()> {
    match given.find(|&(_, group)| !follows(group)) {
        Some((option, _)) => {
            Err(Error::invalid(format!("the {option} option does not apply to {format} files")))
        }
        None => Ok(()),
    }
}

#[test]
fn the_catalog_has_the_names_and_extensions_of_the_formats_themselves() {
    for format in registry(&Reading::default(), &Writing::default()).formats() {
        assert_eq!(row(format.name()).map(|row| row.extensions), Some(format.extensions()));
    }
}
