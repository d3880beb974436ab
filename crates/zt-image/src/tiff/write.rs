//! Writes pages in one pass, in this machine's byte order.

use std::io::Write;

use zt_core::codec::Sink;
use zt_core::{Archive, ByteOrder, Bytes, Context, DType, Error, Kind, Result};
use zt_deflate::{Deflater, Wrapper};

use super::directory::{Dialect, kind};
use super::stack::SHAPE_PREFIX;
use super::tag::{self, Tag, extra_sample, photometric, sample_format};
use super::{compression, samples};
use crate::raster::{Capacity, Raster};
use zt_picture::Model;

const CAPACITY: Capacity = Capacity {
    format: "TIFF",
    max_side: u32::MAX as usize,
    max_frames: usize::MAX,
    cmyk: true,
    samples: &[
        (DType::BOOL, &[]),
        (DType::U8, &[]),
        (DType::U16, &[]),
        (DType::U32, &[]),
        (DType::U64, &[]),
        (DType::I8, &[]),
        (DType::I16, &[]),
        (DType::I32, &[]),
        (DType::I64, &[]),
        (DType::F16, &[]),
        (DType::F32, &[]),
        (DType::F64, &[]),
        (DType::C64, &[]),
        (DType::C128, &[]),
    ],
};

/// The uncompressed size of a deflated strip.
const STRIP_BYTES: usize = 256 << 10;

/// Above what a directory and its values take, but for those that go with each channel.
const DIRECTORY_BYTES: u64 = 4 << 10;

const HORIZONTAL_PREDICTOR: u64 = 2;

struct Field {
    tag: Tag,
    kind: u16,
    values: Vec<u64>,
}

impl Field {
    fn new(tag: Tag, kind: u16, values: impl IntoIterator<Item = u64>) -> Self {
        Self { tag, kind, values: values.into_iter().collect() }
    }

    fn short(tag: Tag, value: u64) -> Self {
        Self::new(tag, kind::SHORT, [value])
    }

    fn long(tag: Tag, value: usize) -> Self {
        Self::new(tag, kind::LONG, [value as u64])
    }
}

pub(super) fn write(
    archive: &Archive,
    level: u8,
    sink: &mut Sink<'_>,
    context: &Context,
) -> Result<()> {
    if level > 9 {
        return Err(Error::invalid(format!("the level is {level}; use 0 to 9")));
    }
    let raster = Raster::new(archive, &CAPACITY)?;
    if raster.channels() > usize::from(u16::MAX) {
        return Err(Error::unsupported(format!("TIFF cannot hold over {} channels", u16::MAX)));
    }
    let writer = Writer::new(&raster, &archive.primary()?.exact_shape()?, level);
    let word = writer.dialect.word();
    let mut header = if ByteOrder::NATIVE == ByteOrder::Big { b"MM" } else { b"II" }.to_vec();
    let version: &[u64] = if writer.dialect.big { &[43, 8, 0] } else { &[42] };
    version.iter().for_each(|&number| append(&mut header, number, 2));
    append(&mut header, 2 * word as u64, word);
    sink.write_all(&header)?;

    let position = header.len() as u64;
    if level == 0 {
        writer.write_plain(position, sink)
    } else {
        writer.write_deflated(position, sink, context)
    }
}

/// Appends the low `size` bytes of `value`.
fn append(bytes: &mut Vec<u8>, value: u64, size: usize) {
    let start = if ByteOrder::NATIVE == ByteOrder::Big { 8 - size } else { 0 };
    bytes.extend(&value.to_ne_bytes()[start..][..size]);
}

struct Writer<'a> {
    raster: &'a Raster,
    dialect: Dialect,
    level: u8,
    bits: usize,
    row_len: usize,
    rows_per_strip: usize,
    palette: Option<Vec<[u8; 4]>>,
    description: String,
}

impl<'a> Writer<'a> {
    fn new(raster: &'a Raster, shape: &[usize], level: u8) -> Self {
        let shape: Vec<_> = shape.iter().map(usize::to_string).collect();
        let description = format!("{SHAPE_PREFIX}{}]}}\0", shape.join(", "));
        let bits = if raster.dtype == DType::BOOL { 1 } else { 8 * raster.dtype.size() };
        let row_len = (raster.width * raster.channels() * bits).div_ceil(8);
        let rows_per_strip = if level == 0 {
            raster.height
        } else {
            (STRIP_BYTES / row_len).clamp(1, raster.height)
        };
        // Deflate grows what it cannot compress by less than one part in a hundred.
        let page_len = (row_len * raster.height) as u64;
        let most = page_len + page_len / 100 + DIRECTORY_BYTES + 6 * raster.channels() as u64;
        let big = most.saturating_mul(raster.count as u64) > u32::MAX.into();
        let palette =
            raster.palette().filter(|colors| raster.dtype == DType::U8 && colors.len() <= 256);
        let dialect = Dialect { order: ByteOrder::NATIVE, big };
        Self { raster, dialect, level, bits, row_len, rows_per_strip, palette, description }
    }

    fn is_predicted(&self) -> bool {
        let is_integer = matches!(self.raster.dtype.kind(), Kind::Uint | Kind::Int);
        self.level > 0 && is_integer && self.bits <= 32 && self.palette.is_none()
    }

    /// The fields that every page has alike.
    fn fields(&self) -> Vec<Field> {
        let raster = self.raster;
        let channels = raster.channels();
        let is_banded = raster.declared_color() == Some("multichannel");
        let (photometric, colors) = match (&raster.model, raster.declared_color()) {
            _ if self.palette.is_some() => (photometric::PALETTE, 1),
            _ if is_banded => (photometric::MIN_IS_BLACK, 1),
            (Model::Rgb, Some("lab")) => (photometric::LAB, 3),
            (Model::Rgb, Some("ycbcr")) => (photometric::YCBCR, 3),
            (Model::Rgb | Model::Rgba, _) => (photometric::RGB, 3),
            (Model::Cmyk, _) => (photometric::SEPARATED, 4),
            _ => (photometric::MIN_IS_BLACK, 1),
        };
        let format = match raster.dtype.kind() {
            Kind::Int => sample_format::SIGNED,
            Kind::Float => sample_format::FLOAT,
            Kind::Complex => sample_format::COMPLEX,
            _ => sample_format::UNSIGNED,
        };
        let scheme = if self.level == 0 { compression::NONE } else { compression::DEFLATE };
        let one_to_one = 1 << 32 | 1;
        let mut fields = vec![
            Field::long(tag::IMAGE_WIDTH, raster.width),
            Field::long(tag::IMAGE_LENGTH, raster.height),
            Field::new(tag::BITS_PER_SAMPLE, kind::SHORT, vec![self.bits as u64; channels]),
            Field::short(tag::COMPRESSION, scheme),
            Field::short(tag::PHOTOMETRIC, photometric),
            Field::short(tag::SAMPLES_PER_PIXEL, channels as u64),
            Field::long(tag::ROWS_PER_STRIP, self.rows_per_strip),
            Field::new(tag::X_RESOLUTION, kind::RATIONAL, [one_to_one]),
            Field::new(tag::Y_RESOLUTION, kind::RATIONAL, [one_to_one]),
            Field::short(tag::RESOLUTION_UNIT, 1),
            Field::new(tag::SAMPLE_FORMAT, kind::SHORT, vec![format; channels]),
        ];
        if channels > colors {
            let is_alpha = raster.model.has_alpha() && !is_banded;
            let meaning = if is_alpha { extra_sample::ALPHA } else { extra_sample::UNSPECIFIED };
            fields.push(Field::new(
                tag::EXTRA_SAMPLES,
                kind::SHORT,
                vec![meaning; channels - colors],
            ));
        }
        if self.is_predicted() {
            fields.push(Field::short(tag::PREDICTOR, HORIZONTAL_PREDICTOR));
        }
        if photometric == photometric::YCBCR {
            fields.push(Field::new(tag::YCBCR_SUBSAMPLING, kind::SHORT, [1, 1]));
        }
        if let Some(colors) = &self.palette {
            let level =
                |i: usize| colors.get(i % 256).map_or(0, |rgba| u64::from(rgba[i / 256]) * 257);
            fields.push(Field::new(tag::COLOR_MAP, kind::SHORT, (0..3 * 256).map(level)));
        }
        fields
    }

    fn deflate(&self, frame: &[u8], context: &Context) -> Result<Vec<Vec<u8>>> {
        context.map(frame.chunks(self.rows_per_strip * self.row_len), |strip| {
            let mut differences = Vec::new();
            if self.is_predicted() {
                differences.resize(strip.len(), 0);
                let rows = strip.chunks_exact(self.row_len);
                for (row, output) in rows.zip(differences.chunks_exact_mut(self.row_len)) {
                    samples::difference(row, self.bits / 8, self.raster.channels(), output);
                }
            }
            let input = if self.is_predicted() { &differences } else { strip };
            Deflater::new(self.level)?.deflate(Wrapper::Zlib, input)
        })
    }

    fn pack(&self, frame: Bytes) -> Bytes {
        if self.bits > 1 {
            return frame;
        }
        let byte = |group: &[u8]| {
            group.iter().zip((0..8).rev()).map(|(&v, bit)| u8::from(v != 0) << bit).sum()
        };
        let rows = frame.chunks_exact(self.raster.row_len());
        rows.flat_map(|row| row.chunks(8).map(byte)).collect::<Vec<u8>>().into()
    }

    /// The samples of all pages lie in one piece after the first directory, where tifffile
    /// expects them and a mapping can lend them.
    fn write_plain(&self, position: u64, sink: &mut Sink<'_>) -> Result<()> {
        let page_len = (self.row_len * self.raster.height) as u64;
        let start = position + self.directory(0, position, 0, &[page_len], 0).len() as u64;
        let end = start + page_len * self.raster.count as u64;
        let mut next = end.next_multiple_of(2);
        sink.write_all(&self.directory(0, position, start, &[page_len], next))?;
        self.raster
            .frames()?
            .try_for_each(|frame| sink.write_all(&self.pack(frame?)).map_err(Error::from))?;
        if self.raster.count > 1 && next > end {
            sink.write_all(&[0])?;
        }
        for index in 1..self.raster.count {
            let (position, offset) = (next, start + index as u64 * page_len);
            next += self.directory(index, position, offset, &[page_len], 0).len() as u64;
            sink.write_all(&self.directory(index, position, offset, &[page_len], next))?;
        }
        Ok(())
    }

    /// Each directory is followed by its strips.
    fn write_deflated(
        &self,
        mut position: u64,
        sink: &mut Sink<'_>,
        context: &Context,
    ) -> Result<()> {
        for (index, frame) in self.raster.frames()?.enumerate() {
            if position % 2 == 1 {
                sink.write_all(&[0])?;
                position += 1;
            }
            let strips = self.deflate(&self.pack(frame?), context)?;
            let lengths: Vec<u64> = strips.iter().map(|strip| strip.len() as u64).collect();
            let start = position + self.directory(index, position, 0, &lengths, 0).len() as u64;
            let end = start + lengths.iter().sum::<u64>();
            sink.write_all(&self.directory(
                index,
                position,
                start,
                &lengths,
                end.next_multiple_of(2),
            ))?;
            strips.iter().try_for_each(|strip| sink.write_all(strip))?;
            position = end;
        }
        Ok(())
    }

    /// The directory of page `index`, whose strips follow one another from `start`. It is padded
    /// so that samples after it are aligned, and its length depends on neither `start` nor `next`.
    fn directory(
        &self,
        index: usize,
        position: u64,
        start: u64,
        lengths: &[u64],
        next: u64,
    ) -> Vec<u8> {
        let offset_kind = if self.dialect.big { kind::LONG8 } else { kind::LONG };
        let offsets =
            lengths.iter().scan(start, |end, len| Some(std::mem::replace(end, *end + len)));
        let mut fields = self.fields();
        fields.push(Field::new(tag::STRIP_OFFSETS, offset_kind, offsets));
        fields.push(Field::new(tag::STRIP_BYTE_COUNTS, offset_kind, lengths.iter().copied()));
        if index == 0 {
            fields.push(Field::new(
                tag::DESCRIPTION,
                kind::ASCII,
                self.description.bytes().map(u64::from),
            ));
        }
        fields.sort_by_key(|field| field.tag);
        let mut bytes =
            self.serialize(&fields, position, if index + 1 < self.raster.count { next } else { 0 });
        bytes.resize(((position + bytes.len() as u64).next_multiple_of(16) - position) as usize, 0);
        bytes
    }

    /// A directory at `position`, followed by the values that do not fit in it.
    fn serialize(&self, fields: &[Field], position: u64, next: u64) -> Vec<u8> {
        let (dialect, word) = (self.dialect, self.dialect.word());
        let end =
            position + (dialect.count_len() + fields.len() * dialect.field_len() + word) as u64;
        let (mut bytes, mut outside) = (Vec::new(), Vec::new());
        append(&mut bytes, fields.len() as u64, dialect.count_len());
        for field in fields {
            append(&mut bytes, field.tag.into(), 2);
            append(&mut bytes, field.kind.into(), 2);
            append(&mut bytes, field.values.len() as u64, word);
            let mut values = Vec::new();
            let size = kind::size(field.kind).unwrap_or(1);
            field.values.iter().for_each(|&value| append(&mut values, value, size));
            values.resize(values.len().next_multiple_of(2).max(word), 0);
            if values.len() == word {
                bytes.extend(values);
            } else {
                append(&mut bytes, end + outside.len() as u64, word);
                outside.extend(values);
            }
        }
        append(&mut bytes, next, word);
        bytes.extend(outside);
        bytes
    }
}
