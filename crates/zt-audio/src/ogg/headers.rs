//! The header packets that start each logical stream.

use zt_core::{Context, Error, Result, Source};

use super::packets::{Packets, Place, Step, page_at};
use crate::ahead::ReadAhead;
use crate::codec::setup::{Codec, Setup};
use crate::tags::Tags;

const SIGNATURES: [(&[u8], Codec); 3] =
    [(b"\x01vorbis", Codec::Vorbis), (b"OpusHead", Codec::Opus), (b"\x7fFLAC", Codec::Flac)];

/// The signature, the version and the number of header packets.
const FLAC_PREFIX_LEN: usize = 9;

pub(super) struct Headers {
    pub(super) setup: Setup,
    /// Where the audio packets start.
    pub(super) audio: Place,
    /// How many other streams are interleaved with this one.
    pub(super) others: usize,
}

impl Headers {
    /// Of the first audio stream among those that start at `offset`.
    pub(super) fn read(
        source: &Source,
        offset: u64,
        tags: &mut Tags,
        context: &Context,
    ) -> Result<Self> {
        let (codec, start, others) = choose_stream(source, offset)?;
        let mut packets = Packets::new(source, start, context);
        let first = next_header(&mut packets)?;
        let config = match codec {
            Codec::Vorbis => {
                let comments = next_header(&mut packets)?;
                tags.add_vorbis_comments(comments.strip_prefix(b"\x03vorbis").unwrap_or_default());
                // In Xiph lacing, with the comments left out.
                [&[2, first.len() as u8, 0][..], &first, &next_header(&mut packets)?[..]].concat()
            }
            Codec::Opus => {
                let comments = next_header(&mut packets)?;
                tags.add_vorbis_comments(comments.strip_prefix(b"OpusTags").unwrap_or_default());
                first
            }
            _ => {
                read_flac_metadata(&mut packets, tags)?;
                first.get(FLAC_PREFIX_LEN..).unwrap_or_default().to_vec()
            }
        };
        // All three codecs state their own rate and channels.
        Ok(Self {
            setup: Setup { config, ..Setup::new(codec, 0, 0) },
            audio: packets.place,
            others,
        })
    }
}

/// Finds the first audio stream among the first pages, which precede all others.
fn choose_stream(source: &Source, start: u64) -> Result<(Codec, Place, usize)> {
    let mut ahead = ReadAhead::new(source);
    let (mut chosen, mut streams, mut offset) = (None, 0, start);
    while let Some(page) = page_at(&mut ahead, offset)?.filter(|page| page.is_first) {
        let (packet, len) = (ahead.up_to(offset + page.header_len, 8)?, page.len);
        // A skeleton stream only describes the others.
        streams += usize::from(packet != b"fishead\0");
        let known = SIGNATURES.iter().find(|(signature, _)| packet.starts_with(signature));
        chosen = chosen.or(known.map(|&(_, codec)| (codec, Place::start(page, offset))));
        offset += len;
    }
    match chosen {
        Some((codec, start)) => Ok((codec, start, streams - 1)),
        None if offset == start => {
            Err(Error::damaged("the first page is damaged, or starts no stream"))
        }
        None => Err(Error::unsupported(
            "no stream is Vorbis, Opus or FLAC, the codecs that are read in Ogg",
        )),
    }
}

fn next_header(packets: &mut Packets<'_>) -> Result<Vec<u8>> {
    match packets.advance()? {
        Step::Packet => Ok(std::mem::take(&mut packets.bytes)),
        Step::Hole(error) => Err(error),
        Step::End(end) => {
            Err(end.damage.unwrap_or_else(|| Error::damaged("the stream ends within its headers")))
        }
    }
}

/// Reads metadata blocks up to the first frame, since their number may be left unstated.
fn read_flac_metadata(packets: &mut Packets<'_>, tags: &mut Tags) -> Result<()> {
    loop {
        let before = packets.place.clone();
        if !matches!(packets.advance()?, Step::Packet) || packets.bytes.starts_with(&[0xff]) {
            packets.place = before;
            return Ok(());
        }
        if let [4 | 0x84, _, _, _, comments @ ..] = &packets.bytes[..] {
            tags.add_vorbis_comments(comments);
        }
    }
}
