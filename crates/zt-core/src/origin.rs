//! Which file an array belongs to.

use std::path::Path;

use crate::{Context, Error, Warning};

static UNLIMITED: Context = Context::unlimited();

/// The file that an entry or archive came from.
#[derive(Debug)]
pub(crate) struct Origin {
    pub(crate) path: Option<Box<Path>>,
    pub(crate) format: &'static str,
    pub(crate) context: Context,
}

impl Origin {
    pub(crate) fn locate(&self, error: Error) -> Error {
        error.located(self.path.as_deref(), Some(self.format))
    }

    pub(crate) fn warnings(&self) -> Vec<Warning> {
        let findings = self.context.findings();
        findings.map(|found| found.warnings(|error| self.locate(error))).unwrap_or_default()
    }

    pub(crate) fn context(origin: Option<&Self>) -> &Context {
        origin.map_or(&UNLIMITED, |origin| &origin.context)
    }
}
