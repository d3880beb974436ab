//! The members of a tar, which may be gzipped and need not be able to seek.

use std::io::{self, BufReader, Cursor, Read};
use std::path::{Path, PathBuf};

use tar::{Archive, EntryType, Header};
use zt_core::{Context, Error, ErrorKind, Result, Source};

use super::member::{Member, read_whole};

const BLOCK: u64 = 512;

/// A larger member of a file that can seek is left where it is, so that a part of it can be read.
const MAX_COPIED_BYTES: u64 = 16 << 20;

/// The tar crate holds long names and pax records in memory, however long they claim to be.
const MAX_HEADER_BYTES: u64 = 16 << 20;

type Stream = Box<dyn Read + Send>;

pub(super) struct Tar {
    stream: Stream,
    /// The same bytes, if they can be read at any position.
    source: Option<Source>,
    /// Where `stream` stands, in the tar as it is once unzipped.
    position: u64,
    outer: Option<PathBuf>,
    last_name: Option<String>,
    context: Context,
}

/// Counts what is read, and gives out at `limit`.
struct Metered<'a> {
    stream: &'a mut Stream,
    read: &'a std::cell::Cell<u64>,
    limit: &'a std::cell::Cell<u64>,
}

impl Read for Metered<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len =
            self.stream.take(self.limit.get().saturating_sub(self.read.get())).read(buffer)?;
        self.read.set(self.read.get() + len as u64);
        Ok(len)
    }
}

/// Reads up to one block, and gives it with a stream that starts with it again.
fn peek(mut stream: Stream) -> io::Result<(Vec<u8>, Stream)> {
    let mut head = Vec::new();
    stream.by_ref().take(BLOCK).read_to_end(&mut head)?;
    Ok((head.clone(), Box::new(Cursor::new(head).chain(stream))))
}

/// The oldest tars have no signature, but every header has a checksum, and an empty tar is zeros.
fn starts_tar(block: &[u8]) -> bool {
    block.len() as u64 == BLOCK && {
        let stored = Header::from_byte_slice(block);
        let mut summed = stored.clone();
        summed.set_cksum();
        stored.cksum().is_ok_and(|sum| summed.cksum().is_ok_and(|expected| sum == expected))
            || block.iter().all(|&byte| byte == 0)
    }
}

impl Tar {
    pub(super) fn open(source: &Source, context: &Context) -> Result<Self> {
        let tar = Self::from_stream(Box::new(source.reader()), source.name(), context)?;
        let is_plain = starts_tar(&source.bytes(0, source.size().min(BLOCK))?);
        Ok(Self { source: is_plain.then(|| source.clone()), ..tar })
    }

    pub(super) fn from_stream(
        stream: Stream,
        outer: Option<&Path>,
        context: &Context,
    ) -> Result<Self> {
        let (mut head, mut stream) = peek(Box::new(BufReader::with_capacity(1 << 16, stream)))?;
        if head.starts_with(b"\x1f\x8b") {
            let unzipped =
                zt_deflate::Stream::new(zt_deflate::Wrapper::Gzip, BufReader::new(stream));
            (head, stream) = peek(Box::new(unzipped)).map_err(Error::from_codec)?;
        }
        if !starts_tar(&head) {
            return Err(Error::new(
                ErrorKind::UnknownFormat,
                "the content is no tar, tar.gz or zip",
            ));
        }
        let (outer, context) = (outer.map(Path::to_owned), context.clone());
        Ok(Self { stream, source: None, position: 0, outer, last_name: None, context })
    }

    /// Reads one header and its content. The crate's iterator borrows its archive, so each member
    /// is read as the first of a new one.
    fn step(&mut self) -> Result<Step> {
        let (read, limit) = (0.into(), MAX_HEADER_BYTES.into());
        let mut archive =
            Archive::new(Metered { stream: &mut self.stream, read: &read, limit: &limit });
        let Some(entry) = archive.entries()?.next() else {
            self.position += read.get();
            return if read.get() == 0 { Ok(Step::End) } else { Ok(Step::Zeros) };
        };
        let mut entry = entry.map_err(Error::from_codec)?;
        limit.set(u64::MAX);
        let name = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let (kind, len) = (entry.header().entry_type(), entry.size());
        let is_plain = matches!(kind, EntryType::Regular | EntryType::Continuous);
        let in_member = |error: Error| {
            Error::new(error.kind(), format!("in the member {name:?}, {}", error.message()))
        };
        let content = match &self.source {
            Some(source) if is_plain && len > MAX_COPIED_BYTES => {
                let start = self.position + read.get();
                let content = source.slice(start, len).map_err(in_member)?;
                self.position = (start + len).next_multiple_of(BLOCK).min(source.size());
                let rest = source.slice(self.position, source.size() - self.position)?;
                self.stream = Box::new(rest.reader());
                return Ok(Step::Member(name, Ok(content)));
            }
            // Skipping a sparse member would go through all its zeros, so it is read, within the limit.
            _ if name.ends_with('/') && !kind.is_gnu_sparse() => None,
            _ if is_plain || kind.is_gnu_sparse() => {
                Some(Ok(read_whole(&mut entry, len, &self.context).map_err(in_member)?))
            }
            // A link is a sample of the dataset too, and must not vanish in silence.
            _ if kind.is_hard_link() || kind.is_symlink() => Some(Err(Error::unsupported(
                "the member is a link; make the tar with --dereference --hard-dereference",
            ))),
            _ => None,
        };
        io::copy(&mut entry, &mut io::sink()).map_err(Error::from_codec)?;
        let padding = read.get().next_multiple_of(BLOCK) - read.get();
        io::copy(&mut (&mut self.stream).take(padding), &mut io::sink())
            .map_err(Error::from_codec)?;
        self.position += read.get() + padding;
        Ok(content.map_or(Step::Other, |content| Step::Member(name, content)))
    }

    fn next_member(&mut self) -> Result<Option<Member>> {
        let mut is_closed = false;
        loop {
            self.context.check_interrupt()?;
            match self.step()? {
                Step::Member(name, content) => {
                    self.last_name = Some(name.clone());
                    return Ok(Some(Member::inside(self.outer.as_deref(), name, content)));
                }
                // Reading on past the end marker finds shards that were joined with `cat`, and
                // reaches gzip's checksum.
                Step::Zeros => is_closed = true,
                Step::Other => is_closed = false,
                Step::End if is_closed => return Ok(None),
                Step::End => return Err(Error::damaged("it is cut short, with no end marker")),
            }
        }
    }
}

enum Step {
    Member(String, Result<Source>),
    /// A folder, a device, or a header that describes no file.
    Other,
    /// A block of the end marker, or of the padding after it.
    Zeros,
    End,
}

impl Iterator for Tar {
    type Item = Result<Member>;

    fn next(&mut self) -> Option<Self::Item> {
        let placed = |tar: &Self, error: Error| match (error.kind(), &tar.last_name) {
            (ErrorKind::Damaged, last) => Error::damaged(format!(
                "damaged tar at byte {}{}: {}",
                tar.position,
                last.as_ref().map(|name| format!(", after {name:?}")).unwrap_or_default(),
                error.message()
            )),
            _ => error,
        };
        self.next_member().map_err(|error| placed(self, error)).transpose()
    }
}
