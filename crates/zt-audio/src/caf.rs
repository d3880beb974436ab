//! Apple's Core Audio Format.

use zt_bmff::elementary_stream;
use zt_core::codec::{Confidence, Fields};
use zt_core::{Archive, ByteOrder, Bytes, Context, Entry, Error, Format, Result, Source};

use crate::chunk::{Chunks, Dialect};
use crate::flat::Data;
use crate::options::sampled_format;
use crate::tags::{LONGEST_VALUE, Tags};
use crate::track::{Codec, Packets, Pcm, Time, Track};

/// With the version.
const SIGNATURE: &[u8; 6] = b"caff\0\x01";
const FILE_HEADER_LEN: u64 = 8;

/// The data chunk starts with a count of edits.
const DATA_HEADER_LEN: u64 = 4;

const DIALECT: Dialect =
    Dialect { name_len: 4, size_len: 8, order: ByteOrder::Big, alignment: 1, counts_header: false };

sampled_format! {
    /// Core Audio files: integers, floats, A-law, mu-law, IMA ADPCM, ALAC and AAC, and the codecs of
    /// the other features that are on. The table of packets trims both ends.
    Caf
}

impl Format for Caf {
    fn name(&self) -> &'static str {
        "caf"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["caf"]
    }

    fn sniff(&self, head: &[u8], _source: &Source) -> Confidence {
        Confidence::Certain.when(head.starts_with(SIGNATURE))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        if source.array(0)? != *SIGNATURE {
            return Err(Error::damaged("it does not start with caff"));
        }
        let mut chunks = Chunks::new(source, DIALECT, FILE_HEADER_LEN, context);
        let (mut description, mut cookie, mut table, mut data) = (None, Vec::new(), None, None);
        let mut tags = Tags::default();
        while let Some(chunk) = chunks.next()? {
            match &chunk.name {
                b"desc" => description = Some(Description::parse(chunks.head(chunk, 32)?)?),
                b"kuki" => cookie = chunks.head(chunk, LONGEST_VALUE)?.to_vec(),
                b"pakt" => {
                    context.limits().check_header_bytes(chunks.body(chunk)?.size())?;
                    table = Some(source.bytes(chunk.body, chunk.size)?);
                }
                b"info" => read_info(chunks.head(chunk, LONGEST_VALUE)?, &mut tags),
                b"data" if data.is_none() => {
                    let len = chunks
                        .take_samples(chunk)?
                        .map(|size| size.saturating_sub(DATA_HEADER_LEN));
                    data = Some(Data::at(source, chunk.body + DATA_HEADER_LEN, len)?);
                }
                _ => {}
            }
        }
        let missing = |name| Error::damaged(format!("the {name} chunk is missing or cut off"));
        let description = description.ok_or_else(|| missing("desc"))?;
        let (track, data) = (description.track(&cookie)?, data.ok_or_else(|| missing("data"))?);
        let entry = match table {
            _ if description.packet_len > 0 => {
                let samples = table.and_then(|table| Fields(&table).skip(8).ok()?.uint(8).ok());
                data.into_entry(track, samples, self.sampling, context)?
            }
            Some(table) => self.listed_entry(track, description, table, &data.bytes, context)?,
            None => return Err(missing("pakt")),
        };
        Ok(tags.attach(entry.into()))
    }
}

impl Caf {
    /// The entry of packets whose sizes `table` lists.
    fn listed_entry(
        &self,
        track: Track,
        description: Description,
        table: Bytes,
        data: &Source,
        context: &Context,
    ) -> Result<Entry> {
        let mut fields = Fields(&table);
        let (count, valid, priming) = (fields.uint(8)?, fields.uint(8)?, fields.uint(4)?);
        let time = move |samples| Time::new(samples, description.rate.into());
        let first_len = if count > 0 { varint(fields.skip(4)?)? } else { 0 };
        let first = data.bytes(0, data.size().min(first_len.into()).min(LONGEST_VALUE))?;
        let track = track.first_packet(&first).skip(time(priming));
        let audio = track.into_audio(data, self.sampling, move |context| {
            context.limits().check_header_bytes(count.saturating_mul(16))?;
            let (mut packets, mut offset, mut fields) = (Packets::new(), 0, Fields(&table));
            fields.skip(24)?;
            for _ in 0..count {
                let len = varint(&mut fields)?;
                if description.packet_samples == 0 {
                    varint(&mut fields)?;
                }
                packets.push(offset, len);
                offset += u64::from(len);
            }
            if valid > 0 {
                packets.set_length(time(valid));
            }
            Ok(packets)
        })?;
        let is_tabled = description.kind == *b"aac ";
        if is_tabled { audio.opened(context)? } else { audio }.into_entry("audio", self.sampling)
    }
}

/// Seven bits a byte, most significant first; the top bit says that more follow.
fn varint(fields: &mut Fields<'_>) -> Result<u32> {
    let mut value = 0;
    for _ in 0..4 {
        let byte = fields.u8()?;
        value = value << 7 | u32::from(byte & 0x7f);
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(Error::damaged("a packet is impossibly long"))
}

/// A count, then keys and values that each end with a zero.
fn read_info(chunk: &[u8], tags: &mut Tags) {
    let text = String::from_utf8_lossy(chunk.get(4..).unwrap_or_default());
    let mut strings = text.split('\0');
    while let (Some(key), Some(value)) = (strings.next(), strings.next()) {
        tags.add(key, value);
    }
}

/// The `desc` chunk. A packet's bytes or samples are 0 if they vary.
#[derive(Clone, Copy)]
struct Description {
    rate: u32,
    kind: [u8; 4],
    flags: u32,
    packet_len: u32,
    packet_samples: u32,
    channels: u32,
    bits: u32,
}

impl Description {
    fn parse(chunk: &[u8]) -> Result<Self> {
        let mut fields = Fields(chunk);
        Ok(Self {
            rate: f64::from_bits(fields.uint(8)?).round() as u32,
            kind: fields.array()?,
            flags: fields.u32()?,
            packet_len: fields.u32()?,
            packet_samples: fields.u32()?,
            channels: fields.u32()?,
            bits: fields.u32()?,
        })
    }

    fn track(&self, cookie: &[u8]) -> Result<Track> {
        let (codec, config) = match &self.kind {
            b"lpcm" => (self.pcm()?, Vec::new()),
            // The cookie is the body of an `esds` box, without the version and flags.
            b"aac " | b"aach" | b"aacp" => {
                (Codec::Aac, elementary_stream(&[&[0; 4], cookie].concat())?.1)
            }
            b"alac" => (Codec::Alac, cookie.to_vec()),
            b"alaw" => (Codec::named("pcm_alaw"), Vec::new()),
            b"ulaw" => (Codec::named("pcm_mulaw"), Vec::new()),
            b"ima4" => (Codec::named("adpcm_ima_qt"), Vec::new()),
            b".mp1" | b".mp2" | b".mp3" => (Codec::Mpeg, Vec::new()),
            b"ac-3" => (Codec::named("ac3"), Vec::new()),
            b"agsm" => (Codec::named("gsm"), Vec::new()),
            b"samr" => (Codec::named("amr_nb"), Vec::new()),
            kind => {
                return Err(Error::unsupported(format!(
                    "the codec {} is not supported in CAF; convert the file to PCM first",
                    kind.escape_ascii()
                )));
            }
        };
        let is_whole_stream = self.packet_len > 0 && matches!(codec, Codec::Aac | Codec::Alac);
        if is_whole_stream {
            return Err(Error::unsupported(
                "AAC and ALAC in packets of one size are not supported",
            ));
        }
        let channels = u16::try_from(self.channels).map_or(0, usize::from);
        Ok(Track::new(codec, self.rate, channels).config(&config))
    }

    fn pcm(&self) -> Result<Codec> {
        const FLOAT: u32 = 1;
        const LITTLE_ENDIAN: u32 = 2;
        // Samples fill their bytes from the top.
        let width = self.packet_len.checked_div(self.channels).unwrap_or(0) as usize;
        let pcm = if self.flags & FLOAT == 0 { Pcm::signed(width) } else { Pcm::float(width) };
        let order =
            if self.flags & LITTLE_ENDIAN == 0 { ByteOrder::Big } else { ByteOrder::Little };
        pcm.filter(|_| self.packet_samples == 1).map(|pcm| Codec::Pcm(pcm, order)).ok_or_else(
            || {
                Error::unsupported(format!(
                    "samples of {} bits in {width} bytes are not supported",
                    self.bits
                ))
            },
        )
    }
}
