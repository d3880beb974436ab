//! PNG, and what APNG shares with it.

pub(crate) mod chunks;
pub(crate) mod data;
pub(crate) mod decoder;
mod filter;
pub(crate) mod header;
mod metadata;
#[cfg(target_arch = "x86_64")]
mod paeth;
mod rows;
pub(crate) mod write;

use std::sync::Arc;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Format, Result, Source};
use zt_picture::{Conversion, Request};

use self::chunks::SIGNATURE;
use self::data::Place;
use self::header::Header;
use self::write::{CAPACITY, Writer};
use crate::raster::Raster;
use zt_picture::Transform;

/// PNG of every colour type, depth and interlace. Every read checks all of its checksums; a wrong
/// one on a chunk that the pixels do not depend on is only a remark.
///
/// It writes `bool` grey, and `uint8` and `uint16` with one to four channels. Indices that were
/// read with their palette are written with it.
#[derive(Clone, Debug, Default)]
pub struct Png {
    transform: Transform,
    level: Option<u8>,
}

impl Png {
    /// Reads pixels as stored, and writes within a few percent of the size at level 6, but faster.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets what is changed while reading.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform, ..self }
    }

    /// Sets how hard what is written is compressed: from 0, not at all, to 9.
    #[must_use]
    pub fn level(self, level: u8) -> Self {
        Self { level: Some(level), ..self }
    }
}

impl Format for Png {
    fn name(&self) -> &'static str {
        "png"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["png"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        // APNG has the same signature.
        Confidence::Likely.when(head.starts_with(&SIGNATURE) && !chunks::is_animated(head, source))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let header = Header::read(source, Request::of(self.transform).orient, context)?;
        if header.frame_count.is_some() {
            #[cfg(feature = "apng")]
            return crate::Apng::new().transform(self.transform).parse(source, context);
            #[cfg(not(feature = "apng"))]
            return Err(zt_core::Error::unsupported("an animated PNG needs the \"apng\" feature"));
        }
        let conversion = Conversion::new(&header.picture(), self.transform)?;
        let (place, in_order) =
            (Place { offset: header.pixels_at, is_frame: false }, !header.interlaced);
        let file = Arc::new((source.clone(), header));
        let streamed = file.clone();
        let entry = conversion.streamed_still(
            move |pixels, intact, context| {
                let (source, header) = &*file;
                Header::check_chunks(source, place.offset, context)?;
                decoder::read_image(source, place, (header, header.width), pixels, intact, context)
            },
            in_order,
            move |put, context| {
                let (source, header) = &*streamed;
                Header::check_chunks(source, place.offset, context)?;
                decoder::stream_image(
                    source,
                    place,
                    (header, header.height, header.width),
                    put,
                    context,
                )
            },
        )?;
        Ok(entry.into())
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        let raster = Raster::new(archive, &CAPACITY)?;
        let mut writer = Writer::new(sink, &raster, self.level)?;
        let data = writer.compress(&raster.pixels()?, context)?;
        data.chunks(write::CHUNK_LEN).try_for_each(|part| writer.chunk(png::chunk::IDAT, part))?;
        writer.finish()
    }
}
