//! Choosing entries by prefix or glob.

use wildmatch::WildMatch;
use zt_core::{Archive, Entry, Result};

/// What joins the parts of a nested name: checkpoints use the first, HDF5 and Zarr the second.
const SEPARATORS: [char; 2] = ['.', '/'];

#[derive(Clone, Debug, Default)]
pub(super) struct Names {
    pub(super) patterns: Option<Vec<String>>,
    pub(super) strips_prefix: bool,
}

impl Names {
    /// The entries chosen, pattern by pattern and then in the file's order.
    pub(super) fn choose(&self, archive: Archive) -> Result<Archive> {
        let Some(patterns) = &self.patterns else { return Ok(archive) };
        let mut seen = std::collections::HashSet::new();
        let mut chosen = Vec::new();
        for pattern in patterns {
            for (entry, rest) in matching(&archive, pattern)? {
                if seen.insert(entry.name()) {
                    let name = if self.strips_prefix { rest } else { entry.name() };
                    chosen.push(entry.clone().with_name(name));
                }
            }
        }
        archive.with_entries(chosen)
    }
}

/// The entries that `pattern` matches, each with its name less the prefix.
fn matching<'a>(archive: &'a Archive, pattern: &str) -> Result<Vec<(&'a Entry, &'a str)>> {
    // A name may itself hold `*`, or be the prefix of another, and then means that one entry.
    let absent = match archive.entry(pattern) {
        Ok(entry) => return Ok(vec![(entry, entry.name())]),
        Err(error) => error,
    };
    // A path may start at the root, unless the names themselves do.
    let is_rooted = |entry: &Entry| entry.name().starts_with('/');
    let relative = pattern.strip_prefix('/').filter(|_| !archive.entries().iter().any(is_rooted));
    let pattern = relative.unwrap_or(pattern);
    let glob = pattern.find(['*', '?']).map(|first| {
        let prefix_len = pattern[..first].rfind(SEPARATORS).map_or(0, |at| at + 1);
        (WildMatch::new(pattern), prefix_len)
    });
    let rest = |name: &'a str| match &glob {
        Some((glob, prefix_len)) => glob.matches(name).then(|| &name[*prefix_len..]),
        None if pattern.ends_with(SEPARATORS) => name.strip_prefix(pattern),
        None => name.strip_prefix(pattern)?.strip_prefix(SEPARATORS),
    };
    let found: Vec<_> =
        archive.entries().iter().filter_map(|entry| Some((entry, rest(entry.name())?))).collect();
    if found.is_empty() { Err(absent) } else { Ok(found) }
}
