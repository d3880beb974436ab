//! NIST's SPHERE, the format of TIMIT and of the LDC's speech corpora.

use zt_core::codec::Confidence;
use zt_core::{Archive, ByteOrder, Context, Error, Format, Result, Source};

use crate::chunk::report_rest;
use crate::flat::Data;
use crate::options::sampled_format;
use crate::tags::{LONGEST_VALUE, Tags, utf8_or_latin1};
use crate::track::{Codec, Pcm, Track};

const SIGNATURE: &[u8] = b"NIST_1A\n";

sampled_format! {
    /// NIST SPHERE files of integers, A-law or mu-law. The fields of the header that do not
    /// describe the samples, such as `speaker_id`, are the tags.
    Sphere
}

impl Format for Sphere {
    fn name(&self) -> &'static str {
        "sphere"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["sph", "nist"]
    }

    fn sniff(&self, head: &[u8], _source: &Source) -> Confidence {
        Confidence::Certain.when(head.starts_with(SIGNATURE))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        // The second line is the length of the header.
        let start = source.array::<16>(0)?;
        let len = start.strip_prefix(SIGNATURE).and_then(|len| str::from_utf8(len).ok());
        let len: u64 = len
            .and_then(|len| len.trim().parse().ok())
            .ok_or_else(|| Error::damaged("it does not start with NIST_1A and a length"))?;
        let text = utf8_or_latin1(&source.bytes(0, len.min(LONGEST_VALUE))?);
        let header = Header::parse(&text);

        let (channels, pcm) = (header.number("channel_count")?.unwrap_or(1), header.pcm()?);
        let rate = header.number("sample_rate")?;
        let rate = rate.ok_or_else(|| Error::damaged("the header has no sample_rate"))?;
        let row_len = channels.saturating_mul(pcm.width() as u64);
        let size = header.number("sample_count")?.filter(|&count| count > 0);
        let size = size.map(|count| count.saturating_mul(row_len));
        if let Some(size) = size {
            report_rest(source, len.saturating_add(size), true, context)?;
        }
        let (rate, channels) = (rate.try_into().unwrap_or(0), channels.try_into().unwrap_or(0));
        let track = Track::new(Codec::Pcm(pcm, header.byte_order(pcm)?), rate, channels);
        let entry = Data::at(source, len, size)?.into_entry(track, None, self.sampling, context)?;

        let mut tags = Tags::default();
        for (name, value) in header.0 {
            if !name.starts_with("sample_") && name != "channel_count" {
                tags.add(name, value);
            }
        }
        Ok(tags.attach(entry.into()))
    }
}

/// The name and value of each field.
struct Header<'a>(Vec<(&'a str, &'a str)>);

impl<'a> Header<'a> {
    /// Each line is a name, a type such as `-i` or `-s3`, and a value.
    fn parse(text: &'a str) -> Self {
        let lines = text.lines().skip(2).take_while(|line| !line.starts_with("end_head"));
        let field = |line: &'a str| {
            let (name, rest) = line.split_once(" -")?;
            Some((name.trim(), rest.split_once(' ')?.1.trim()))
        };
        Self(lines.filter_map(field).collect())
    }

    fn text(&self, name: &str) -> Option<&'a str> {
        self.0.iter().find(|field| field.0 == name).map(|field| field.1)
    }

    fn number(&self, name: &str) -> Result<Option<u64>> {
        let parse = |text: &str| match text.parse::<f64>() {
            Ok(number) if number >= 0.0 => Ok(number.round() as u64),
            _ => Err(Error::damaged(format!("the header's {name} is not a number"))),
        };
        self.text(name).map(parse).transpose()
    }

    fn pcm(&self) -> Result<Pcm> {
        let coding = self.text("sample_coding").unwrap_or("pcm");
        match (coding, self.number("sample_n_bytes")?) {
            ("ulaw" | "mu-law", _) => Ok(Pcm::MuLaw),
            ("alaw", _) => Ok(Pcm::ALaw),
            ("pcm", Some(1)) if self.text("sample_byte_format") == Some("mu-law") => Ok(Pcm::MuLaw),
            ("pcm", Some(width)) => Pcm::signed(width as usize).ok_or_else(|| {
                Error::unsupported(format!("samples of {width} bytes are not supported"))
            }),
            ("pcm", None) => Err(Error::damaged("the header has no sample_n_bytes")),
            _ => Err(compressed(coding)),
        }
    }

    /// The field lists the significance of each byte, such as `01` for little-endian.
    fn byte_order(&self, pcm: Pcm) -> Result<ByteOrder> {
        match self.text("sample_byte_format") {
            _ if pcm.width() == 1 => Ok(ByteOrder::Little),
            Some("01" | "012" | "0123") => Ok(ByteOrder::Little),
            Some("10" | "210" | "3210") => Ok(ByteOrder::Big),
            Some(other) => Err(compressed(other)),
            None => Err(Error::damaged("the header has no sample_byte_format")),
        }
    }
}

fn compressed(coding: &str) -> Error {
    Error::unsupported(format!(
        "SPHERE samples stored as {} are not supported; convert the file with sph2pipe first",
        coding.escape_debug()
    ))
}
