//! Lists a file's tensors.

use zt_core::codec::{Confidence, Layout};
use zt_core::{Archive, Context, Entry, Error, ErrorKind, Result, Source};

use crate::dtype;
use crate::header::{self, Description, Header, PREFIX_LEN};

pub(crate) fn parse(source: &Source, context: &Context) -> Result<Archive> {
    let json = source.slice(PREFIX_LEN, u64::from_le_bytes(source.array(0)?))?;
    context.limits().check_header_bytes(json.size())?;
    let data_start = PREFIX_LEN + json.size();
    let json = json.bytes(0, json.size())?;
    let header: Header<'_> = serde_json::from_slice(&json)
        .map_err(|error| Error::damaged(format!("the header is malformed: {error}")))?;
    context.limits().check_entries(header.tensors.len() as u64)?;
    let data = source.slice(data_start, data_len(&header)?)?;

    let mut archive = Archive::new();
    for (name, description) in &header.tensors {
        archive.push(match entry(name, description, &data) {
            Err(error) if error.kind() == ErrorKind::Unsupported => Entry::unreadable(name, error),
            entry => entry.map_err(|error| error.with_entry(name))?,
        })?;
    }
    *archive.attributes_mut() = header.metadata.into_iter().collect();
    let spare = source.size() - data_start - data.size();
    if spare > 0 {
        let rest = source.bytes(source.size() - spare, spare.min(64))?;
        if header::sniff(&rest) == Confidence::Certain {
            return Err(Error::unsupported(
                "this is several safetensors files joined; open the model's own files by their index",
            ));
        }
        archive.add_remark(format!("the file is longer than its tensors need, by {spare} B"));
    }
    Ok(archive)
}

/// The format has tensors tile the data with no overlap and no hole.
fn data_len(header: &Header<'_>) -> Result<u64> {
    let mut ranges: Vec<_> =
        header.tensors.iter().map(|(name, tensor)| (tensor.data_offsets, name)).collect();
    ranges.sort_unstable();
    ranges.into_iter().try_fold(0, |reached, ((start, end), name)| {
        let problem = match start {
            _ if end < start => "end before they start",
            _ if start < reached => "overlap those of another tensor",
            _ if start > reached => "follow a hole that no tensor fills",
            _ => return Ok(end),
        };
        Err(Error::damaged(format!("its bytes {start}..{end} {problem}")).with_entry(name))
    })
}

fn entry(name: &str, description: &Description<'_>, data: &Source) -> Result<Entry> {
    let Description { dtype, shape, data_offsets: (start, end) } = description;
    let dtype = dtype::parse(dtype)?;
    let (needed, given) = (dtype.byte_len(shape)? as u64, end - start);
    if needed != given {
        return Err(Error::damaged(format!(
            "shape {shape:?} of {dtype} takes {needed} bytes, but its offsets span {given}"
        )));
    }
    Entry::raw(name, dtype, shape, Layout::new(data.slice(*start, given)?))
        .map(zt_quant::with_decoder)
}
