//! One file of a collection.

use std::io::Read;
use std::path::{Path, PathBuf};

use zt_core::{Bytes, Context, Error, Result, Source};

use crate::IntoSource;

/// One file of a collection, which opens wherever a path does.
#[derive(Clone, Debug)]
pub struct Member {
    pub(super) name: String,
    pub(super) place: Place,
}

#[derive(Clone, Debug)]
pub(super) enum Place {
    /// Not opened yet, so that a list of members holds no file descriptors.
    File(PathBuf),
    Inside(Source),
    /// A member that cannot be unpacked costs no other.
    Lost(Error),
}

impl Member {
    /// A member of the file `outer`. Its source is called `outer:name`, which is never a path
    /// that anything is opened by.
    pub(super) fn inside(outer: Option<&Path>, name: String, content: Result<Source>) -> Self {
        let label = match outer {
            Some(outer) => format!("{}:{name}", outer.display()),
            None => name.clone(),
        };
        let place = match content {
            Ok(source) => Place::Inside(source.with_name(label)),
            Err(error) => Place::Lost(error.with_path(label)),
        };
        Self { name, place }
    }

    /// The name as stored, or the path below the folder, with `/` between its parts.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Where a folder's member lies. Those of a tar or a zip lie nowhere.
    pub fn path(&self) -> Option<&Path> {
        match &self.place {
            Place::File(path) => Some(path),
            _ => None,
        }
    }

    /// The member's content, for one that is no array, such as a label or a caption.
    ///
    /// # Errors
    /// If it cannot be read.
    pub fn bytes(&self) -> Result<Bytes> {
        let source = self.into_source(&Context::new())?;
        source.bytes(0, source.size())
    }
}

impl IntoSource for &Member {
    fn into_source(self, _: &Context) -> Result<Source> {
        match &self.place {
            Place::File(path) => Source::open(path),
            Place::Inside(source) => Ok(source.clone()),
            Place::Lost(error) => Err(error.clone()),
        }
    }
}

impl IntoSource for Member {
    fn into_source(self, context: &Context) -> Result<Source> {
        (&self).into_source(context)
    }
}

/// Reads a member of `len` bytes. The buffer grows with what really arrives, so a false length
/// allocates little.
pub(super) fn read_whole(content: impl Read, len: u64, context: &Context) -> Result<Source> {
    const MAX_RESERVED: u64 = 16 << 20;
    context.check_decoded_bytes(len)?;
    let mut bytes = Vec::with_capacity(len.min(MAX_RESERVED) as usize);
    // One byte more lets a zip reader reach its end, where it checks the CRC.
    content.take(len.saturating_add(1)).read_to_end(&mut bytes).map_err(Error::from_codec)?;
    if bytes.len() as u64 != len {
        return Err(Error::damaged(format!("it has {} of its {len} bytes", bytes.len())));
    }
    Ok(Source::from_bytes(bytes))
}
