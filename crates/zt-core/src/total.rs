//! The limit on all the entries of a file together.

use std::collections::HashMap;
use std::sync::Arc;

use crate::origin::Origin;
use crate::{Archive, ErrorKind, Result};

/// Reading everything.
impl Archive {
    /// Checks, before a loop that reads every entry, that together they are not implausibly large
    /// for their file: over the limit on decoded bytes, and over a million times its size.
    /// Verifying, encoding and saving do so themselves. It reads the header of every entry.
    ///
    /// # Errors
    /// If they are. An entry that is unreadable, or too large by itself, is left to fail alone.
    pub fn check_total_bytes(&self) -> Result<()> {
        if self.entries().len() < 2 {
            return Ok(());
        }
        // The entries may be gathered from several files, each of which answers for its own.
        let mut totals = Vec::<(&Origin, u64)>::new();
        let mut positions = HashMap::new();
        for entry in self.entries() {
            let Some(origin) = entry.origin() else { continue };
            origin.context.check_interrupt()?;
            let len = match entry.guard(|| entry.expanded_len()) {
                Ok(len) if len > 0 && origin.context.check_streamed_bytes(len).is_ok() => len,
                Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
                _ => continue,
            };
            let position = *positions.entry(Arc::as_ptr(origin)).or_insert(totals.len());
            match totals.get_mut(position) {
                Some((_, total)) => *total = total.saturating_add(len),
                None => totals.push((origin, len)),
            }
        }
        totals.into_iter().try_for_each(|(origin, total)| {
            origin.context.check_total_bytes(total).map_err(|error| origin.locate(error))
        })
    }
}
