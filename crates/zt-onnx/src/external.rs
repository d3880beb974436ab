//! Tensor data in files beside the model.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use zt_core::{Error, ReadAt, Result, Source};

/// Writers align tensors to at most this, the granularity of mappings on Windows.
const MAX_PADDING: u64 = 64 << 10;

pub(crate) struct Sidecars<'a> {
    model: &'a Source,
    files: BTreeMap<String, Sidecar>,
}

struct Sidecar {
    source: Source,
    /// The start and end of every tensor so far.
    taken: BTreeSet<(u64, u64)>,
}

impl<'a> Sidecars<'a> {
    pub(crate) fn new(model: &'a Source) -> Self {
        Self { model, files: BTreeMap::new() }
    }

    /// The bytes that a tensor's `external_data` points to: `len` of them, unless it says otherwise.
    pub(crate) fn locate(&mut self, pairs: &[(String, String)], len: u64) -> Result<Source> {
        let get = |key: &str| pairs.iter().rfind(|pair| pair.0 == key).map(|pair| &pair.1);
        let number = |key: &str| {
            get(key).map(|text| text.trim().parse::<u64>()).transpose().map_err(|_| {
                Error::damaged(format!("the {key} of the external data is not a number"))
            })
        };
        let location =
            get("location").ok_or_else(|| Error::damaged("the external data has no location"))?;
        let start = number("offset")?.unwrap_or(0);
        // The onnx package takes a length of 0 for none.
        let len = number("length")?.filter(|&stated| stated > 0).unwrap_or(len);

        let mut sidecar = match self.files.remove(location) {
            Some(known) => known,
            None => Sidecar { source: self.open(location)?, taken: BTreeSet::new() },
        };
        let bytes = sidecar.claim(start, len);
        self.files.insert(location.clone(), sidecar);
        bytes.map_err(|error| Error::damaged(format!("{location:?}: {}", error.message())))
    }

    fn open(&self, location: &str) -> Result<Source> {
        if !self.model.is_remote() {
            return self.model.sibling(location);
        }
        let (model, location) = (self.model.clone(), location.to_owned());
        Ok(Source::from_reader(Remote { model, location, opened: OnceLock::new() }))
    }

    /// A remark for each file on disk of which the model uses only a part.
    pub(crate) fn remarks(&self) -> impl Iterator<Item = String> {
        self.files.iter().filter(|_| !self.model.is_remote()).filter_map(|(location, sidecar)| {
            let used: u64 = sidecar.taken.iter().map(|(start, end)| end - start).sum();
            let unused = sidecar.source.size() - used;
            let is_padding = unused < MAX_PADDING * sidecar.taken.len().max(1) as u64;
            (!is_padding).then(|| format!("{unused} bytes of {location:?} belong to no tensor"))
        })
    }
}

impl Sidecar {
    /// Tied tensors may have the very same bytes, but no two may have only some in common.
    fn claim(&mut self, start: u64, len: u64) -> Result<Source> {
        let bytes = self.source.slice(start, len)?;
        let range = (start, start + len);
        if len > 0 {
            let last_before_end = self.taken.range(..(range.1, 0)).next_back();
            if last_before_end.is_some_and(|&other| other != range && other.1 > start) {
                return Err(Error::damaged("its bytes overlap those of another tensor"));
            }
            self.taken.insert(range);
        }
        Ok(bytes)
    }
}

/// A file that is opened when it is first read. Until then any range is taken to lie in it.
struct Remote {
    model: Source,
    location: String,
    opened: OnceLock<Source>,
}

impl ReadAt for Remote {
    fn size(&self) -> u64 {
        i64::MAX as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        let file = match self.opened.get() {
            Some(file) => file,
            None => {
                self.model.sibling(&self.location).map(|file| self.opened.get_or_init(|| file))?
            }
        };
        file.read_at(offset, buffer)
    }
}
