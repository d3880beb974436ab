//! Video codecs, and what each container calls them.

/// A video codec. Those with a variant of their own have their headers parsed here.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Codec {
    #[default]
    H264,
    Hevc,
    Vp8,
    Vp9,
    Mpeg4,
    /// MPEG-2, or MPEG-1, which is a subset of it.
    Mpeg2,
    Jpeg,
    /// Known only by libavcodec's name for it.
    Other(&'static str),
    /// Known only by the container's tag.
    Unknown(String),
}

impl Codec {
    /// The name that FFmpeg uses, or else the container's tag.
    pub(crate) fn name(&self) -> &str {
        match self {
            Self::H264 => "h264",
            Self::Hevc => "hevc",
            Self::Vp8 => "vp8",
            Self::Vp9 => "vp9",
            Self::Mpeg4 => "mpeg4",
            Self::Mpeg2 => "mpeg2video",
            Self::Jpeg => "mjpeg",
            Self::Other(name) => name,
            Self::Unknown(tag) => tag,
        }
    }

    /// The name that a message uses.
    pub(crate) fn title(&self) -> String {
        match self {
            Self::H264 => "H.264".to_owned(),
            Self::Mpeg4 => "MPEG-4".to_owned(),
            Self::Mpeg2 => "MPEG-2".to_owned(),
            _ => self.name().to_uppercase(),
        }
    }

    /// The bits of a sample, for a codec that has only one depth, or one for each `tag`.
    pub(crate) fn depth(&self, tag: [u8; 4]) -> Option<u32> {
        match self {
            Self::Vp8 | Self::Mpeg4 | Self::Mpeg2 | Self::Jpeg => Some(8),
            Self::Other("prores") if tag.starts_with(b"ap4") => Some(12),
            Self::Other("prores" | "v210") => Some(10),
            Self::Other(
                "dvvideo" | "flv1" | "h263" | "huffyuv" | "msmpeg4v1" | "msmpeg4v2" | "msmpeg4v3"
                | "svq1" | "theora" | "vc1" | "vp6" | "vp6a" | "vp6f" | "wmv1" | "wmv2" | "wmv3",
            ) => Some(8),
            _ => None,
        }
    }

    /// From FFmpeg's name.
    pub(crate) fn from_name(name: &str) -> Self {
        const OTHERS: [&str; 24] = [
            "av1",
            "cinepak",
            "dvvideo",
            "ffv1",
            "flashsv",
            "flashsv2",
            "flv1",
            "h263",
            "h263p",
            "huffyuv",
            "msmpeg4v1",
            "msmpeg4v2",
            "msmpeg4v3",
            "msvideo1",
            "png",
            "rawvideo",
            "theora",
            "vc1",
            "vp6",
            "vp6a",
            "vp6f",
            "wmv1",
            "wmv2",
            "wmv3",
        ];
        let parsed =
            [Self::H264, Self::Hevc, Self::Vp8, Self::Vp9, Self::Mpeg4, Self::Mpeg2, Self::Jpeg];
        let mut known = parsed.into_iter().chain(OTHERS.map(Self::Other));
        match known.find(|codec| codec.name() == name) {
            Some(codec) => codec,
            None if name == "mpeg1video" => Self::Mpeg2,
            None => Self::Unknown(name.to_owned()),
        }
    }

    /// From the four-character code of an AVI stream or an MP4 sample entry.
    pub(crate) fn from_tag(tag: [u8; 4]) -> Self {
        match &tag.map(|byte| byte.to_ascii_uppercase()) {
            b"AVC1" | b"AVC2" | b"AVC3" | b"AVC4" | b"H264" | b"X264" | b"DAVC" | b"VSSH"
            | b"DVA1" | b"DVAV" => Self::H264,
            b"HVC1" | b"HEV1" | b"HEVC" | b"H265" | b"X265" | b"DVH1" | b"DVHE" => Self::Hevc,
            b"VP08" | b"VP80" => Self::Vp8,
            b"VP09" | b"VP90" => Self::Vp9,
            b"MP4V" | b"FMP4" | b"XVID" | b"DIVX" | b"DX50" | b"MP4S" | b"M4S2" | b"3IV2"
            | b"RMP4" | b"SEDG" => Self::Mpeg4,
            b"MPG1"
            | b"MPG2"
            | b"MPEG"
            | b"PIM1"
            | b"M1V "
            | b"M1V1"
            | b"M2V1"
            | [b'H', b'D', b'V', _]
            | [b'X', b'D', b'V' | b'5', _] => Self::Mpeg2,
            b"MJPG" | b"JPEG" | b"MJPA" | b"AVDJ" | b"DMB1" => Self::Jpeg,
            b"AV01" => Self::Other("av1"),
            b"APCH" | b"APCN" | b"APCS" | b"APCO" | b"AP4H" | b"AP4X" => Self::Other("prores"),
            b"AVDN" | b"AVDH" => Self::Other("dnxhd"),
            b"DVSD" | b"DV25" | b"DV50" | b"DVC " | b"DVCP" | b"DVPP" => Self::Other("dvvideo"),
            b"H263" | b"S263" => Self::Other("h263"),
            b"FLV1" => Self::Other("flv1"),
            b"MP42" | b"DIV2" => Self::Other("msmpeg4v2"),
            b"MP43" | b"DIV3" | b"DIV4" | b"MPG3" => Self::Other("msmpeg4v3"),
            b"WMV1" => Self::Other("wmv1"),
            b"WMV2" => Self::Other("wmv2"),
            b"WMV3" => Self::Other("wmv3"),
            b"WVC1" => Self::Other("vc1"),
            b"MPG4" | b"MP41" => Self::Other("msmpeg4v1"),
            b"VP60" | b"VP61" | b"VP62" => Self::Other("vp6"),
            b"VP6F" | b"FLV4" => Self::Other("vp6f"),
            b"FSV1" => Self::Other("flashsv"),
            b"SVQ1" => Self::Other("svq1"),
            b"CVID" => Self::Other("cinepak"),
            b"MSVC" | b"CRAM" => Self::Other("msvideo1"),
            b"IV31" | b"IV32" => Self::Other("indeo3"),
            b"IV50" => Self::Other("indeo5"),
            b"FFV1" => Self::Other("ffv1"),
            b"HFYU" => Self::Other("huffyuv"),
            b"FFVH" => Self::Other("ffvhuff"),
            b"LAGS" => Self::Other("lagarith"),
            [b'U', b'L', b'R' | b'Y' | b'H', _] => Self::Other("utvideo"),
            b"PNG " | b"MPNG" => Self::Other("png"),
            b"RLE " => Self::Other("qtrle"),
            b"V210" => Self::Other("v210"),
            b"\0\0\0\0" | b"RAW " | b"I420" | b"IYUV" | b"YV12" | b"NV12" | b"YUY2" | b"UYVY"
            | b"2VUY" | b"Y800" | b"Y42B" | b"444P" | b"RGBA" => Self::Other("rawvideo"),
            _ => Self::Unknown(tag.escape_ascii().to_string()),
        }
    }

    /// From the object type of an MPEG-4 elementary stream descriptor (ISO 14496-1, table 5).
    pub(crate) fn from_object_type(object_type: u8) -> Self {
        match object_type {
            0x20 => Self::Mpeg4,
            0x21 => Self::H264,
            0x23 => Self::Hevc,
            0x60..=0x65 | 0x6a => Self::Mpeg2,
            0x6c => Self::Jpeg,
            0x6d => Self::Other("png"),
            _ => Self::Unknown(format!("object type {object_type:#04x}")),
        }
    }

    /// From a Matroska codec ID.
    pub(crate) fn from_matroska(id: &str) -> Self {
        match id {
            "V_MPEG4/ISO/AVC" => Self::H264,
            "V_MPEGH/ISO/HEVC" => Self::Hevc,
            "V_VP8" => Self::Vp8,
            "V_VP9" => Self::Vp9,
            "V_MPEG4/ISO/SP" | "V_MPEG4/ISO/ASP" | "V_MPEG4/ISO/AP" => Self::Mpeg4,
            "V_MPEG1" | "V_MPEG2" => Self::Mpeg2,
            "V_MJPEG" => Self::Jpeg,
            "V_AV1" => Self::Other("av1"),
            "V_FFV1" => Self::Other("ffv1"),
            "V_MPEG4/MS/V3" => Self::Other("msmpeg4v3"),
            "V_PRORES" => Self::Other("prores"),
            "V_THEORA" => Self::Other("theora"),
            "V_UNCOMPRESSED" => Self::Other("rawvideo"),
            _ => Self::Unknown(id.escape_debug().to_string()),
        }
    }
}

/// The bits of a sample, from AV1's configuration record (AV1 in ISOBMFF, section 2.3.3).
pub(crate) fn av1_depth(record: &[u8]) -> Option<u32> {
    record.get(2).map(|flags| [8, 8, 10, 12][usize::from(flags >> 5 & 3)])
}
