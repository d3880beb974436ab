//! The weights of a Keras 3 model: an HDF5 file inside a zip file.

use std::io;

use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Error, Format, Result, Source};

use crate::format::Hdf5;

const WEIGHTS: &str = "model.weights.h5";

/// The weights in a `.keras` file, named as in the HDF5 file that it holds.
///
/// It is never detected: by itself such a file opens as the zip file that it is.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Keras;

impl Keras {
    /// The format, which has no options.
    pub fn new() -> Self {
        Self
    }
}

impl Format for Keras {
    fn name(&self) -> &'static str {
        "keras"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &[]
    }

    fn sniff(&self, _: &[u8], _: &Source) -> Confidence {
        Confidence::No
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let members = zt_zip::members(source, context)?;
        let weights = members.iter().find(|member| member.name() == WEIGHTS).ok_or_else(|| {
            Error::unsupported(format!("the zip file holds no {WEIGHTS}; open it with no format"))
        })?;
        let weights = weights.open()?;
        let mut archive = Hdf5.parse(&weights.source(context)?, context)?;
        // One CRC covers all datasets, so a read of one cannot check it.
        archive.add_check(move |_| weights.entry(WEIGHTS)?.write_to(io::sink()));
        Ok(archive)
    }
}
