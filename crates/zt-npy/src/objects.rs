//! Arrays of Python objects, which NumPy pickles.

use zt_core::{Archive, Context, Error, Result, Source};
use zt_pickle::{Listing, NoTensors};

use crate::header::{Header, MAGIC, refuse_objects};

/// The opcode with which protocols 2 to 5 start.
const PROTO: u8 = 0x80;

impl Header {
    /// Lists an array of objects, given the whole `file` that starts with this header. Nothing that
    /// the pickle names is called.
    ///
    /// Arrays inside it become entries, and numbers and strings attributes. They are named by their
    /// keys and positions, joined with dots, after `prefix` if there is one.
    ///
    /// # Errors
    /// If the pickle is malformed or over the limits, or holds no array that can be read.
    pub fn list_objects(
        &self,
        prefix: Option<&str>,
        file: &Source,
        context: &Context,
    ) -> Result<Archive> {
        let body = file.slice(self.len, file.size().saturating_sub(self.len))?;
        if body.array(0)? != [PROTO] {
            return Err(refuse_objects("this one is of no protocol that zt knows"));
        }
        let mut reader = body.reader();
        let pickle = zt_pickle::load(&body, &mut reader, context.limits())?;
        let mut listing = Listing::new(context);
        zt_pickle::walk(&pickle, prefix, &NoTensors, &mut listing)?;
        let mut archive = listing.into_archive();
        if archive.entries().iter().all(|entry| entry.error().is_some()) {
            return Err(refuse_objects("this one has none"));
        }
        if body.array(reader.position()).is_ok_and(|next| next == *MAGIC) {
            return Err(Error::unsupported(
                "another array follows the objects; save each by itself",
            ));
        }
        if let spare @ 1.. = reader.remaining() {
            archive.add_remark(format!("{spare} bytes follow the objects and are not read"));
        }
        Ok(archive)
    }
}
