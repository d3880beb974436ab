//! Reads the central directory.

use std::sync::Arc;

use zip::result::ZipError;
use zip::{CompressionMethod, ZipArchive};
use zt_core::codec::Checksum;
use zt_core::{Context, Error, Result, Source};

use crate::end;
use crate::member::{File, Member, Method};
use crate::neighbours::Neighbours;
use crate::record::{CENTRAL_HEADER_LEN, lengths};

/// Lists the files of a zip file, without its folders. Only the directory is read.
///
/// # Errors
/// If the directory is missing, malformed or over the limits, or lists a name twice; or if the
/// file is several zip files joined.
pub fn members(source: &Source, context: &Context) -> Result<Vec<Member>> {
    list(source, false, context)
}

/// As [`members`], for a file that is changed by appending: of two with one name, the later counts.
///
/// # Errors
/// As [`members`], but for repeated names.
pub fn latest_members(source: &Source, context: &Context) -> Result<Vec<Member>> {
    list(source, true, context)
}

fn list(source: &Source, may_repeat: bool, context: &Context) -> Result<Vec<Member>> {
    let unless_joined = |error| if end::is_joined(source) { end::joined() } else { error };
    let zip = ZipArchive::new(source.reader()).map_err(|error| unless_joined(zip_error(error)))?;
    context.limits().check_entries(zip.len() as u64)?;
    context
        .limits()
        .check_header_bytes(source.size().saturating_sub(zip.central_directory_start()))?;
    // What is found in a file cut short can be the directory of an archive that it stores.
    if zip.offset() != 0 {
        return Err(unless_joined(Error::damaged("the zip directory is not this file's own")));
    }
    if zip.has_duplicate_names() && !may_repeat {
        return Err(Error::damaged("two members have the same name"));
    }
    let mut members = Vec::with_capacity(zip.len());
    let mut starts = Vec::with_capacity(zip.len());
    let mut last_record = None;
    let shared = Arc::new(File {
        source: source.clone(),
        context: context.clone(),
        neighbours: Neighbours::default(),
    });
    for index in 0..zip.len() {
        let file = zip.by_index_data(index).map_err(zip_error)?;
        last_record = last_record.max(Some(file.central_header_start()));
        starts.push(file.header_start());
        let method = match file.compression() {
            _ if file.encrypted() => Method::Encrypted,
            CompressionMethod::STORE => Method::Stored,
            CompressionMethod::DEFLATE => Method::Deflated,
            _ => Method::Other,
        };
        if !file.is_dir() || file.size() > 0 {
            let name = file.name().map_err(zip_error)?.into_owned();
            members.push(Member {
                file: shared.clone(),
                raw_name: (file.name_raw() != name.as_bytes()).then(|| file.name_raw().into()),
                name,
                header_start: file.header_start(),
                limit: zip.central_directory_start(),
                stored_size: file.compressed_size(),
                size: file.size(),
                crc32: file.crc32(),
                checksum: Checksum::crc32(file.crc32()),
                method,
            });
        }
    }
    let directory_end = last_record.map_or(Ok(zip.central_directory_start()), |start| {
        source
            .array::<CENTRAL_HEADER_LEN>(start)
            .map(|header| start + CENTRAL_HEADER_LEN as u64 + lengths(&header[28..34]))
    })?;
    end::check(source, directory_end, context)?;

    // Members that share their bytes are how a zip bomb multiplies, so each ends at the next.
    starts.sort_unstable();
    for member in &mut members {
        let own = starts.partition_point(|&start| start < member.header_start);
        member.limit = starts.get(own + 1).copied().unwrap_or(member.limit);
    }
    let leading = starts.first().copied().unwrap_or(zip.central_directory_start());
    if leading > 0 {
        context
            .remark(format_args!("{leading} bytes come before the first member and are not read"));
    }
    Ok(members)
}

fn zip_error(error: ZipError) -> Error {
    match error {
        ZipError::Io(error) => Error::from_codec(error),
        ZipError::UnsupportedArchive(_) => Error::unsupported(error),
        _ => Error::damaged(format!(
            "the zip directory is missing or malformed, as when a file is cut short ({error})"
        )),
    }
}
