//! The boxes that describe an item or a track's samples (ISO/IEC 23008-12, section 6.5).

use zt_bmff::Kind;
use zt_core::codec::Fields;
use zt_core::{Bytes, Error, Result};

/// Those that are followed here, or that change no sample.
const UNDERSTOOD: [&Kind; 22] = [
    b"av1C", b"hvcC", b"ispe", b"pixi", b"colr", b"auxC", b"clap", b"irot", b"imir", b"pasp",
    b"a1lx", b"clli", b"mdcv", b"cclv", b"amve", b"reve", b"ndwt", b"rloc", b"udes", b"altt",
    b"crtt", b"mdft",
];

const ALPHA_TYPES: [&[u8]; 2] =
    [b"urn:mpeg:mpegB:cicp:systems:auxiliary:alpha", b"urn:mpeg:hevc:2015:auxid:1"];

/// How samples stand for colours, in the numbers of ITU-T H.273.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Signal {
    pub(crate) primaries: u16,
    pub(crate) transfer: u16,
    pub(crate) matrix: u16,
    pub(crate) is_full_range: bool,
}

/// Each type and body, in the order in which they apply, and whether a reader must understand it.
#[derive(Clone, Default)]
pub(crate) struct Properties(Vec<(Kind, Bytes, bool)>);

impl Properties {
    pub(crate) fn push(&mut self, kind: Kind, body: Bytes, is_essential: bool) {
        self.0.push((kind, body, is_essential));
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&Kind, &Bytes)> {
        self.0.iter().map(|(kind, body, _)| (kind, body))
    }

    pub(crate) fn find(&self, wanted: &Kind) -> Option<&Bytes> {
        self.iter().find(|(kind, _)| *kind == wanted).map(|(_, body)| body)
    }

    pub(crate) fn require(&self, kind: &Kind) -> Result<&Bytes> {
        self.find(kind).ok_or_else(|| zt_bmff::damaged(*kind, "is missing"))
    }

    pub(crate) fn check_understood(&self) -> Result<()> {
        for (kind, body, is_essential) in &self.0 {
            // The decoder gives the last layer of the first operating point.
            let is_followed = match (kind, &body[..]) {
                (b"a1op", [0]) | (b"lsel", [0xff, 0xff]) => true,
                (b"lsel", [0, 0]) => self.find(b"hvcC").is_some(),
                _ => UNDERSTOOD.contains(&kind),
            };
            if *is_essential && !is_followed {
                let kind = kind.escape_ascii();
                return Err(Error::unsupported(format!(
                    "the picture needs the `{kind}` property, which is not supported"
                )));
            }
        }
        Ok(())
    }

    /// The height and width before any crop or turn.
    pub(crate) fn size(&self) -> Result<(usize, usize)> {
        let mut fields = Fields(self.require(b"ispe")?);
        let (width, height) = (fields.skip(4)?.u32()?, fields.u32()?);
        Ok((height as usize, width as usize))
    }

    /// A second `colr` box may hold an ICC profile, which is not applied.
    pub(crate) fn signal(&self) -> Result<Option<Signal>> {
        let nclx = self.iter().find(|(kind, body)| *kind == b"colr" && body.starts_with(b"nclx"));
        let Some((_, body)) = nclx else { return Ok(None) };
        let mut fields = Fields(body);
        let (primaries, transfer, matrix) = (fields.skip(4)?.u16()?, fields.u16()?, fields.u16()?);
        Ok(Some(Signal { primaries, transfer, matrix, is_full_range: fields.u8()? & 0x80 != 0 }))
    }

    /// An item says so in `auxC`, and a track in `auxi`.
    pub(crate) fn is_alpha(&self) -> bool {
        let body = self.find(b"auxC").or(self.find(b"auxi")).and_then(|body| body.get(4..));
        let name = body.and_then(|body| body.split(|&byte| byte == 0).next());
        name.is_some_and(|name| ALPHA_TYPES.contains(&name))
    }
}
