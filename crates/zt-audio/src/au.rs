//! Sun's and NeXT's audio files.

use zt_core::codec::Confidence;
use zt_core::{Archive, ByteOrder, Context, Error, Format, Result, Source};

use crate::chunk::{is_placeholder, report_rest};
use crate::flat::Data;
use crate::number::number;
use crate::options::sampled_format;
use crate::track::{Codec, Pcm, Track};

const HEADER_LEN: usize = 24;
const UNKNOWN_SIZE: u64 = 0xffff_ffff;

sampled_format! {
    /// AU files of either byte order: integers, floats, A-law and mu-law, and with the `ffmpeg`
    /// feature G.721, G.722 and G.723.
    Au
}

impl Format for Au {
    fn name(&self) -> &'static str {
        "au"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["au", "snd"]
    }

    fn sniff(&self, head: &[u8], _source: &Source) -> Confidence {
        // Text may start with these letters too, but not with the zeros of a small encoding.
        let has_small_encoding = head.get(13..15) == Some(&[0, 0]);
        Confidence::Certain.when(byte_order(head).is_some() && has_small_encoding)
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let header = source.array::<HEADER_LEN>(0)?;
        let order =
            byte_order(&header).ok_or_else(|| Error::damaged("it does not start with .snd"))?;
        let [offset, size, encoding, rate, channels] =
            [4, 8, 12, 16, 20].map(|at| number(&header[at..at + 4], order));
        if offset < HEADER_LEN as u64 {
            return Err(Error::damaged("the samples start within the header"));
        }
        let pcm = |pcm| (Codec::Pcm(pcm, order), 0);
        let (codec, bits) = match encoding {
            1 => pcm(Pcm::MuLaw),
            2 => pcm(Pcm::I8),
            3 => pcm(Pcm::I16),
            4 => pcm(Pcm::I24),
            5 => pcm(Pcm::I32),
            6 => pcm(Pcm::F32),
            7 => pcm(Pcm::F64),
            23 => (Codec::named("adpcm_g726le"), 4),
            24 => (Codec::named("adpcm_g722"), 0),
            25 => (Codec::named("adpcm_g726le"), 3),
            26 => (Codec::named("adpcm_g726le"), 5),
            27 => pcm(Pcm::ALaw),
            _ => {
                return Err(Error::unsupported(format!(
                    "AU's encoding {encoding} is not supported; convert the file to PCM first"
                )));
            }
        };
        let is_short = offset + size > source.size();
        let is_unknown =
            matches!(size, 0 | UNKNOWN_SIZE) || (is_short && is_placeholder(size, context)?);
        if !is_unknown {
            report_rest(source, offset + size, true, context)?;
        }
        let data = Data::at(source, offset, (!is_unknown).then_some(size))?;
        // Eight samples fill a whole number of bytes.
        let track = Track::new(codec, rate as u32, channels as usize).blocks(bits, bits, 0);
        Ok(data.into_entry(track, None, self.sampling, context)?.into())
    }
}

fn byte_order(head: &[u8]) -> Option<ByteOrder> {
    match head.first_chunk()? {
        b".snd" => Some(ByteOrder::Big),
        b"dns." => Some(ByteOrder::Little),
        _ => None,
    }
}
