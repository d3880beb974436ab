//! AIFF 1.3 and AIFF-C.

use zt_core::codec::{Confidence, Fields};
use zt_core::{Archive, ByteOrder, Context, Error, Format, Result, Source};

use crate::chunk::{Chunk, Chunks, Dialect};
use crate::flat::Data;
use crate::id3;
use crate::options::sampled_format;
use crate::tags::{LONGEST_VALUE, Tags, utf8_or_latin1};
use crate::track::{Codec, Pcm, Track};

const FILE_HEADER_LEN: u64 = 12;

/// The sound chunk starts with the offset of its samples and the size that they are padded to.
const SOUND_HEADER_LEN: u64 = 8;

const DIALECT: Dialect =
    Dialect { name_len: 4, size_len: 4, order: ByteOrder::Big, alignment: 2, counts_header: false };

sampled_format! {
    /// AIFF and AIFF-C files: integers, floats, A-law, mu-law and IMA ADPCM, and with the `ffmpeg`
    /// feature GSM and G.722.
    Aiff
}

impl Format for Aiff {
    fn name(&self) -> &'static str {
        "aiff"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["aiff", "aif", "aifc"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        Confidence::Certain.when(id3::content_matches(head, source, |head| is_aifc(head).is_some()))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let mut tags = Tags::default();
        let source = id3::read_leading(source, &mut tags)?;
        let is_aifc = is_aifc(&source.bytes(0, FILE_HEADER_LEN)?)
            .ok_or_else(|| Error::damaged("it does not start with a FORM AIFF header"))?;
        let mut chunks = Chunks::new(&source, DIALECT, FILE_HEADER_LEN, context);
        let (mut common, mut sound) = (None, None);
        while let Some(chunk) = chunks.next()? {
            let tag = match &chunk.name {
                b"COMM" if common.is_none() => {
                    common = Some(Common::parse(chunks.head(chunk, 22)?, is_aifc)?);
                    continue;
                }
                b"SSND" if sound.is_none() => {
                    // FFmpeg states the size of the header alone when it writes to a pipe.
                    let is_unstated = chunk.size == SOUND_HEADER_LEN
                        && common.as_ref().is_some_and(|common| common.frames == 0);
                    let size = if is_unstated { 0 } else { chunk.size };
                    sound = Some((chunk.body, chunks.take_samples(Chunk { size, ..chunk })?));
                    continue;
                }
                b"ID3 " | b"id3 " => {
                    id3::read_v2(&chunks.body(chunk)?, &mut tags)?;
                    continue;
                }
                b"NAME" => "title",
                b"AUTH" => "artist",
                b"ANNO" => "comment",
                b"(c) " => "copyright",
                _ => continue,
            };
            tags.add(tag, &utf8_or_latin1(chunks.head(chunk, LONGEST_VALUE)?));
        }
        let missing = |name| Error::damaged(format!("the {name} chunk is missing or cut off"));
        let common = common.ok_or_else(|| missing("COMM"))?;
        let data = match sound {
            Some((body, size)) => common.data(&source, body, size)?,
            // A file of no samples needs no chunk for them.
            None if common.frames == 0 => Data::at(&source, 0, Some(0))?,
            None => return Err(missing("SSND")),
        };
        // For IMA ADPCM the header counts blocks.
        let samples = (common.track.setup.codec == Codec::Other("gsm")).then_some(common.frames);
        Ok(tags.attach(data.into_entry(common.track, samples, self.sampling, context)?.into()))
    }
}

/// `None` if `head` is of neither kind.
fn is_aifc(head: &[u8]) -> Option<bool> {
    match (head.get(..4)?, head.get(8..12)?) {
        (b"FORM", b"AIFF") => Some(false),
        (b"FORM", b"AIFC") => Some(true),
        _ => None,
    }
}

/// The `COMM` chunk.
struct Common {
    track: Track,
    frames: u64,
}

impl Common {
    fn parse(chunk: &[u8], is_aifc: bool) -> Result<Self> {
        let mut fields = Fields(chunk);
        let (channels, frames, bits) = (fields.u16()?, fields.u32()?, fields.u16()?);
        // An 80-bit float, whose mantissa has its leading one and 63 more bits.
        let (exponent, mantissa) = (i32::from(fields.u16()?) - 16_383, fields.uint(8)?);
        let rate = (mantissa as f64 * 2_f64.powi(exponent - 63)).round() as u32;
        let kind = if is_aifc { fields.array().unwrap_or(*b"NONE") } else { *b"NONE" };
        let integers = |order| {
            let pcm = Pcm::signed(usize::from(bits.div_ceil(8))).map(|pcm| Codec::Pcm(pcm, order));
            pcm.ok_or_else(|| {
                Error::unsupported(format!("samples of {bits} bits are not supported"))
            })
        };
        let codec = match &kind.map(|letter| letter.to_ascii_lowercase()) {
            b"none" | b"twos" => integers(ByteOrder::Big)?,
            b"sowt" => integers(ByteOrder::Little)?,
            b"raw " => Codec::named("pcm_u8"),
            b"in24" => Codec::named("pcm_s24be"),
            b"in32" => Codec::named("pcm_s32be"),
            b"42ni" | b"42n1" => Codec::named("pcm_s24le"),
            b"23ni" => Codec::named("pcm_s32le"),
            b"fl32" => Codec::named("pcm_f32be"),
            b"fl64" => Codec::named("pcm_f64be"),
            b"alaw" => Codec::named("pcm_alaw"),
            b"ulaw" => Codec::named("pcm_mulaw"),
            b"ima4" => Codec::named("adpcm_ima_qt"),
            b"gsm " => Codec::named("gsm"),
            b"g722" => Codec::named("adpcm_g722"),
            _ => {
                return Err(Error::unsupported(format!(
                    "the AIFF-C codec {} is not supported; convert the file to PCM first",
                    kind.escape_ascii()
                )));
            }
        };
        Ok(Self { track: Track::new(codec, rate, channels.into()), frames: frames.into() })
    }

    /// The samples of the sound chunk at `body`.
    fn data(&self, source: &Source, body: u64, size: Option<u64>) -> Result<Data> {
        let header = source.array::<8>(body)?;
        let mut fields = Fields(&header);
        let (start, is_padded) = (SOUND_HEADER_LEN + fields.uint(4)?, fields.u32()? > 0);
        let mut len = size.map(|size| size.saturating_sub(start));
        if let (Codec::Pcm(pcm, _), Some(len)) = (self.track.setup.codec, &mut len) {
            // As other readers do, take the chunk's size unless padding explains the difference.
            let stated = self.frames * (pcm.width() * self.track.setup.channels) as u64;
            let is_aligned = *len == stated.next_multiple_of(2);
            *len = if is_padded || is_aligned { stated } else { stated.max(*len) };
        }
        Data::at(source, body + start, len)
    }
}
