//! Object headers: the messages that make a group, a dataset or a named type (specification, IV.A).

use zt_core::{Error, Result};

use crate::fields::Fields;
use crate::metadata::{CHECKSUM_LEN, Metadata, SIGNATURE_LEN, Structure, Visited};

const OLD_HEADER: Structure = Structure::new("", "an object header");
const HEADER: Structure = Structure::new("OHDR", "an object header");
const CONTINUATION: Structure = Structure::new("OCHK", "an object header");

const OLD_PREFIX_LEN: usize = 16;

const HAS_CREATION_ORDER: u8 = 0x04;
const HAS_PHASE_CHANGE: u8 = 0x10;
const HAS_TIMES: u8 = 0x20;

pub(crate) const IS_SHARED: u8 = 0x02;
const MUST_BE_UNDERSTOOD: u8 = 0x80;

/// The type of a message.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Kind(pub(crate) u16);

impl Kind {
    const NIL: Self = Self(0x00);
    pub(crate) const DATASPACE: Self = Self(0x01);
    pub(crate) const LINK_INFO: Self = Self(0x02);
    pub(crate) const DATATYPE: Self = Self(0x03);
    pub(crate) const OLD_FILL_VALUE: Self = Self(0x04);
    pub(crate) const FILL_VALUE: Self = Self(0x05);
    pub(crate) const LINK: Self = Self(0x06);
    pub(crate) const EXTERNAL_FILES: Self = Self(0x07);
    pub(crate) const LAYOUT: Self = Self(0x08);
    pub(crate) const FILTERS: Self = Self(0x0b);
    pub(crate) const ATTRIBUTE: Self = Self(0x0c);
    pub(crate) const SHARED_TABLE: Self = Self(0x0f);
    const CONTINUATION: Self = Self(0x10);
    pub(crate) const SYMBOL_TABLE: Self = Self(0x11);
    pub(crate) const ATTRIBUTE_INFO: Self = Self(0x15);
    const LAST_KNOWN: Self = Self(0x18);
}

pub(crate) struct Message {
    kind: Kind,
    /// Whether `body` only says where the message is.
    pub(crate) is_shared: bool,
    pub(crate) body: Vec<u8>,
}

pub(crate) struct Header {
    messages: Vec<Message>,
}

/// How the messages of a header are framed.
#[derive(Clone, Copy)]
struct Framing {
    kind_width: usize,
    /// The bytes between a message's flags and its body.
    spare: usize,
}

impl Header {
    pub(crate) fn read(metadata: &mut Metadata<'_>, address: u64) -> Result<Self> {
        let start = metadata.block(OLD_HEADER, address, SIGNATURE_LEN + 2)?.bytes;
        // Version 1 has no signature and starts with its number (IV.A.1.a); version 2 has flags that
        // say which fields are there (IV.A.1.b).
        let is_old = start[0] == 1;
        let (framing, first) = if is_old {
            (Framing { kind_width: 2, spare: 3 }, read_old_start(metadata, address)?)
        } else {
            let flags = start[SIGNATURE_LEN + 1];
            let spare = if flags & HAS_CREATION_ORDER == 0 { 0 } else { 2 };
            (Framing { kind_width: 1, spare }, read_start(metadata, address, flags)?)
        };

        let mut header = Self { messages: Vec::new() };
        let mut pending = header.read_messages(metadata, &first, framing)?;
        let mut visited = Visited::default();
        // A header that outgrows its place goes on in blocks elsewhere (IV.A.2.q).
        while let Some((address, len)) = pending.pop() {
            visited.enter(CONTINUATION, address)?;
            let block = if is_old {
                metadata.block(OLD_HEADER, address, len)?
            } else {
                let len = len.saturating_sub(SIGNATURE_LEN + CHECKSUM_LEN);
                metadata.checked(CONTINUATION, address, len)?
            };
            pending.extend(header.read_messages(metadata, &block.bytes, framing)?);
        }
        Ok(header)
    }

    /// Returns the address and length of each block that continues this one.
    fn read_messages(
        &mut self,
        metadata: &mut Metadata<'_>,
        block: &[u8],
        framing: Framing,
    ) -> Result<Vec<(u64, usize)>> {
        let widths = metadata.widths;
        let mut fields = widths.fields(block, "a header message");
        let mut continuations = Vec::new();
        // A gap too short for a message's own prefix may be left at the end.
        while fields.rest.len() >= framing.kind_width + 3 + framing.spare {
            let kind = Kind(fields.number(framing.kind_width)? as u16);
            let (len, flags) = (fields.size(2)?, fields.u8()?);
            fields.skip(framing.spare)?;
            let body = fields.take(len)?;
            match kind {
                Kind::NIL => {}
                Kind::CONTINUATION => {
                    let mut fields = widths.fields(body, "a continuation message");
                    continuations.push((fields.address()?, fields.size(widths.length)?));
                }
                _ if kind > Kind::LAST_KNOWN && flags & MUST_BE_UNDERSTOOD != 0 => {
                    let reason = format!("it depends on a message of the unknown type {}", kind.0);
                    return Err(Error::unsupported(reason));
                }
                _ => {
                    metadata.reserve(size_of::<Message>())?;
                    let is_shared = flags & IS_SHARED != 0;
                    self.messages.push(Message { kind, is_shared, body: body.to_vec() });
                }
            }
        }
        Ok(continuations)
    }

    pub(crate) fn all(&self, kind: Kind) -> impl Iterator<Item = &Message> {
        self.messages.iter().filter(move |message| message.kind == kind)
    }

    pub(crate) fn first(&self, kind: Kind) -> Option<&Message> {
        self.all(kind).next()
    }

    pub(crate) fn has(&self, kind: Kind) -> bool {
        self.first(kind).is_some()
    }
}

/// The first messages of a header of version 1.
fn read_old_start(metadata: &mut Metadata<'_>, address: u64) -> Result<Vec<u8>> {
    let prefix = metadata.block(OLD_HEADER, address, OLD_PREFIX_LEN)?;
    let mut fields = prefix.fields();
    // The version, and the numbers of messages and of links.
    fields.skip(8)?;
    Ok(metadata.block(OLD_HEADER, address + OLD_PREFIX_LEN as u64, fields.size(4)?)?.bytes)
}

/// The first messages of a header of version 2.
fn read_start(metadata: &mut Metadata<'_>, address: u64, flags: u8) -> Result<Vec<u8>> {
    let optional = |flag: u8, len: usize| if flags & flag == 0 { 0 } else { len };
    let skipped = 1 + optional(HAS_TIMES, 16) + optional(HAS_PHASE_CHANGE, 4);
    let size_width = 1 << (flags & 3);
    let prefix_len = 1 + skipped + size_width;
    let prefix = metadata.block(HEADER, address, prefix_len)?;
    let mut fields = prefix.fields();
    fields.version(2..=2)?;
    fields.skip(skipped)?;
    let len = fields.size(size_width)?.saturating_add(prefix_len);
    Ok(metadata.checked(HEADER, address, len)?.bytes.split_off(prefix_len))
}

/// The heap and the index of names that a link info or attribute info message points to, if the
/// links or attributes are not in the header itself.
pub(crate) fn dense_storage(
    mut fields: Fields<'_>,
    order_width: usize,
) -> Result<Option<(u64, u64)>> {
    fields.version(0..=0)?;
    let tracks_order = fields.u8()? & 1 != 0;
    fields.skip(if tracks_order { order_width } else { 0 })?;
    fields.optional_address()?.map(|heap| Ok((heap, fields.address()?))).transpose()
}
