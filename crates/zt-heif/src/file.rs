//! The top level of a file, and the choice between its items and its tracks.

use zt_bmff::{Kind, Mp4Box};
use zt_core::{Archive, Context, Entry, Error, ErrorKind, Result, Source};
use zt_picture::Transform;

use crate::image::Image;
use crate::items::Items;
use crate::sequence::Sequence;

const FILE_TYPE: Kind = *b"ftyp";

/// More than any `ftyp` box takes.
const HEAD_LEN: u64 = 4096;

/// The fields of the `ftyp` box: the major brand, a version and the compatible brands.
pub(crate) struct Brands<'a>(&'a [Kind]);

impl<'a> Brands<'a> {
    pub(crate) fn of(head: &'a [u8]) -> Self {
        match head.as_chunks().0 {
            [len, FILE_TYPE, rest @ ..] => {
                let count = (u32::from_be_bytes(*len) as usize / 4).saturating_sub(2);
                Self(&rest[..count.min(rest.len())])
            }
            _ => Self(&[]),
        }
    }

    fn has_any(&self, brands: &[&Kind]) -> bool {
        // A movie may list a picture's brand for its cover.
        let is_movie = self.is_major(b"mp41") || self.is_major(b"mp42") || self.is_major(b"qt  ");
        !is_movie && brands.iter().any(|brand| self.0.contains(brand))
    }

    fn is_major(&self, brand: &Kind) -> bool {
        self.0.first() == Some(brand)
    }

    pub(crate) fn is_avif(&self) -> bool {
        self.has_any(&[b"avif", b"avis"])
    }

    pub(crate) fn is_heif(&self) -> bool {
        self.has_any(&[b"mif1", b"mif2", b"mif3", b"msf1", b"heic", b"heix", b"hevc", b"hevx"])
    }
}

pub(crate) fn parse(source: &Source, transform: Transform, context: &Context) -> Result<Archive> {
    let file = Mp4Box::root(source);
    let head = source.bytes(0, source.size().min(HEAD_LEN))?;
    let brands = Brands::of(&head);
    // As libavif and libheif choose: beside a sequence, an AVIF's item is only its poster.
    let prefers_track = brands.is_avif() && !brands.is_major(b"avif");
    let (meta, moov) = headers(&file, prefers_track, context)?;
    match (meta, moov) {
        (meta, Some(moov)) if prefers_track || meta.is_none() => {
            Ok(Sequence::read(&file, &moov, context)?.entry(transform)?.into())
        }
        (_, None) if brands.is_major(b"avis") => Err(zt_bmff::damaged(*b"moov", "is missing")),
        (Some(meta), _) => stills(&Items::read(source, &meta, context)?, transform, context),
        _ if brands.0.contains(b"mif3") => {
            Err(Error::unsupported("HEIF with a minimized header (`mini`) is not supported"))
        }
        _ => Err(zt_bmff::damaged(*b"meta", "is missing")),
    }
}

/// The `meta` and `moov` boxes. What follows the one that is wanted is not looked at: phones
/// append a movie or data of their own.
fn headers(
    file: &Mp4Box,
    prefers_track: bool,
    context: &Context,
) -> Result<(Option<Mp4Box>, Option<Mp4Box>)> {
    let (mut meta, mut moov) = (None, None);
    for child in file.children() {
        context.check_interrupt()?;
        let child = match child {
            Err(error) if error.kind() == ErrorKind::Damaged => break,
            child => child?,
        };
        let (slot, is_wanted) = match &child.kind {
            b"meta" => (&mut meta, !prefers_track),
            b"moov" => (&mut moov, prefers_track),
            _ => continue,
        };
        if child.is_cut {
            return Err(zt_bmff::damaged(child.kind, "is cut short"));
        }
        if slot.is_none() {
            *slot = Some(child.load(context)?.strict());
        }
        if is_wanted {
            break;
        }
    }
    Ok((meta, moov))
}

fn stills(items: &Items, transform: Transform, context: &Context) -> Result<Archive> {
    let mut archive = Archive::new();
    for (number, id) in items.pictures().into_iter().enumerate() {
        context.check_interrupt()?;
        let entry = Image::describe(items, id, context).and_then(|image| image.entry(transform));
        archive.push(match (number, entry) {
            (0, entry) => entry?,
            (_, Ok(entry)) => entry.with_name(&format!("image.{number}")),
            (_, Err(error)) => Entry::unreadable(&format!("image.{number}"), error),
        })?;
    }
    archive.set_primary("image");
    Ok(archive)
}
