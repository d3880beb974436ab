//! Frame headers, scan headers and tables (B.2).

use std::io::{BufRead, Seek};

use zt_core::{Error, Result};
use zt_picture::Orientation;

use super::block::ZIGZAG;
use super::segments::*;
use super::standard_tables;
use crate::exif;

/// What precedes the packet in an APP1 segment (XMP, part 3, 1.1.3).
const XMP_PREFIX: &[u8] = b"http://ns.adobe.com/xap/1.0/\0";

/// Enough for all four Huffman tables in one segment.
const USUAL_SEGMENT_LEN: usize = 512;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Coding {
    Sequential,
    Progressive,
    Lossless,
    Arithmetic,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Component {
    pub(super) id: u8,
    /// The sampling factors: how many blocks across and down it has in an MCU.
    pub(super) across: usize,
    pub(super) down: usize,
    quantization: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Frame {
    pub(super) coding: Coding,
    pub(super) precision: u32,
    pub(super) height: usize,
    pub(super) width: usize,
    pub(super) components: Vec<Component>,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct ScanComponent {
    /// Its position in the frame.
    pub(super) index: usize,
    pub(super) dc_table: usize,
    pub(super) ac_table: usize,
}

#[derive(Clone, Debug)]
pub(super) struct Scan {
    pub(super) components: Vec<ScanComponent>,
    /// The first coefficient, or a lossless scan's predictor.
    pub(super) first: u8,
    pub(super) last: u8,
    /// The lowest bit that earlier scans gave; 0 in the first scan of these coefficients.
    pub(super) high_bit: u8,
    pub(super) low_bit: u8,
}

/// What follows the tables.
pub(super) enum Next {
    Scan(Scan),
    EndMarker,
    EndOfData,
}

/// Whether a Huffman table codes differences or runs of coefficients.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Class {
    Dc,
    Ac,
}

/// What the segments so far have said.
#[derive(Clone, Debug, Default)]
pub(super) struct Header {
    frame: Option<Frame>,
    /// By slot, in the order of a scan.
    quantization: [Option<[u16; 64]>; 4],
    /// By class and slot: the 16 counts of codes, then the symbols.
    huffman: [[Option<Vec<u8>>; 4]; 2],
    /// The number of MCUs between restart markers; 0 if there are none.
    pub(super) restart_interval: usize,
    pub(super) is_jfif: bool,
    pub(super) adobe_transform: Option<u8>,
    pub(super) has_stray_bytes: bool,
    exif_orientation: Option<Orientation>,
    xmp_orientation: Option<Orientation>,
}

fn malformed(what: &str) -> Error {
    Error::damaged(format!("{what} is malformed"))
}

impl Header {
    /// Reads from the start of a stream, which may hold only tables.
    pub(super) fn read_start(&mut self, input: &mut (impl BufRead + Seek)) -> Result<Next> {
        let mut start = [0; 2];
        input.read_exact(&mut start)?;
        if start != [0xFF, SOI] {
            return Err(Error::damaged("it does not start with JPEG's start marker"));
        }
        self.read_next(input)
    }

    pub(super) fn read_to_first_scan(
        &mut self,
        input: &mut (impl BufRead + Seek),
    ) -> Result<(Frame, Scan)> {
        match (self.read_start(input)?, &self.frame) {
            (Next::Scan(scan), Some(frame)) => Ok((frame.clone(), scan)),
            _ => Err(Error::damaged("cut short: it ends before the first scan")),
        }
    }

    /// Reads up to the data of the next scan.
    pub(super) fn read_next(&mut self, input: &mut (impl BufRead + Seek)) -> Result<Next> {
        let mut payload = Vec::with_capacity(USUAL_SEGMENT_LEN);
        while let Some(marker) = next_marker(input, &mut self.has_stray_bytes)? {
            let wanted = match marker {
                EOI => return Ok(Next::EndMarker),
                RST0..=RST7 | TEM => continue,
                SOS | DQT | DHT | DRI => usize::MAX,
                APP0 | APP14 => 12,
                APP1 if self.exif_orientation.is_none() => usize::MAX,
                APP1..=APP15 | COM | DAC | DNL => 0,
                SOF0..=SOF15 if self.frame.is_none() => usize::MAX,
                DHP if self.frame.is_none() => {
                    return Err(Error::unsupported("hierarchical JPEG is not read"));
                }
                SOF55 if self.frame.is_none() => {
                    return Err(Error::unsupported("JPEG-LS is read only inside DICOM files"));
                }
                _ => return Err(Error::damaged(format!("marker {marker:#04x} is out of place"))),
            };
            skim(input, wanted, &mut payload)?;
            match marker {
                SOS => return Ok(Next::Scan(self.parse_scan(&payload)?)),
                DQT => self.parse_quantization(&payload)?,
                DHT => self.parse_huffman(&payload)?,
                DRI => match payload[..] {
                    [high, low] => self.restart_interval = u16::from_be_bytes([high, low]).into(),
                    _ => return Err(malformed("the restart interval")),
                },
                APP0 => self.is_jfif |= payload.starts_with(b"JFIF\0"),
                APP1 if payload.starts_with(exif::PREFIX) => {
                    self.exif_orientation = exif::stated_orientation(&payload);
                }
                APP1 => {
                    let xmp = payload.strip_prefix(XMP_PREFIX).and_then(exif::xmp_orientation);
                    self.xmp_orientation = self.xmp_orientation.or(xmp);
                }
                APP14 if payload.starts_with(b"Adobe") => {
                    self.adobe_transform = payload.get(11).copied();
                }
                // DAC's code lies among those of the frame headers.
                SOF0..=SOF15 if marker != DAC => self.frame = Some(parse_frame(marker, &payload)?),
                _ => {}
            }
        }
        Ok(Next::EndOfData)
    }

    /// As in Pillow, XMP counts only where EXIF is silent.
    pub(super) fn orientation(&self) -> Orientation {
        self.exif_orientation.or(self.xmp_orientation).unwrap_or_default()
    }

    /// B.2.4.1: each table has values of one or two bytes, in the order of a scan.
    fn parse_quantization(&mut self, mut payload: &[u8]) -> Result<()> {
        while let Some((&kind, rest)) = payload.split_first() {
            let size = if kind >> 4 == 0 { 1 } else { 2 };
            let slot = self.quantization.get_mut(usize::from(kind & 15));
            let (slot, (values, rest)) = slot
                .zip(rest.split_at_checked(64 * size))
                .ok_or_else(|| malformed("a quantization table"))?;
            let table = slot.insert([0; 64]).iter_mut();
            match size {
                1 => table.zip(values).for_each(|(to, &from)| *to = from.into()),
                _ => table
                    .zip(values.as_chunks().0)
                    .for_each(|(to, &from)| *to = u16::from_be_bytes(from)),
            }
            payload = rest;
        }
        Ok(())
    }

    /// B.2.4.2: each table has the number of codes of each length, and then their symbols.
    fn parse_huffman(&mut self, mut payload: &[u8]) -> Result<()> {
        while let Some((&kind, rest)) = payload.split_first() {
            let symbols: usize = rest.iter().take(16).map(|&count| usize::from(count)).sum();
            let class = self.huffman.get_mut(usize::from(kind >> 4));
            let slot = class.and_then(|class| class.get_mut(usize::from(kind & 15)));
            let (slot, (table, rest)) = slot
                .zip(rest.split_at_checked(16 + symbols).filter(|_| symbols <= 256))
                .ok_or_else(|| malformed("a Huffman table"))?;
            *slot = Some(table.to_vec());
            payload = rest;
        }
        Ok(())
    }

    /// B.2.3.
    fn parse_scan(&self, payload: &[u8]) -> Result<Scan> {
        let frame = self.frame.as_ref().ok_or_else(|| Error::damaged("a scan has no frame"))?;
        let [count @ 1..=4, selectors @ .., first, last, bits] = payload else {
            return Err(malformed("a scan header"));
        };
        if selectors.len() != 2 * usize::from(*count) {
            return Err(malformed("a scan header"));
        }
        let mut components: Vec<ScanComponent> = Vec::new();
        for &[id, tables] in selectors.as_chunks().0 {
            // Some writers give every component the same identifier.
            let index = (0..frame.components.len())
                .filter(|&index| components.iter().all(|taken| taken.index != index))
                .find(|&index| frame.components[index].id == id)
                .ok_or_else(|| Error::damaged("a scan names a component that the frame lacks"))?;
            let (dc_table, ac_table) = ((tables >> 4).into(), (tables & 15).into());
            components.push(ScanComponent { index, dc_table, ac_table });
        }
        Ok(Scan { components, first: *first, last: *last, high_bit: bits >> 4, low_bit: bits & 15 })
    }

    /// A component's quantization table, row by row.
    pub(super) fn quantization(&self, component: &Component) -> Result<[u16; 64]> {
        let table = self.quantization.get(component.quantization).copied().flatten();
        let stored = table.ok_or_else(|| Error::damaged("a quantization table is missing"))?;
        let mut table = [0; 64];
        for (&position, value) in ZIGZAG.iter().zip(stored) {
            table[usize::from(position)] = value;
        }
        Ok(table)
    }

    /// The counts and symbols of a Huffman table. A stream without any is Motion-JPEG, which
    /// implies those of K.3.3.
    pub(super) fn huffman(&self, class: Class, slot: usize) -> Result<(&[u8], &[u8])> {
        if let Some(Some(table)) = self.huffman[class as usize].get(slot) {
            return Ok(table.split_at(16));
        }
        let implied = self.huffman.as_flattened().iter().all(Option::is_none);
        match class {
            Class::Dc if implied && slot < 2 => Ok(standard_tables::DC[slot].split_at(16)),
            Class::Ac if implied && slot < 2 => Ok(standard_tables::AC[slot].split_at(16)),
            _ => Err(Error::damaged("a Huffman table is missing")),
        }
    }
}

/// B.2.2. The marker itself names the coding (table B.1).
fn parse_frame(marker: u8, payload: &[u8]) -> Result<Frame> {
    let coding = match marker - SOF0 {
        0 | 1 => Coding::Sequential,
        2 => Coding::Progressive,
        3 => Coding::Lossless,
        9 | 10 => Coding::Arithmetic,
        11 => return Err(Error::unsupported("arithmetic-coded lossless JPEG is not read")),
        _ => return Err(Error::unsupported("hierarchical JPEG is not read")),
    };
    let &[precision, h1, h0, w1, w0, count, ref fields @ ..] = payload else {
        return Err(malformed("the frame header"));
    };
    let component = |&[id, factors, table]: &[u8; 3]| Component {
        id,
        across: (factors >> 4).into(),
        down: (factors & 15).into(),
        quantization: table.into(),
    };
    let mut components: Vec<Component> = fields.as_chunks().0.iter().map(component).collect();
    let valid_precision = match coding {
        Coding::Lossless => (2..=16).contains(&precision),
        _ => precision == 8 || precision == 12,
    };
    let valid_factors = |c: &Component| (1..=4).contains(&c.across) && (1..=4).contains(&c.down);
    let (height, width) = (u16::from_be_bytes([h1, h0]), u16::from_be_bytes([w1, w0]));
    if count == 0
        || width == 0
        || fields.len() != 3 * usize::from(count)
        || !valid_precision
        || !components.iter().all(valid_factors)
    {
        return Err(malformed("the frame header"));
    }
    if count > 4 {
        return Err(Error::unsupported(format!("JPEG with {count} components is not read")));
    }
    if height == 0 {
        return Err(Error::unsupported("JPEG whose height follows its data (DNL) is not read"));
    }
    // A.2.2: the factors of a single component have no effect.
    if let [only] = &mut components[..] {
        (only.across, only.down) = (1, 1);
    }
    let (height, width) = (height.into(), width.into());
    Ok(Frame { coding, precision: precision.into(), height, width, components })
}
