//! The [`Format`] itself.

use zt_core::codec::Confidence;
use zt_core::{Archive, ByteOrder, Context, Error, Format, Result, Source};

use crate::element::Elements;
use crate::listing::Listing;

const HEADER_LEN: u64 = 128;

/// MATLAB's MAT-file of versions 5 to 7. It is read, not written.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Mat;

impl Mat {
    /// The format, which has no options.
    pub fn new() -> Self {
        Self
    }
}

/// The header ends with the version and the letters MI, as two numbers in the writer's order.
fn byte_order(head: &[u8]) -> Option<ByteOrder> {
    match head.get(124..128)? {
        b"\0\x01IM" => Some(ByteOrder::Little),
        b"\x01\0MI" => Some(ByteOrder::Big),
        _ => None,
    }
}

/// Version 4 has no signature. It starts with a type below 5,000, whose hundreds are zero.
fn may_be_version_4(head: &[u8]) -> bool {
    let is_type = |code: u32| code < 5000 && code % 1000 < 60 && code % 10 < 3;
    head.len() > 20
        && head
            .first_chunk()
            .is_some_and(|&it| is_type(u32::from_le_bytes(it)) || is_type(u32::from_be_bytes(it)))
        && head[16..20] != [0; 4]
}

impl Format for Mat {
    fn name(&self) -> &'static str {
        "mat"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["mat"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        match byte_order(head) {
            Some(_) if head.starts_with(b"MATLAB") => Confidence::Certain,
            Some(_) => Confidence::Likely,
            None => Confidence::IfNamed.when(may_be_version_4(head)),
        }
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let head = source.bytes(0, source.size().min(HEADER_LEN))?;
        let order = byte_order(&head).ok_or_else(|| match may_be_version_4(&head) {
            true => Error::unsupported("MAT-files of version 4 are not read; save it with -v7"),
            false => Error::damaged("there is no header of a MAT-file of version 5 to 7"),
        })?;
        let (file, mut listing) = (Elements::plain(source, order), Listing::new(context));
        let mut offset = HEADER_LEN;
        while offset < source.size() {
            let variable = file.element(offset, source.size())?;
            listing.add_variable(&file, variable)?;
            offset = variable.next;
        }
        Ok(listing.finish())
    }
}
