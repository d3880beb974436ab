//! The [`Format`] itself.

use std::path::Path;

use zt_core::codec::{Confidence, Sink, save_with};
use zt_core::{Archive, Context, Error, Format, Result, Source};

use crate::{read, write};

/// NIfTI. It is written as version 1, unless an axis is too long or the entry was read from
/// version 2.
#[derive(Clone, Debug, Default)]
pub struct Nifti {
    rescale: bool,
    compress: bool,
    affine: Option<[[f64; 4]; 3]>,
}

impl Nifti {
    /// Reads the stored values, and writes them uncompressed.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads `float32` values with the header's slope and intercept applied.
    #[must_use]
    pub fn rescale(self, rescale: bool) -> Self {
        Self { rescale, ..self }
    }

    /// Writes a `.nii.gz`.
    #[must_use]
    pub fn compress(self, compress: bool) -> Self {
        Self { compress, ..self }
    }

    /// Writes these first three rows of the affine, in place of the entry's `affine` attribute.
    /// With neither, it is the identity.
    #[must_use]
    pub fn affine(self, affine: [[f64; 4]; 3]) -> Self {
        Self { affine: Some(affine), ..self }
    }
}

impl Format for Nifti {
    fn name(&self) -> &'static str {
        "nifti"
    }

    /// Not `hdr` and `img`, which many other formats use.
    fn extensions(&self) -> &'static [&'static str] {
        &["nii", "nii.gz"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        let has_header = read::find_header(head).or_else(|| read::header_beside(source)).is_some();
        Confidence::Certain.when(has_header)
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        read::entry(source, self.rescale, context).map(Archive::from)
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        write::write(archive.primary()?, self.affine, self.compress, sink, context)
    }

    fn save(&self, archive: &Archive, path: &Path, context: &Context) -> Result<()> {
        // nibabel goes by the name, and could not open such a file.
        if self.compress && path.extension().is_some_and(|last| last.eq_ignore_ascii_case("nii")) {
            return Err(
                Error::invalid("a compressed NIfTI file must end in .nii.gz").with_path(path)
            );
        }
        save_with(path, |sink| self.write(archive, &mut sink.watched(context), context))
    }
}
