//! `torch.distributed.checkpoint`: a pickled `Metadata` that says where each chunk of each tensor
//! lies, and files of such chunks, each a whole file of `torch.save`.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use zt_core::codec::Confidence;
use zt_core::{Archive, Context, DType, Entry, Error, ErrorKind, Format, Result, Source};
use zt_pickle::{Listing, Node};

use crate::chunks::{Chunk, assemble};
use crate::{dtype, zip};

const MODULE: &str = "torch.distributed.checkpoint.metadata";

/// The module is the pickle's first string.
const HEAD_LEN: usize = 64;

/// What describing one chunk may take in memory, besides its names.
const CHUNK_COST: usize = 128;

/// A checkpoint of `torch.distributed.checkpoint`, opened by the `.metadata` in its folder.
///
/// Tensors that were saved in chunks are whole again. A file of chunks is opened when one of them
/// is used, except that what is not a tensor is read at once, and listed as in [`Torch`](crate::Torch).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TorchDistributed;

impl TorchDistributed {
    /// The format, which has no options.
    pub fn new() -> Self {
        Self
    }
}

impl Format for TorchDistributed {
    fn name(&self) -> &'static str {
        "torch-distributed"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &[]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        let mut windows = head[..head.len().min(HEAD_LEN)].windows(MODULE.len());
        Confidence::Certain
            .when(head.starts_with(&[0x80]) && windows.any(|bytes| bytes == MODULE.as_bytes()))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let mut reader = source.reader();
        let pickle = zt_pickle::load(source, &mut reader, context.limits())?;
        let table = |name| pickle.root().field(name).ok_or_else(malformed);
        let mut records = Records { by_key: HashMap::new(), context, held: 0 };
        records.read(table("storage_data")?, source)?;

        let mut listing = Listing::new(context);
        for (name, item) in table("state_dict_metadata")?.pairs() {
            let name = name.text().ok_or_else(malformed)?;
            records.hold(name)?;
            let listed = match item.field("chunks") {
                Some(chunks) => records.tensor(name, item, chunks).map(Some),
                None => records.find(name, None).and_then(|record| {
                    zip::list(&record.open()?, Some(name), &mut listing, context).map(|_| None)
                }),
            };
            match listed {
                Ok(None) => {}
                Ok(Some(entry)) => listing.add_entry(name, entry)?,
                Err(error)
                    if matches!(
                        error.kind(),
                        ErrorKind::LimitExceeded | ErrorKind::Interrupted
                    ) =>
                {
                    return Err(error);
                }
                Err(error) => listing.add_entry(name, Entry::unreadable(name, error))?,
            }
        }
        if let spare @ 1.. = reader.remaining() {
            listing.add_remark(format!("{spare} bytes follow the metadata and are not read"))?;
        }
        Ok(listing.into_archive())
    }
}

fn malformed() -> Error {
    Error::damaged("the checkpoint's metadata is malformed")
}

/// A file of records, opened once.
struct File {
    metadata: Source,
    name: String,
    opened: OnceLock<Source>,
}

/// Where one chunk, or one item that is no tensor, was saved.
#[derive(Clone)]
struct Record {
    file: Arc<File>,
    offset: u64,
    len: u64,
}

impl Record {
    fn open(&self) -> Result<Source> {
        let File { metadata, name, opened } = &*self.file;
        let file = match opened.get() {
            Some(file) => file,
            None => metadata.sibling(name).map(|file| opened.get_or_init(|| file))?,
        };
        let in_file = |error: Error| Error::damaged(format!("{name:?}: {}", error.message()));
        file.slice(self.offset, self.len).map_err(in_file)
    }

    fn chunk(
        self,
        dtype: DType,
        offsets: Vec<usize>,
        shape: Vec<usize>,
        context: Context,
    ) -> Chunk {
        let lacks_checksum = Arc::new(AtomicBool::new(false));
        let (due, flag) = (shape.clone(), lacks_checksum.clone());
        let elements = Entry::deferred("", move || {
            let mut listing = Listing::new(&context);
            let has_checksums = zip::list(&self.open()?, None, &mut listing, &context)?;
            flag.store(!has_checksums, Ordering::Relaxed);
            let saved = listing.into_archive();
            saved.remarks().iter().for_each(|remark| context.remark(remark));
            match saved.entries() {
                [only] if *only.dtype()? == dtype && only.exact_shape()? == due => Ok(only.clone()),
                _ => Err(Error::damaged("a chunk is not the tensor that the metadata describes")),
            }
        });
        Chunk { offsets, shape, elements, lacks_checksum }
    }
}

struct Records<'a> {
    /// By the item's name and the chunk's offsets. An error is a record that cannot be read.
    by_key: HashMap<(&'a str, Option<Vec<usize>>), Result<Record>>,
    context: &'a Context,
    held: u64,
}

impl<'a> Records<'a> {
    /// A pickle can repeat one list or name any number of times, so work is counted as it is done.
    fn hold(&mut self, name: &str) -> Result<()> {
        self.held += (CHUNK_COST + name.len()) as u64;
        self.context.limits().check_header_bytes(self.held)
    }

    fn read(&mut self, storage_data: Node<'a>, metadata: &Source) -> Result<()> {
        let mut files = HashMap::new();
        for (key, place) in storage_data.pairs() {
            let fields = || {
                let (name, path) =
                    (key.field("fqn")?.text()?, place.field("relative_path")?.text()?);
                Some((name, path, place.field("offset")?.int()?, place.field("length")?.int()?))
            };
            let (name, path, offset, len) = fields().ok_or_else(|| {
                Error::unsupported("the checkpoint was not written by torch's FileSystemWriter")
            })?;
            self.hold(name).and(self.hold(path))?;
            let file = files.entry(path).or_insert_with(|| {
                Arc::new(File {
                    metadata: metadata.clone(),
                    name: path.into(),
                    opened: OnceLock::new(),
                })
            });
            let record = match place.field("transform_descriptors") {
                Some(transforms) if transforms.items().len() > 0 => Err(Error::unsupported(
                    "it was saved through an extension, such as compression; save it without",
                )),
                _ => Ok(Record { file: file.clone(), offset, len }),
            };
            self.by_key.insert((name, key.field("offset").and_then(Node::dimensions)), record);
        }
        Ok(())
    }

    fn find(&self, name: &'a str, offsets: Option<Vec<usize>>) -> Result<Record> {
        let found = self.by_key.get(&(name, offsets)).cloned();
        found.unwrap_or_else(|| Err(Error::damaged("the metadata does not say where it was saved")))
    }

    fn tensor(&mut self, name: &'a str, item: Node<'_>, listed: Node<'_>) -> Result<Entry> {
        let lengths = |node: Node<'_>, field| {
            node.field(field).and_then(Node::dimensions).ok_or_else(malformed)
        };
        // The properties were a dict of fields before they were a tuple.
        let properties = item.field("properties").ok_or_else(malformed)?;
        let constant = properties.field("dtype").or_else(|| properties.state()?.at(0));
        let dtype = dtype::of_constant(constant.and_then(Node::global).ok_or_else(malformed)?)?;
        if dtype.block_len() > 1 {
            return Err(Error::unsupported(format!("zt does not join chunks of {dtype}")));
        }
        let mut chunks = Vec::new();
        for chunk in listed.items() {
            self.hold(name)?;
            let (offsets, shape) = (lengths(chunk, "offsets")?, lengths(chunk, "sizes")?);
            // Where there are more processes than rows, some have nothing.
            if !shape.contains(&0) {
                let record = self.find(name, Some(offsets.clone()))?;
                chunks.push(record.chunk(dtype.clone(), offsets, shape, self.context.clone()));
            }
        }
        assemble(dtype, &lengths(item, "size")?, chunks)
    }
}
