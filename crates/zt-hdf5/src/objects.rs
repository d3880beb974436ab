//! The objects of a file, each read once however many links lead to it.

use std::collections::HashMap;
use std::rc::Rc;

use zt_core::{Attributes, Context, Entry, Error, Result};

use crate::attribute::AttributeReader;
use crate::contain::contain;
use crate::dataset::Datasets;
use crate::dimensions::Extent;
use crate::group::{self, Link, Target};
use crate::header::{Header, Kind};
use crate::metadata::Metadata;
use crate::shared::Shared;
use crate::structure::global_heap::GlobalHeap;
use crate::superblock::Superblock;

/// How many soft links the HDF5 library follows in one path.
const MAX_SOFT_LINKS: usize = 16;

pub(crate) struct Object {
    pub(crate) content: Content,
    /// Empty for a dataset, whose entry has them.
    pub(crate) attributes: Attributes,
    /// Why some attributes are missing.
    pub(crate) problems: Vec<Error>,
}

pub(crate) enum Content {
    /// The links, sorted by name.
    Group(Vec<Link>),
    /// An entry that is yet to be named.
    Dataset(Entry, Extent),
    NamedType,
}

pub(crate) struct Objects<'a> {
    pub(crate) metadata: Metadata<'a>,
    root: u64,
    shared: Shared,
    heap: GlobalHeap,
    datasets: Datasets,
    known: HashMap<u64, Result<Rc<Object>>>,
}

impl<'a> Objects<'a> {
    pub(crate) fn new(superblock: &Superblock, context: &'a Context) -> Self {
        Self {
            metadata: Metadata::new(&superblock.file, context),
            root: superblock.root,
            shared: Shared::new(superblock.extension),
            heap: GlobalHeap::default(),
            datasets: Datasets::new(superblock.file.clone()),
            known: HashMap::new(),
        }
    }

    pub(crate) fn get(&mut self, address: u64) -> Result<Rc<Object>> {
        if let Some(known) = self.known.get(&address) {
            return known.clone();
        }
        let object = self.read(address).map(Rc::new);
        self.known.insert(address, object.clone());
        object
    }

    fn read(&mut self, address: u64) -> Result<Object> {
        let Self { metadata, shared, heap, datasets, .. } = self;
        let header = Header::read(metadata, address)?;
        let mut scales = Vec::new();
        let (mut attributes, problems) =
            AttributeReader { metadata, shared, heap, scales: &mut scales }.read(&header)?;
        // No field says what an object is: its messages do (specification, IV.A.2).
        let content = if group::is_group(&header) {
            Content::Group(group::links(metadata, &header)?)
        } else if header.has(Kind::LAYOUT) || header.has(Kind::DATASPACE) {
            let (entry, shape) =
                datasets.read(metadata, shared, &header, &mut attributes).or_else(|error| {
                    contain(error).map(|error| (Entry::unreadable("", error), Vec::new()))
                })?;
            // MATLAB 7.3 stores its columns as rows.
            if attributes.get("MATLAB_class").is_some() {
                attributes.insert("axes_reversed", true);
            }
            let entry = entry.with_attributes(std::mem::take(&mut attributes));
            Content::Dataset(entry, Extent { shape, scales })
        } else if header.has(Kind::DATATYPE) {
            Content::NamedType
        } else {
            return Err(Error::damaged("it is neither a group, a dataset nor a type"));
        };
        Ok(Object { content, attributes, problems })
    }

    /// The address that a link in `group` leads to.
    pub(crate) fn follow(&mut self, group: u64, target: &Target) -> Result<u64> {
        self.follow_within(group, target, &mut { MAX_SOFT_LINKS })
    }

    fn follow_within(&mut self, group: u64, target: &Target, hops: &mut usize) -> Result<u64> {
        let path = match target {
            Target::Hard(address) => return Ok(*address),
            Target::Soft(path) => path,
            Target::External => {
                return Err(Error::unsupported(
                    "it is a link to another file, which is not followed",
                ));
            }
        };
        self.metadata.reserve(path.len())?;
        *hops = hops.checked_sub(1).ok_or_else(|| {
            Error::unsupported("it is a soft link in a cycle, or too long a chain")
        })?;
        let dangling = || Error::unsupported(format!("it is a soft link to the missing {path:?}"));
        let mut address = if path.starts_with('/') { self.root } else { group };
        for step in path.split('/').filter(|step| !matches!(*step, "" | ".")) {
            let object = self.get(address)?;
            let Content::Group(links) = &object.content else { return Err(dangling()) };
            let found = links.binary_search_by(|link| link.name.as_str().cmp(step));
            let link = &links[found.map_err(|_| dangling())?];
            address = self.follow_within(address, &link.target, hops)?;
        }
        Ok(address)
    }
}
