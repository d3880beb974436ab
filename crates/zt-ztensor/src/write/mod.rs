//! Writes a file in one pass: the blobs, then the manifest that describes them.

mod frames;
mod plan;

use std::io::{self, BufWriter, Write};

use zt_core::codec::Sink;
use zt_core::{Archive, Context, DType, Entry, Result};

use crate::cbor;
use crate::container::{self, ALIGNMENT_V1, ALIGNMENT_V2, MAGIC_V1, MAGIC_V2};
use crate::digest::Hasher;
use crate::manifest::{v1, v2};
use crate::object::{Blob, Encoding, Part};
use crate::sparse::Indices;
use crate::version::Version;
use frames::Frames;

pub(crate) fn write(
    version: Version,
    compress: bool,
    archive: &Archive,
    sink: &mut Sink<'_>,
    context: &Context,
) -> Result<()> {
    let (magic, alignment) = match version {
        Version::V1_2 => (MAGIC_V1, ALIGNMENT_V1),
        Version::V2 => (MAGIC_V2, ALIGNMENT_V2),
    };
    let plans = plan::plan(archive, version, context)?;
    let mut file = Tap::new(sink, None);
    file.write_all(&magic)?;

    let mut objects = Vec::new();
    for mut plan in plans {
        for (part, entry) in plan.object.parts.iter_mut().zip(&plan.entries) {
            file.pad(alignment)?;
            part.blob = write_blob(version, compress, part, entry, &mut file, context)?;
        }
        objects.push(plan.object);
    }

    let root = match version {
        Version::V1_2 => v1::compose(archive.attributes(), &objects)?,
        Version::V2 => v2::compose(archive.attributes(), &objects)?,
    };
    let manifest = cbor::encode(&root.into());
    file.pad(alignment)?;
    let footer = container::footer(version, file.len, &manifest)?;
    file.write_all(&manifest)?;
    Ok(file.write_all(&footer)?)
}

fn write_blob(
    version: Version,
    compress: bool,
    part: &Part,
    entry: &Entry,
    file: &mut Tap<impl Write>,
    context: &Context,
) -> Result<Blob> {
    // Version 1.2 hashes the stored bytes, and version 2 the decoded ones.
    let is_v2 = version == Version::V2;
    let (of_stored, of_decoded) =
        if is_v2 { (None, Some(Hasher::xxh3())) } else { (Some(Hasher::Crc32c(0)), None) };
    let offset = file.len;
    let mut stored = Tap::new(file, of_stored);
    let (encoding, of_decoded) = if compress && part.size > 0 {
        let mut decoded = Tap::new(Frames::new(&mut stored, context), of_decoded);
        write_elements(part, entry, &mut decoded)?;
        decoded.inner.finish(is_v2)?;
        (Encoding::Zstd, decoded.hasher)
    } else {
        let mut decoded = Tap::new(&mut stored, of_decoded);
        write_elements(part, entry, &mut decoded)?;
        (Encoding::Raw, decoded.hasher)
    };
    let digest = of_decoded.or(stored.hasher).map(Hasher::finish);
    Ok(Blob { encoding, digest, ..Blob::raw(offset, stored.len) })
}

/// Elements are written as they are, except for sparse indices that have to become `u64`.
fn write_elements(part: &Part, entry: &Entry, writer: impl Write) -> Result<()> {
    if !matches!(part.dtype, Ok(DType::U64)) || *entry.dtype()? == DType::U64 {
        return entry.write_to(writer);
    }
    let (mut indices, mut writer) = (Indices::new(entry)?, BufWriter::new(writer));
    while let Some(index) = indices.read()? {
        writer.write_all(&index.to_le_bytes())?;
    }
    Ok(writer.flush()?)
}

/// Counts, and may hash, the bytes that pass to a writer.
struct Tap<W> {
    inner: W,
    len: u64,
    hasher: Option<Hasher>,
}

impl<W: Write> Tap<W> {
    fn new(inner: W, hasher: Option<Hasher>) -> Self {
        Self { inner, len: 0, hasher }
    }

    fn pad(&mut self, alignment: u64) -> io::Result<()> {
        let len = self.len.next_multiple_of(alignment) - self.len;
        self.write_all(&[0; ALIGNMENT_V2 as usize][..len as usize])
    }
}

impl<W: Write> Write for Tap<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let len = self.inner.write(bytes)?;
        if let Some(hasher) = &mut self.hasher {
            hasher.update(&bytes[..len]);
        }
        self.len += len as u64;
        Ok(len)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.inner.flush()
    }
}
