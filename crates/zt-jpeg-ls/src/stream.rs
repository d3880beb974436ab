//! The marker segments (T.87 annex C).

use zt_core::{Error, Result};

use crate::lines::Lines;
use crate::model::{Model, Parameters, Presets};

const RESTART_0: u8 = 0xD0;
const START_OF_IMAGE: u8 = 0xD8;
const END_OF_IMAGE: u8 = 0xD9;
const START_OF_SCAN: u8 = 0xDA;
const RESTART_INTERVAL: u8 = 0xDD;
const APPLICATION_8: u8 = 0xE8;
const START_OF_FRAME: u8 = 0xF7;
const PRESETS: u8 = 0xF8;

const MAX_SCAN_COMPONENTS: usize = 4;
const SAMPLE_INTERLEAVED: u8 = 2;

fn malformed(part: &str) -> Error {
    Error::damaged(format!("the {part} of a JPEG-LS frame is malformed or cut short"))
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |value, &byte| value << 8 | usize::from(byte))
}

/// A JPEG-LS stream in memory whose frame header has been read.
#[derive(Clone, Debug, Default)]
pub struct JpegLsStream<'a> {
    rest: &'a [u8],
    height: usize,
    width: usize,
    precision: u32,
    /// The identifier of each component.
    components: Vec<u8>,
    presets: Presets,
    restart_lines: usize,
}

impl<'a> JpegLsStream<'a> {
    /// Reads up to the end of the frame header.
    ///
    /// # Errors
    /// If that is damaged, or components are subsampled.
    pub fn new(data: &'a [u8]) -> Result<Self> {
        let mut stream = Self { rest: data, ..Self::default() };
        if stream.marker()? != START_OF_IMAGE {
            return Err(malformed("start"));
        }
        let header = stream.next_segment(START_OF_FRAME)?;
        stream.frame(header).map(|()| stream)
    }

    /// The height, the width and the number of components.
    pub fn shape(&self) -> [usize; 3] {
        [self.height, self.width, self.components.len()]
    }

    /// The number of bits in a sample.
    pub fn precision(&self) -> u32 {
        self.precision
    }

    /// Fills `output` with interleaved samples: `u8` up to 8 bits, else `u16` in native byte order.
    /// After damage, `intact` is the number of rows at its top that are right.
    ///
    /// # Errors
    /// If the stream has lost values or uses a part of the standard that is not read, or `output`
    /// has the wrong length.
    pub fn decode(mut self, output: &mut [u8], intact: &mut usize) -> Result<()> {
        if output.len() as u64 != self.height as u64 * self.row_len() as u64 {
            return Err(Error::invalid("the output does not fit the JPEG-LS samples"));
        }
        // The end marker is not waited for: it holds no value.
        let mut decoded = vec![false; self.components.len()];
        while decoded.contains(&false) {
            let (header, mut rows) = (self.next_segment(START_OF_SCAN)?, 0);
            let outcome = self.scan(header, &mut decoded, output, &mut rows);
            *intact = if decoded.contains(&false) { 0 } else { rows };
            outcome?;
        }
        Ok(())
    }

    fn sample_len(&self) -> usize {
        self.precision.div_ceil(8) as usize
    }

    fn row_len(&self) -> usize {
        self.width * self.components.len() * self.sample_len()
    }

    /// The next segment with the marker `wanted`. Those before it may set parameters.
    fn next_segment(&mut self, wanted: u8) -> Result<&'a [u8]> {
        loop {
            let marker = self.marker()?;
            if marker == END_OF_IMAGE {
                return Err(Error::damaged("a JPEG-LS frame lacks a scan"));
            }
            match (marker, self.segment()?) {
                (_, segment) if marker == wanted => return Ok(segment),
                (START_OF_FRAME | START_OF_SCAN, _) => return Err(malformed("header")),
                // C.2.4.1.1.
                (PRESETS, [1, values @ ..]) if values.len() == 10 => {
                    let value = |i: usize| big_endian(&values[2 * i..][..2]) as i32;
                    let thresholds = [1, 2, 3].map(value);
                    self.presets = Presets { max_value: value(0), thresholds, reset: value(4) };
                }
                (RESTART_INTERVAL, lines) if lines.len() <= 4 => {
                    self.restart_lines = big_endian(lines);
                }
                (APPLICATION_8, [b'm', b'r', b'f', b'x', 1..=u8::MAX]) => {
                    return Err(Error::unsupported(
                        "JPEG-LS with HP's colour transform is not read",
                    ));
                }
                _ => {}
            }
        }
    }

    fn marker(&mut self) -> Result<u8> {
        let fill = self.rest.iter().take_while(|&&byte| byte == 0xFF).count();
        let found = self.rest[fill..].split_first().filter(|_| fill > 0);
        let (&marker, rest) = found.ok_or_else(|| malformed("next marker"))?;
        self.rest = rest;
        Ok(marker)
    }

    fn segment(&mut self) -> Result<&'a [u8]> {
        let len = self.rest.get(..2).map_or(0, big_endian);
        let segment = self.rest.get(2..len).ok_or_else(|| malformed("header"))?;
        self.rest = &self.rest[len..];
        Ok(segment)
    }

    /// The coded bytes up to the next marker.
    fn coded_data(&mut self) -> &'a [u8] {
        let marker = self.rest.windows(2).position(|pair| pair[0] == 0xFF && pair[1] >= 0x80);
        let (mut data, rest) = self.rest.split_at(marker.unwrap_or(self.rest.len()));
        self.rest = rest;
        // With no marker after them, zeros may be what a stopped download left.
        while let (None, [before @ .., 0]) = (marker, data) {
            data = before;
        }
        data
    }

    fn frame(&mut self, segment: &[u8]) -> Result<()> {
        let [precision @ 2..=16, y0, y1, x0, x1, _, components @ ..] = segment else {
            return Err(malformed("header"));
        };
        let (components, _) = components.as_chunks::<3>();
        self.precision = u32::from(*precision);
        (self.height, self.width) = (big_endian(&[*y0, *y1]), big_endian(&[*x0, *x1]));
        if [self.height, self.width, components.len()].contains(&0) {
            return Err(malformed("header"));
        }
        if components.iter().any(|[_, sampling, _]| *sampling != components[0][1]) {
            return Err(Error::unsupported("JPEG-LS with subsampled components is not read"));
        }
        self.components = components.iter().map(|[id, ..]| *id).collect();
        Ok(())
    }

    fn scan(
        &mut self,
        segment: &[u8],
        decoded: &mut [bool],
        output: &mut [u8],
        intact: &mut usize,
    ) -> Result<()> {
        let [_, selectors @ .., near, interleave @ 0..=2, point_transform] = segment else {
            return Err(malformed("scan header"));
        };
        let (selectors, _) = selectors.as_chunks::<2>();
        if *point_transform != 0 || selectors.iter().any(|[_, table]| *table != 0) {
            return Err(Error::unsupported(
                "JPEG-LS with a mapping table or a point transform is not read",
            ));
        }
        let mut channels = Vec::new();
        for [id, _] in selectors {
            let unread = |&c: &usize| self.components[c] == *id && !decoded[c];
            let channel = (0..self.components.len()).find(unread);
            let channel = channel.ok_or_else(|| malformed("scan header"))?;
            decoded[channel] = true;
            channels.push(channel);
        }
        if !(1..=MAX_SCAN_COMPONENTS).contains(&channels.len()) {
            return Err(malformed("scan header"));
        }

        let parameters = Parameters::new(self.precision, i32::from(*near), self.presets)?;
        let together = if *interleave == SAMPLE_INTERLEAVED { channels.len() } else { 1 };
        let (height, width, row_len) = (self.height, self.width, self.row_len());
        let (sample_len, stride) = (self.sample_len(), self.components.len());
        let interval =
            if self.restart_lines == 0 { height } else { self.restart_lines.min(height) };
        for (number, rows) in output.chunks_mut(interval * row_len).enumerate() {
            if number > 0 && self.marker()? != RESTART_0 + ((number - 1) % 8) as u8 {
                return Err(malformed("restart marker"));
            }
            let mut model = Model::new(&parameters, self.coded_data());
            // Only a cut leaves a true prefix: other damage may lie anywhere before it shows.
            let is_cut = self.rest.is_empty();
            let mut groups: Vec<_> = channels
                .chunks(together)
                .map(|group| (group, Lines::new(width, together)))
                .collect();
            for row in rows.chunks_exact_mut(row_len) {
                for (group, lines) in &mut groups {
                    let line = lines.advance(&mut model).ok_or_else(|| malformed("scan"))?;
                    for (first, channel) in group.iter().enumerate() {
                        let values = line[first..].iter().step_by(together).map(|&v| v as u16);
                        spread(values, &mut row[channel * sample_len..], sample_len, stride);
                    }
                }
                model.bits.check()?;
                *intact += usize::from(is_cut);
            }
            *intact = height.min((number + 1) * interval);
        }
        Ok(())
    }
}

/// Writes `values` to every `stride`-th sample of `len` bytes.
fn spread(values: impl Iterator<Item = u16>, row: &mut [u8], len: usize, stride: usize) {
    if len == 1 {
        row.iter_mut().step_by(stride).zip(values).for_each(|(slot, value)| *slot = value as u8);
    } else {
        let slots = row.as_chunks_mut().0.iter_mut().step_by(stride);
        slots.zip(values).for_each(|(slot, value)| *slot = value.to_ne_bytes());
    }
}
