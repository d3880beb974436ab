//! JPEG-LS (ITU-T T.87), lossless and near-lossless: the marker segments of annex C.

mod bits;
mod lines;
mod model;

use zt_core::{Error, Result};

use self::lines::Lines;
use self::model::{Model, Parameters, Presets};
use crate::pixels::Pixels;
use crate::samples;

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

/// Decodes one frame with its samples interleaved, and returns their precision in bits.
pub(crate) fn decode(data: &[u8], pixels: &Pixels, output: &mut [u8]) -> Result<u32> {
    let mut stream = Stream {
        rest: data,
        pixels,
        precision: 0,
        components: Vec::new(),
        presets: Presets::default(),
        restart_lines: 0,
    };
    if stream.marker()? != START_OF_IMAGE {
        return Err(malformed("start"));
    }
    let mut decoded = vec![false; pixels.channels];
    loop {
        let marker = stream.marker()?;
        if marker == END_OF_IMAGE {
            break;
        }
        match (marker, stream.segment()?) {
            (START_OF_FRAME, segment) => stream.frame(segment)?,
            (START_OF_SCAN, segment) => stream.scan(segment, &mut decoded, output)?,
            (PRESETS, [1, values @ ..]) if values.len() == 10 => {
                let value = |i: usize| big_endian(&values[2 * i..][..2]) as i32;
                let thresholds = [1, 2, 3].map(value);
                stream.presets = Presets { max_value: value(0), thresholds, reset: value(4) };
            }
            (RESTART_INTERVAL, lines) if lines.len() <= 4 => {
                stream.restart_lines = big_endian(lines);
            }
            (APPLICATION_8, [b'm', b'r', b'f', b'x', 1..=u8::MAX]) => {
                return Err(Error::unsupported("JPEG-LS with HP's colour transform is not read"));
            }
            _ => {}
        }
    }
    if decoded.contains(&false) {
        return Err(Error::damaged("a JPEG-LS frame lacks a scan"));
    }
    Ok(stream.precision)
}

fn malformed(part: &str) -> Error {
    Error::damaged(format!("the {part} of a JPEG-LS frame is malformed or cut short"))
}

fn big_endian(bytes: &[u8]) -> usize {
    bytes.iter().fold(0, |value, &byte| value << 8 | usize::from(byte))
}

struct Stream<'a> {
    rest: &'a [u8],
    pixels: &'a Pixels,
    precision: u32,
    components: Vec<u8>,
    presets: Presets,
    restart_lines: usize,
}

impl<'a> Stream<'a> {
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
        let (data, rest) = self.rest.split_at(marker.unwrap_or(self.rest.len()));
        self.rest = rest;
        data
    }

    fn frame(&mut self, segment: &[u8]) -> Result<()> {
        let [precision @ 2..=16, y0, y1, x0, x1, _, components @ ..] = segment else {
            return Err(malformed("header"));
        };
        let (components, _) = components.as_chunks::<3>();
        self.precision = u32::from(*precision);
        let shape = [big_endian(&[*y0, *y1]), big_endian(&[*x0, *x1]), components.len()];
        self.pixels.check_coded(shape, self.precision)?;
        if components.iter().any(|[_, sampling, _]| *sampling != components[0][1]) {
            return Err(Error::unsupported("JPEG-LS with subsampled components is not read"));
        }
        self.components = components.iter().map(|[id, ..]| *id).collect();
        Ok(())
    }

    fn scan(&mut self, segment: &[u8], decoded: &mut [bool], output: &mut [u8]) -> Result<()> {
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
        let Pixels { height, width, sample_size, channels: stride, .. } = *self.pixels;
        let row_len = width * stride * sample_size;
        let interval =
            if self.restart_lines == 0 { height } else { self.restart_lines.min(height) };
        for (number, rows) in output.chunks_mut(interval * row_len).enumerate() {
            if number > 0 && self.marker()? != RESTART_0 + ((number - 1) % 8) as u8 {
                return Err(malformed("restart marker"));
            }
            let mut model = Model::new(&parameters, self.coded_data());
            let mut groups: Vec<_> = channels
                .chunks(together)
                .map(|group| (group, Lines::new(width, together)))
                .collect();
            for row in rows.chunks_exact_mut(row_len) {
                for (group, lines) in &mut groups {
                    let line = lines.advance(&mut model).ok_or_else(|| malformed("scan"))?;
                    for (first, channel) in group.iter().enumerate() {
                        let values = line[first..].iter().step_by(together).map(|&v| v as u16);
                        samples::spread(
                            values,
                            &mut row[channel * sample_size..],
                            sample_size,
                            stride,
                        );
                    }
                }
                model.bits.check()?;
            }
        }
        Ok(())
    }
}
