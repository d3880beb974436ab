//! Sorts the pages of a file into entries.

use zt_core::{Archive, Context, Entry, Error, ErrorKind, Result};
use zt_picture::Transform;

use super::directory::Chain;
use super::entry::{self, Frame};
use super::page::{self, Page};
use super::tag;

/// How tifffile's description of an array starts, and ours.
pub(super) const SHAPE_PREFIX: &str = "{\"shape\": [";

pub(super) fn list(chain: Chain, transform: Transform, context: &Context) -> Result<Archive> {
    let Chain { directories, mut breach } = chain;
    let mut archive = Archive::new();
    let description = directories[0].text(tag::DESCRIPTION)?.unwrap_or_default();
    let is_array = description.starts_with(SHAPE_PREFIX);
    let has_main = !directories.iter().all(page::is_auxiliary);

    let (mut main, mut auxiliary) = (Vec::new(), Vec::new());
    let mut total = 0_u64;
    let mut stated_pages = None;
    for (position, directory) in directories.iter().enumerate() {
        let frames = Page::read(directory).and_then(|page| {
            let (count, stride) = implied_pages(&page, directories.len() == 1, is_array, context)?;
            context.limits().check_entries(total.saturating_add(count))?;
            if position == 0 {
                stated_pages = described_pages(&description, &page);
            }
            let frame = Frame::new(page, transform, is_array)?;
            total = total.saturating_add(count);
            Ok((0..count).map(|index| frame.shifted(index * stride)).collect::<Vec<_>>())
        });
        match frames {
            _ if has_main && page::is_auxiliary(directory) => auxiliary.push(frames),
            // A cut that takes the values of the last directory is one just before it.
            Err(error)
                if error.kind() == ErrorKind::Damaged
                    && !main.is_empty()
                    && position + 1 == directories.len() =>
            {
                breach = Some(error);
            }
            // Without this page there is no telling whether the others are the whole stack.
            Err(error) if error.kind() != ErrorKind::Unsupported => return Err(error),
            _ => main.push(frames),
        }
    }
    if let Some(error) = breach {
        let outcome = format!("any pages after page {} are missing", total.saturating_sub(1));
        // The chain itself does not say how many pages there are, nor that a next one is an image.
        match stated_pages {
            Some(stated) if stated > total => context.salvage(error, outcome)?,
            _ => context.warn(format_args!("{}; {outcome}", error.message()))?,
        }
    }
    if main
        .iter()
        .all(|frames| matches!((frames, &main[0]), (Ok(a), Ok(b)) if a[0].stacks_with(&b[0])))
    {
        main = vec![Ok(main.into_iter().flatten().flatten().collect())];
    }
    if main.len() == 1 {
        archive.set_primary("image");
    }
    for (position, frames) in main.into_iter().chain(auxiliary).enumerate() {
        let name = if position == 0 { "image".to_owned() } else { format!("image.{position}") };
        archive.push(match frames.and_then(|frames| entry::describe(frames, context)) {
            Ok(entry) => entry.with_name(&name),
            Err(error) if directories.len() == 1 => return Err(error),
            Err(error) => Entry::unreadable(&name, error),
        })?;
    }
    if !description.is_empty() {
        archive.attributes_mut().insert("description", description);
    }
    if directories.iter().any(|directory| directory.has(tag::SUB_IFDS)) {
        archive.add_remark("the file has further images in SubIFDs, which are not read");
    }
    Ok(archive)
}

/// How many pages a directory stands for, and the distance between them. ImageJ beyond 4 GiB,
/// MetaMorph and tifffile on request write one directory for a whole uncompressed stack.
fn implied_pages(
    page: &Page,
    is_alone: bool,
    is_array: bool,
    context: &Context,
) -> Result<(u64, u64)> {
    let directory = &page.directory;
    if !(is_alone || is_array) || !page.has_seekable_rows() {
        return Ok((1, 0));
    }
    let description = directory.text(tag::DESCRIPTION)?.unwrap_or_default();
    let is_imagej = description.starts_with("ImageJ=");
    let count = if is_imagej || description.contains("\"truncated\": true") {
        described_pages(&description, page)
    } else {
        Some(directory.count(tag::METAMORPH_PLANES))
    };
    let Some(count @ 2..) = count else { return Ok((1, 0)) };
    let Some(start) = page.contiguous_offset(&page.table(context)?) else {
        return Err(Error::unsupported("a stack of one scattered page is not read"));
    };
    let stride = (page.stored_len(page.height) * page.planes()) as u64;
    // A program that saves one page of a stack may copy its description. Nothing follows that
    // page then, or only its directory.
    let is_excerpt =
        start.saturating_add(stride) == directory.source.size() || directory.offset > start;
    let stack = directory.source.slice(start, count.saturating_mul(stride));
    if is_imagej && is_excerpt && stack.is_err() {
        return Ok((1, 0));
    }
    // Pages that a cut has taken fail when they are read, and spare those before them.
    count
        .checked_mul(stride)
        .map(|_| (count, stride))
        .ok_or_else(|| Error::damaged(format!("a stack claims {count} pages")))
}

/// How many pages like `page` there are according to ImageJ's or tifffile's description.
fn described_pages(description: &str, page: &Page) -> Option<u64> {
    if description.starts_with("ImageJ=") {
        return description
            .lines()
            .find_map(|line| line.strip_prefix("images=")?.trim().parse().ok());
    }
    elements(description).map(|all| all / (page.height * page.width * page.channels) as u64)
}

/// The number of elements in the shape that a description gives.
fn elements(description: &str) -> Option<u64> {
    let (shape, _) = description.strip_prefix(SHAPE_PREFIX)?.split_once(']')?;
    shape.split(',').try_fold(1_u64, |all, len| all.checked_mul(len.trim().parse().ok()?))
}
