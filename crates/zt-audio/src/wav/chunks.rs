//! The chunks of a WAVE file, which RIFF and W64 name alike.

use zt_core::{ByteOrder, Context, Entry, Error, Result, Source};

use crate::chunk::{Chunks, Dialect};
use crate::flat::Data;
use crate::id3;
use crate::number::number;
use crate::sampling::Sampling;
use crate::tags::{LONGEST_VALUE, Tags, latin1, utf8_or_latin1};
use crate::track::{Codec, Track, wave};

/// The structure, and as many bytes of the codec's own as it can announce.
const MAX_FMT_LEN: u64 = 18 + 0xffff;

/// The entry of the chunks from `start` on.
pub(super) fn read(
    source: &Source,
    dialect: Dialect,
    start: u64,
    tags: &mut Tags,
    sampling: Sampling,
    context: &Context,
) -> Result<Entry> {
    let (mut chunks, order) = (Chunks::new(source, dialect, start, context), dialect.order);
    let (mut fmt, mut data, mut long_size, mut samples) = (None, None, None, None);
    while let Some(chunk) = chunks.next()? {
        match &chunk.name {
            b"ds64" => {
                long_size = chunks.head(chunk, 16)?.get(8..16).map(|size| number(size, order))
            }
            b"fmt " if fmt.is_none() => fmt = Some(chunks.head(chunk, MAX_FMT_LEN)?.to_vec()),
            b"fact" => samples = Some(number(chunks.head(chunk, dialect.size_len)?, order)),
            b"data" if data.is_none() => {
                let size = match long_size.filter(|&long| long > 0 && long < u64::MAX) {
                    Some(size) => chunks.take_exactly(chunk.body, Some(size))?,
                    None => chunks.take_samples(chunk)?,
                };
                data = Some(Data::at(source, chunk.body, size)?);
            }
            b"data" if chunk.size > 0 => context.warn("a second data chunk is not read")?,
            b"LIST" => read_info(chunks.head(chunk, LONGEST_VALUE)?, order, tags),
            b"id3 " | b"ID3 " => id3::read_v2(&chunks.body(chunk)?, tags)?,
            _ => {}
        }
    }
    let missing = |name| Error::damaged(format!("the {name} chunk is missing or cut off"));
    let (fmt, data) = (fmt.ok_or_else(|| missing("fmt"))?, data.ok_or_else(|| missing("data"))?);
    let track = wave::parse(&fmt, order)?;
    check_codec(&track, wave::valid_bits(&fmt, order), &data.bytes)?;
    data.into_entry(track, samples, sampling, context)
}

fn check_codec(track: &Track, valid_bits: Option<u64>, data: &Source) -> Result<()> {
    let head = || data.bytes(0, data.size().min(4 << 10));
    let setup = &track.setup;
    let (is_padded_at_top, has_no_borders) = match setup.codec {
        // ALSA records 24 bits in the low bytes of 32.
        Codec::Pcm(_, order) if (setup.bits, valid_bits) == (32, Some(24)) => {
            (head()?.as_chunks::<4>().0.iter().any(|word| number(word, order) & 0xff != 0), false)
        }
        Codec::Pcm(..) => {
            (setup.bits == 24 && setup.block_len as usize == 4 * setup.channels, false)
        }
        Codec::Aac => (false, !head()?.starts_with(&[0xff])),
        codec => (false, matches!(codec, Codec::Flac | Codec::Other("dts" | "speex"))),
    };
    if is_padded_at_top {
        return Err(Error::unsupported(
            "the samples do not fill their bytes from the top, as the format demands, so their scale is unknown",
        ));
    }
    if has_no_borders {
        return Err(Error::unsupported(
            "raw AAC, DTS, FLAC and Speex are not supported in WAV; convert the file to PCM first",
        ));
    }
    Ok(())
}

fn read_info(list: &[u8], order: ByteOrder, tags: &mut Tags) {
    let mut rest = list.strip_prefix(b"INFO").unwrap_or_default();
    while let Some((header, body)) = rest.split_first_chunk::<8>()
        && let Some((text, after)) = body.split_at_checked(number(&header[4..], order) as usize)
    {
        tags.add(&latin1(&header[..4]), &utf8_or_latin1(text));
        rest = after.strip_prefix(&[0]).unwrap_or(after);
    }
}
