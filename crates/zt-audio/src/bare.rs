//! Files that are nothing but one codec's frames: ADTS, AC-3 and AMR. They state no length.

use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Error, Format, Result, Source};

use crate::ahead::ReadAhead;
use crate::flat::Data;
use crate::frames::Framing;
use crate::id3;
use crate::options::sampled_format;
use crate::sampling::Sampling;
use crate::tags::Tags;
use crate::track::{Codec, Track};

#[cfg(feature = "adts")]
sampled_format! {
    /// AAC in ADTS frames, as `.aac` files hold it: mono and stereo AAC-LC, and with the `ffmpeg`
    /// feature HE-AAC and more channels. Nothing says how long the encoder's delay is, so it stays.
    Adts
}

#[cfg(feature = "adts")]
impl Format for Adts {
    fn name(&self) -> &'static str {
        "adts"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["aac", "adts"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        sniff_frames(&crate::codec::adts::FRAMING, head, source)
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        open_frames(&crate::codec::adts::FRAMING, |_| Codec::Aac, source, self.sampling, context)
    }
}

#[cfg(feature = "ac3")]
sampled_format! {
    /// Bare AC-3 and E-AC-3 streams. Decoding them needs the `ffmpeg` feature.
    Ac3
}

#[cfg(feature = "ac3")]
impl Format for Ac3 {
    fn name(&self) -> &'static str {
        "ac3"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["ac3", "eac3", "ec3"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        sniff_frames(&crate::codec::ac3::FRAMING, head, source)
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        use crate::codec::ac3::{FRAMING, is_enhanced};
        let codec = |frame: &[u8]| Codec::named(if is_enhanced(frame) { "eac3" } else { "ac3" });
        open_frames(&FRAMING, codec, source, self.sampling, context)
    }
}

#[cfg(feature = "amr")]
sampled_format! {
    /// AMR and AMR-WB files of one channel (RFC 4867, section 5). Decoding them needs the `ffmpeg`
    /// feature. Pauses are silence, not comfort noise.
    Amr
}

#[cfg(feature = "amr")]
impl Format for Amr {
    fn name(&self) -> &'static str {
        "amr"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["amr", "awb"]
    }

    fn sniff(&self, head: &[u8], _source: &Source) -> Confidence {
        let is_amr = matches!(head.strip_prefix(b"#!AMR"), Some([b'\n' | b'-' | b'_', ..]));
        Confidence::Certain.when(is_amr)
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let head = source.bytes(0, source.size().min(16))?;
        let signature = head.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
        let track = match signature {
            b"#!AMR\n" => Track::new(Codec::named("amr_nb"), 8000, 1),
            b"#!AMR-WB\n" => Track::new(Codec::named("amr_wb"), 16_000, 1),
            b"#!AMR_MC1.0\n" | b"#!AMR-WB_MC1.0\n" => {
                return Err(Error::unsupported("AMR with several channels is not supported"));
            }
            _ => return Err(Error::damaged("it does not start with #!AMR")),
        };
        let data = Data::at(source, signature.len() as u64, None)?;
        Ok(data.into_entry(track, None, self.sampling, context)?.into())
    }
}

/// There is no signature, and a recording of a broadcast starts within a frame.
fn sniff_frames(framing: &Framing, head: &[u8], source: &Source) -> Confidence {
    // Two frames may be longer than the head.
    let is_run = |content: &[u8]| {
        let second = (framing.parse)(content).and_then(|first| content.get(first.len as usize..));
        second.is_some_and(|second| framing.run_at(content).is_some() && !second.is_empty())
    };
    if id3::content_matches(head, source, is_run) {
        return Confidence::Likely;
    }
    Confidence::IfNamed.when(head.starts_with(b"ID3") || str::from_utf8(head).is_err())
}

/// `codec` is shown the header of the first frame.
fn open_frames(
    framing: &Framing,
    codec: impl Fn(&[u8]) -> Codec,
    source: &Source,
    sampling: Sampling,
    context: &Context,
) -> Result<Archive> {
    let mut tags = Tags::default();
    let content = id3::read_trailing(&id3::read_leading(source, &mut tags)?, &mut tags)?;
    let mut ahead = ReadAhead::new(&content);
    let Some((start, first)) = framing.find_first(&mut ahead)? else {
        if ahead.up_to(0, 4)? == b"ADIF" {
            return Err(Error::unsupported("AAC in ADIF is not supported, only in ADTS"));
        }
        return Err(Error::damaged(format!("there is no run of {} frames", framing.name)));
    };
    if start > 0 {
        context.remark(format_args!("{start} bytes before the first frame are not audio"));
    }
    let track =
        Track::new(codec(ahead.up_to(start, framing.header_len)?), first.rate, first.channels);
    let entry = Data::at(&content, start, None)?.into_entry(track, None, sampling, context)?;
    Ok(tags.attach(entry.into()))
}
