//! The file's preamble and meta group, and its data set up to the pixel data (PS3.10 section 7).

use std::collections::BTreeMap;
use std::io::Seek;

use zt_core::{ByteOrder, Context, Error, Result, Source};

use crate::elements::{Element, Elements, Encoding, is_vr};
use crate::syntax::Syntax;
use crate::tag::{self, Tag};

pub(crate) const PREAMBLE_LEN: usize = 128;
pub(crate) const PREFIX: [u8; 4] = *b"DICM";
pub(crate) const NO_IMAGE: &str = "this DICOM file holds no image";

/// The functional groups that hold attributes (PS3.3 C.7.6.16.2).
const FUNCTIONAL_GROUPS: [Tag; 5] = [
    tag::PLANE_POSITION_SEQUENCE,
    tag::PLANE_ORIENTATION_SEQUENCE,
    tag::PIXEL_MEASURES_SEQUENCE,
    tag::FRAME_VOI_LUT_SEQUENCE,
    tag::PIXEL_VALUE_TRANSFORMATION_SEQUENCE,
];

/// Where an element stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Scope {
    Top,
    Shared,
    PerFrame,
    Ignored,
}

/// The values that matter, and where the pixel data is.
pub(crate) struct DataSet {
    values: BTreeMap<(Scope, Tag), Vec<Vec<u8>>>,
    pub(crate) encoding: Encoding,
    pub(crate) syntax: Syntax,
    /// The file after its meta group.
    pub(crate) body: Source,
    pub(crate) pixel_data: Element,
    /// Where the value of the pixel data starts in the body, once that is inflated.
    pub(crate) pixel_offset: u64,
}

/// The encoding of a data set that starts with these bytes. Writers misstate whether theirs has
/// explicit VRs, so only the byte order is taken on trust.
pub(crate) fn encoding_of([g0, g1, _, _, a, b]: [u8; 6], order: Option<ByteOrder>) -> Encoding {
    let explicit_vr = is_vr([a, b]);
    let guess = if explicit_vr && g0 == 0 && g1 != 0 { ByteOrder::Big } else { ByteOrder::Little };
    Encoding { explicit_vr, order: order.unwrap_or(guess) }
}

impl DataSet {
    /// Keeps the description of the pixels, and the elements that are `reported`.
    pub(crate) fn read(
        source: &Source,
        reported: fn(Tag) -> bool,
        context: &Context,
    ) -> Result<Self> {
        let (start, uid) = read_meta(source, context)?;
        let body = source.slice(start, source.size() - start)?;
        let stated = uid.as_deref().map(text).filter(|uid| !uid.is_empty()).map(Syntax::of);
        let limits = *context.limits();
        let (elements, encoding) = match stated {
            Some(Syntax::Deflated) => {
                (Elements::deflated(body.reader(), limits), Encoding::EXPLICIT)
            }
            _ => {
                let order = stated.map(|syntax| match syntax {
                    Syntax::Native(order) => order,
                    _ => ByteOrder::Little,
                });
                (Elements::plain(body.reader(), limits), encoding_of(body.array(0)?, order))
            }
        };
        let mut walk = Walk { elements, reported, context, values: BTreeMap::new() };
        walk.values.extend(uid.map(|uid| ((Scope::Top, tag::TRANSFER_SYNTAX), vec![uid])));
        let pixel_data = walk.up_to_pixels(encoding)?;
        let syntax = stated.unwrap_or(Syntax::Native(encoding.order));
        let pixel_offset = walk.elements.position();
        Ok(Self { values: walk.values, encoding, syntax, body, pixel_data, pixel_offset })
    }

    /// Every value that `tag` has in `scope`.
    pub(crate) fn all(&self, scope: Scope, tag: Tag) -> &[Vec<u8>] {
        self.values.get(&(scope, tag)).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn bytes(&self, tag: Tag) -> Option<&[u8]> {
        self.all(Scope::Top, tag).last().map(Vec::as_slice)
    }

    pub(crate) fn text(&self, tag: Tag) -> Option<&str> {
        self.bytes(tag).map(text).filter(|text| !text.is_empty())
    }

    pub(crate) fn shorts(&self, tag: Tag) -> impl ExactSizeIterator<Item = u16> {
        self.bytes(tag)
            .unwrap_or_default()
            .as_chunks()
            .0
            .iter()
            .map(|&word| self.encoding.u16(word))
    }

    pub(crate) fn short(&self, tag: Tag) -> Option<usize> {
        self.shorts(tag).next().map(usize::from)
    }
}

/// A value without its padding; empty if it is not text.
pub(crate) fn text(value: &[u8]) -> &str {
    str::from_utf8(value).unwrap_or_default().trim_matches([' ', '\0'])
}

/// Where the data set starts, and its transfer syntax. Old files lack the preamble, the meta
/// group or both.
fn read_meta(source: &Source, context: &Context) -> Result<(u64, Option<Vec<u8>>)> {
    let prefix = [PREAMBLE_LEN as u64, 0]
        .into_iter()
        .find(|&at| source.array(at).is_ok_and(|found| found == PREFIX));
    let mut reader = source.reader();
    reader.seek_relative(prefix.map_or(0, |at| at as i64 + PREFIX.len() as i64))?;
    let mut elements = Elements::plain(reader, *context.limits());
    let mut uid = None;
    while Tag::from(u16::from_le_bytes(source.array(elements.position())?)) == tag::META_GROUP {
        let Element { tag, len, .. } = elements.next(Encoding::EXPLICIT)?;
        let len =
            len.ok_or_else(|| Error::damaged("an element of the meta group has no length"))?;
        if tag == tag::TRANSFER_SYNTAX {
            uid = Some(elements.value(len)?);
        } else {
            elements.skip(len)?;
        }
    }
    Ok((elements.position(), uid))
}

struct Walk<'a> {
    elements: Elements,
    reported: fn(Tag) -> bool,
    context: &'a Context,
    values: BTreeMap<(Scope, Tag), Vec<Vec<u8>>>,
}

impl Walk<'_> {
    fn up_to_pixels(&mut self, encoding: Encoding) -> Result<Element> {
        while !self.elements.at_end()? {
            let element = self.elements.next(encoding)?;
            if let tag::PIXEL_DATA | tag::FLOAT_PIXEL_DATA | tag::DOUBLE_FLOAT_PIXEL_DATA =
                element.tag
            {
                return Ok(element);
            }
            self.value(element, encoding, Scope::Top, 0)?;
        }
        Err(if self.values.contains_key(&(Scope::Top, tag::BITS_ALLOCATED)) {
            Error::damaged("it describes an image but ends before the pixel data")
        } else {
            Error::unsupported(NO_IMAGE)
        })
    }

    /// Keeps, enters or skips the value of `element`.
    fn value(
        &mut self,
        element: Element,
        encoding: Encoding,
        scope: Scope,
        depth: usize,
    ) -> Result<()> {
        if (scope, element.tag) == (Scope::Top, tag::MODALITY_LUT_SEQUENCE) && element.len.is_none()
        {
            // Only that it is there matters.
            self.values.insert((scope, element.tag), vec![vec![0]]);
        }
        let inner = match (scope, element.tag) {
            (Scope::Top, tag::SHARED_FUNCTIONAL_GROUPS) => Scope::Shared,
            (Scope::Top, tag::PER_FRAME_FUNCTIONAL_GROUPS) => Scope::PerFrame,
            (Scope::Shared | Scope::PerFrame, tag)
                if tag == tag::ITEM || FUNCTIONAL_GROUPS.contains(&tag) =>
            {
                scope
            }
            _ => Scope::Ignored,
        };
        let Some(len) = element.len.filter(|_| inner == Scope::Ignored) else {
            // A sequence of unknown VR is implicit and little-endian (PS3.5 6.2.2).
            let encoding = if element.vr == Some(*b"UN") { Encoding::IMPLICIT } else { encoding };
            return self.nested(element.len, encoding, inner, depth + 1);
        };
        let describes_pixels =
            element.tag >> 16 == tag::IMAGE_GROUP || element.tag == tag::EXTENDED_OFFSET_TABLE;
        let is_wanted = (scope == Scope::Top && describes_pixels) || (self.reported)(element.tag);
        if scope == Scope::Ignored || !is_wanted {
            return self.elements.skip(len);
        }
        let value = self.elements.value(len)?;
        self.values.entry((scope, element.tag)).or_default().push(value);
        Ok(())
    }

    /// Walks the items of a sequence, or the elements of an item.
    fn nested(
        &mut self,
        len: Option<u64>,
        encoding: Encoding,
        scope: Scope,
        depth: usize,
    ) -> Result<()> {
        self.context.limits().check_depth(depth.div_ceil(2))?;
        let end = len.map_or(u64::MAX, |len| self.elements.position() + len);
        while self.elements.position() < end {
            let element = self.elements.next(encoding)?;
            match element.tag {
                tag::ITEM_END | tag::SEQUENCE_END if len.is_none() => return Ok(()),
                _ => self.value(element, encoding, scope, depth)?,
            }
        }
        if self.elements.position() > end {
            return Err(Error::damaged("an element reaches past its sequence"));
        }
        Ok(())
    }
}
