//! Keeps a decoder between calls, so that reading frames one by one costs no more than a slice.
//!
//! A decoder holds several frames, and a data set may keep thousands of movies open. So the process
//! keeps only the few that were used last. The list is never waited for: a child that was forked
//! while it was locked goes without.

use std::sync::{Arc, Mutex, Weak};

use crate::cursor::Cursor;

const MAX_PARKED: usize = 8;

/// The oldest first.
static PARKED: Mutex<Vec<(Weak<()>, Cursor)>> = Mutex::new(Vec::new());

/// Stands for one entry. Its decoder is freed with it.
#[derive(Default)]
pub(super) struct Owner(Arc<()>);

impl Owner {
    pub(super) fn unpark(&self) -> Option<Cursor> {
        let mut parked = PARKED.try_lock().ok()?;
        let is_own = |(owner, _): &(Weak<()>, _)| owner.as_ptr() == Arc::as_ptr(&self.0);
        let position = parked.iter().position(is_own)?;
        Some(parked.remove(position).1)
    }

    pub(super) fn suspend(&self, cursor: Cursor) -> Suspended {
        Suspended { owner: Arc::downgrade(&self.0), cursor: Some(cursor) }
    }
}

impl Drop for Owner {
    fn drop(&mut self) {
        self.unpark();
    }
}

/// A decoder between two calls of a streamed read. It is parked when that read ends.
pub(super) struct Suspended {
    owner: Weak<()>,
    cursor: Option<Cursor>,
}

impl Suspended {
    pub(super) fn into_cursor(mut self) -> Option<Cursor> {
        self.cursor.take()
    }
}

impl Drop for Suspended {
    fn drop(&mut self) {
        if let Some(cursor) = self.cursor.take().filter(|_| self.owner.strong_count() > 0)
            && let Ok(mut parked) = PARKED.try_lock()
        {
            parked.retain(|(owner, _)| owner.strong_count() > 0 && !owner.ptr_eq(&self.owner));
            if parked.len() == MAX_PARKED {
                parked.remove(0);
            }
            parked.push((self.owner.clone(), cursor));
        }
    }
}
