//! Windows icons: a directory of bitmaps and PNGs.

use std::cmp::Reverse;
use std::io::Write;
use std::ops::Range;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, DType, Error, ErrorKind, Format, Result, Source};

use crate::bmp::Header;
use crate::png::Png;
use crate::raster::{Capacity, Raster};
use crate::scanline::{fill_rows, unpack};
use crate::stream::Stream;
use crate::trailing::remark_trailing;
use zt_picture::{Color, Conversion, Transform};
use zt_picture::{Model, Picture};

const SIGNATURE: [u8; 4] = [0, 0, 1, 0];
const HEADER_LEN: usize = 6;
const LISTING_LEN: usize = 16;

const CAPACITY: Capacity = Capacity {
    format: "ICO",
    max_side: 256,
    max_frames: 1,
    cmyk: false,
    samples: &[(DType::BOOL, &[1]), (DType::U8, &[1, 2, 3, 4]), (DType::U16, &[1, 2, 3, 4])],
};

/// ICO. It reads the largest image: a bitmap as RGBA, a PNG as that format does.
///
/// It writes one PNG of up to 256 pixels a side.
#[derive(Clone, Debug, Default)]
pub struct Ico {
    transform: Transform,
}

impl Ico {
    /// Reads pixels as they are stored.
    pub fn new() -> Self {
        Self::default()
    }

    /// Applies `transform` when reading.
    #[must_use]
    pub fn transform(self, transform: Transform) -> Self {
        Self { transform }
    }
}

impl Format for Ico {
    fn name(&self) -> &'static str {
        "ico"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["ico"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        let Some(count) = head.first_chunk().and_then(image_count) else { return Confidence::No };
        let directory = (HEADER_LEN + count * LISTING_LEN) as u64..source.size();
        match head[HEADER_LEN..].first_chunk().map(Listing::new) {
            Some(first) if first.len > 0 && directory.contains(&first.offset) => Confidence::Likely,
            _ => Confidence::IfNamed,
        }
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let no_images = || Error::damaged("there is no directory of images");
        let count = image_count(&source.array(0)?).ok_or_else(no_images)?;
        let directory = source.bytes(HEADER_LEN as u64, (count * LISTING_LEN) as u64)?;
        let listings: Vec<_> = directory.as_chunks().0.iter().map(Listing::new).collect();
        // Pillow's choice among images of one size.
        let largest = listings.iter().min_by_key(|image| (Reverse(image.area), image.depth));
        let largest = *largest.ok_or_else(no_images)?;
        // Directories misstate sides and lengths, so the image's own header is what counts.
        let image = source.slice(largest.offset, source.size().saturating_sub(largest.offset))?;
        let mut archive = match &image.array(0)? {
            b"\x89PNG" => {
                let png = before_next(image, largest, &listings)?;
                Png::new().transform(self.transform).parse(&png, context)?
            }
            _ => open_bitmap(image, largest, self.transform)?,
        };
        let end = listings.iter().map(|image| image.offset + image.len).max();
        remark_trailing(source, end.unwrap_or(u64::MAX), context);
        let source = source.clone();
        archive.add_check(move |_| {
            listings.iter().try_for_each(|image| source.slice(image.offset, image.len).map(drop))
        });
        Ok(archive)
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        let raster = Raster::new(archive, &CAPACITY)?;
        let png = Png::new().encode(archive, context)?;
        let sample_bits = if raster.dtype == DType::BOOL { 1 } else { 8 * raster.dtype.size() };
        let bits = (sample_bits * raster.channels()) as u8;
        sink.write_all(&SIGNATURE)?;
        // One image, in one plane. A side of 256 is stored as zero.
        sink.write_all(&[1, 0, raster.width as u8, raster.height as u8, 0, 0, 1, 0, bits, 0])?;
        sink.write_all(&(png.len() as u32).to_le_bytes())?;
        sink.write_all(&((HEADER_LEN + LISTING_LEN) as u32).to_le_bytes())?;
        Ok(sink.write_all(&png)?)
    }
}

/// Cuts off the images that follow, which PNG would take for stray bytes.
fn before_next(image: Source, listing: Listing, all: &[Listing]) -> Result<Source> {
    let distances = all.iter().filter_map(|other| other.offset.checked_sub(listing.offset));
    let next = distances.filter(|&distance| distance >= listing.len.max(1)).min();
    image.slice(0, next.unwrap_or(u64::MAX).min(image.size()))
}

fn image_count(header: &[u8; HEADER_LEN]) -> Option<usize> {
    let [signature @ .., low, high] = *header;
    Some(u16::from_le_bytes([low, high]).into())
        .filter(|&count| signature == SIGNATURE && count > 0)
}

/// What the directory says of one image.
#[derive(Clone, Copy)]
struct Listing {
    area: u32,
    /// Bits a pixel, or the most there is if they are not stated.
    depth: u32,
    len: u64,
    offset: u64,
}

impl Listing {
    fn new(bytes: &[u8; LISTING_LEN]) -> Self {
        let word = |index: usize| u32::from_le_bytes(bytes.as_chunks().0[index]);
        let side = |stored: u8| if stored == 0 { 256 } else { u32::from(stored) };
        let depth = match (word(1) >> 16, u32::from(bytes[2])) {
            (0, 0 | 1) => u32::MAX,
            (0, colors) => colors.next_power_of_two().ilog2(),
            (bits, _) => bits,
        };
        let area = side(bytes[0]) * side(bytes[1]);
        Self { area, depth, len: word(2).into(), offset: word(3).into() }
    }
}

fn open_bitmap(image: Source, listing: Listing, transform: Transform) -> Result<Archive> {
    let mut header = Header::read(&image, 0, None)?;
    // The stated height counts the rows of the mask too.
    header.height /= 2;
    let has_alpha = header.bits == 32 && listing.depth == 32;
    if has_alpha {
        header.use_alpha();
    }
    let to_rgba = Conversion::new(&header.picture(false), Transform::new().color(Color::Rgba))?;
    let picture = Picture::new(header.height, header.width, DType::U8, Model::Rgba);
    let entry = picture.still_by_rows(transform, move |pixels, intact, context| {
        let mut decoded = Ok(0);
        // The rows before any damage are converted too.
        to_rgba.fill(pixels, context, |stored| {
            decoded = header.decode(&image, stored, intact);
            Ok(())
        })?;
        if has_alpha {
            return decoded.map(drop);
        }
        // No row is whole without its mask.
        *intact = 0..0;
        let mask_at = decoded?;
        if mask_at == listing.len {
            return Ok(());
        }
        let mask = Stream::at(&before_profile(&image, mask_at)?, mask_at)?;
        apply_mask(&header, mask, listing.len.checked_sub(mask_at), pixels, intact)
    })?;
    Ok(entry.into())
}

/// Cuts off a colour profile that follows the pixels, so that it is never taken for a mask.
fn before_profile(image: &Source, mask_at: u64) -> Result<Source> {
    let profile_at = Header::profile_at(image)?.filter(|&at| at >= mask_at);
    image.slice(0, profile_at.unwrap_or(u64::MAX).min(image.size()))
}

/// Makes the pixels transparent whose bit is set in the AND mask.
fn apply_mask(
    header: &Header,
    mut mask: Stream,
    stated_len: Option<u64>,
    pixels: &mut [u8],
    intact: &mut Range<usize>,
) -> Result<()> {
    let used = header.width.div_ceil(8);
    // Pillow writes the rows of the mask without their padding.
    let is_tight = stated_len == Some((used * header.height) as u64);
    let mut stored = vec![0; if is_tight { used } else { used.next_multiple_of(4) }];
    let mut hidden = vec![0; header.width];
    fill_rows(pixels, header.height, header.top_down, intact, |row| {
        mask.fill(&mut stored).map_err(|error| match error.kind() {
            ErrorKind::Damaged => Error::damaged("the transparency mask is cut short or missing"),
            _ => error,
        })?;
        unpack(&stored, 1, &mut hidden);
        for ([.., alpha], &hidden) in row.as_chunks_mut::<4>().0.iter_mut().zip(&hidden) {
            *alpha = if hidden == 1 { 0 } else { u8::MAX };
        }
        Ok(())
    })
}
