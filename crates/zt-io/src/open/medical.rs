//! Options for scans.

use super::OpenOptions;

/// Options for scans.
impl OpenOptions {
    /// Gives DICOM and NIfTI as `float32`, with their slope and intercept applied.
    #[must_use]
    pub fn rescale(mut self, rescale: bool) -> Self {
        self.reading.rescale = rescale;
        self
    }

    /// Makes this window of a DICOM's rescaled values the whole range of [`color`](Self::color).
    #[cfg(feature = "dicom")]
    #[must_use]
    pub fn window(mut self, window: zt_dicom::Window) -> Self {
        self.reading.window = Some(window);
        self
    }
}

#[cfg(all(feature = "dicom", feature = "members"))]
mod series {
    use zt_core::{Archive, Context, Result, Source};

    use super::OpenOptions;
    use crate::input::located;
    use crate::{IntoSource, Member, Members, catalog};

    impl OpenOptions {
        /// Opens a folder, a zip or a tar of DICOM slices as one volume, as
        /// [`Dicom::open_series`](zt_dicom::Dicom::open_series) describes. If it holds several
        /// series, `wanted` is the number or the UID of one.
        #[must_use]
        pub fn series(self, wanted: Option<&str>) -> Self {
            Self { series: Some(wanted.map(str::to_owned)), ..self }
        }

        /// `found` is a collection, or the failure to open a folder as a file.
        pub(in crate::open) fn open_series(
            &self,
            found: Result<Source>,
            wanted: Option<&str>,
        ) -> Result<Archive> {
            let (name, members) = match found {
                Ok(source) => {
                    (source.name().map(ToOwned::to_owned), Members::open(source, &self.context)?)
                }
                Err(failure) => match failure.path().filter(|path| path.is_dir()) {
                    Some(folder) => (Some(folder.to_owned()), Members::folder(folder)),
                    None => return Err(failure),
                },
            };
            let open = || {
                self.check()?;
                catalog::check_options(self.reading.given(), "dicom", |group| {
                    self.is_followed("dicom", group)
                })?;
                let (files, context) = (visible(members, &self.context)?, self.context.clone());
                let (count, open) =
                    (files.len(), move |file: usize| (&files[file]).into_source(&context));
                let name = name.as_deref().unwrap_or("the series".as_ref());
                self.finish(self.reading.dicom().open_series(
                    name,
                    count,
                    open,
                    wanted,
                    &self.context,
                )?)
            };
            open().map_err(|error| located(error, name.as_deref()))
        }
    }

    /// The members that a folder would show.
    fn visible(members: Members, context: &Context) -> Result<Vec<Member>> {
        let (mut files, mut unpacked_bytes) = (Vec::new(), 0_u64);
        for member in members {
            let member = member?;
            if zt_paths::is_hidden(member.name()) {
                continue;
            }
            // The members of a zip or a tar are all in memory at once.
            if member.path().is_none() {
                let size = (&member).into_source(context)?.size();
                unpacked_bytes = unpacked_bytes.saturating_add(size);
                context.check_decoded_bytes(unpacked_bytes)?;
            }
            files.push(member);
        }
        Ok(files)
    }
}
