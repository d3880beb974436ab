//! Writes a file, one entry at a time.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Write;

use zt_core::codec::Sink;
use zt_core::{Archive, Entry, Error, Result, Value};

use crate::dtype;
use crate::header::{Description, Header, MAX_HEADER_LEN, METADATA_KEY};

/// The header is padded to the widest element, so that a mapped file's tensors are aligned.
const ALIGNMENT: usize = 8;

pub(crate) fn write(archive: &Archive, sink: &mut Sink<'_>) -> Result<()> {
    let mut header = Header { metadata: metadata(archive), tensors: Vec::new() };
    let mut placement = Vec::new();
    for (position, entry) in archive.entries().iter().enumerate() {
        let (dtype, description) = (entry.dtype()?, describe(entry)?);
        let len = dtype.byte_len(&description.shape)? as u64;
        placement.push((Reverse(dtype.size().trailing_zeros()), position, len));
        header.tensors.push((entry.name().to_owned(), description));
    }

    // Holes are forbidden, so only placing the widest types first keeps every tensor aligned.
    placement.sort_unstable();
    let mut start = 0_u64;
    for &(_, position, len) in &placement {
        let end = start
            .checked_add(len)
            .ok_or_else(|| Error::unsupported("the entries are larger than any file can be"))?;
        header.tensors[position].1.data_offsets = (start, end);
        start = end;
    }

    write_header(&header, sink)?;
    placement
        .iter()
        .try_for_each(|&(_, position, _)| archive.entries()[position].write_to(&mut *sink))
}

pub(crate) fn describe(entry: &Entry) -> Result<Description<'static>> {
    if entry.name() == METADATA_KEY {
        return Err(Error::unsupported(format!(
            "safetensors reserves the name {METADATA_KEY}; write .zt or .npz instead"
        )));
    }
    let dtype = dtype::name(entry.dtype()?).map_err(|error| error.with_entry(entry.name()))?;
    Ok(Description { dtype: dtype.into(), shape: entry.exact_shape()?, data_offsets: (0, 0) })
}

fn metadata(archive: &Archive) -> BTreeMap<String, String> {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let of_entries = archive.entries().iter().flat_map(|entry| {
        entry.attributes().iter().map(|(key, value)| (format!("{}.{key}", entry.name()), value))
    });
    let of_archive = archive.attributes().iter().map(|(key, value)| (key.to_owned(), value));
    of_entries.chain(of_archive).map(|(key, value)| (key, text(value))).collect()
}

fn write_header(header: &Header<'_>, sink: &mut Sink<'_>) -> Result<()> {
    let mut json = serde_json::to_vec(header).map_err(Error::invalid)?;
    json.resize(json.len().next_multiple_of(ALIGNMENT), b' ');
    let len = json.len() as u64;
    if len > MAX_HEADER_LEN {
        return Err(Error::unsupported(format!(
            "a header of {len} bytes is more than safetensors allows; write .zt instead"
        )));
    }
    sink.write_all(&len.to_le_bytes())?;
    Ok(sink.write_all(&json)?)
}
