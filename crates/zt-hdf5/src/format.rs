//! The format as a whole.

use std::path::Path;

use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Format, Result, Source};

use crate::superblock::{self, SIGNATURE, Superblock};
use crate::tree;

/// The HDF5 format, which netCDF-4, MATLAB 7.3 and Keras files are in too. It is read, not written.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Hdf5;

impl Hdf5 {
    /// The format, which has no options.
    pub fn new() -> Self {
        Self
    }
}

impl Format for Hdf5 {
    fn name(&self) -> &'static str {
        "hdf5"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["h5", "hdf5", "mat"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        if head.starts_with(&SIGNATURE) {
            return Confidence::Certain;
        }
        let is_in_head = superblock::places(head.len() as u64)
            .any(|place| head[place as usize..].starts_with(&SIGNATURE));
        // A longer user block may hold anything, but is mostly padding.
        let is_padded = head[head.len() / 2..].iter().all(|&byte| byte == 0);
        let is_named = source.name().and_then(Path::extension).is_some_and(|extension| {
            self.extensions().iter().any(|known| extension.eq_ignore_ascii_case(known))
        });
        Confidence::Likely
            .when(is_in_head || (is_padded || is_named) && superblock::find(source).is_ok())
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let superblock = Superblock::read(source)?;
        let mut archive = tree::list(&superblock, context)?;
        if superblock.user_block > 0 && &source.array(0)? == b"MATLAB 7.3" {
            archive.attributes_mut().insert("axes_reversed", true);
        }
        if superblock.is_open_for_writing {
            archive.add_remark("a writer has the file open, or never closed it");
        }
        if let len @ 1.. = superblock.user_block {
            archive.add_remark(format!(
                "the user block, {len} bytes before the HDF5 data, is not read"
            ));
        }
        if let len @ 1.. = superblock.trailing {
            archive.add_remark(format!("{len} bytes follow the HDF5 data and are not read"));
        }
        Ok(archive)
    }
}
