//! The rows of an image.

use std::ops::Range;

use zt_core::{Context, Result, Source};

use super::header::{Header, MAPPED, TRUE_COLOR, disowns_alpha, extension_offset, from_16_bits};
use crate::scanline::{fill_rows, swap_red_blue, unpack};
use crate::stream::Stream;
use crate::trailing::remark_trailing;

/// The bit of a packet's first byte that is set if one pixel repeats.
const REPEATS: u8 = 0x80;

pub(super) fn decode(
    header: &Header,
    source: &Source,
    pixels: &mut [u8],
    intact: &mut Range<usize>,
    context: &Context,
) -> Result<()> {
    let mut packets = Packets::new(Stream::at(source, header.pixels_at())?);
    let mut stored = vec![0; header.stride()];
    let pixel_len = pixels.len() / header.height / header.width;
    let is_opaque = pixel_len == 4 && disowns_alpha(source)?;
    fill_rows(pixels, header.height, header.top_down(), intact, |row| {
        match header.bits {
            _ if !header.has_runs => packets.stream.fill(&mut stored),
            8 => packets.fill::<1>(&mut stored),
            24 => packets.fill::<3>(&mut stored),
            32 => packets.fill::<4>(&mut stored),
            _ => packets.fill::<2>(&mut stored),
        }?;
        convert(header, &stored, row);
        if is_opaque {
            row.as_chunks_mut::<4>().0.iter_mut().for_each(|rgba| rgba[3] = u8::MAX);
        }
        if header.right_to_left() {
            row.reverse();
            row.chunks_exact_mut(pixel_len).for_each(<[u8]>::reverse);
        }
        Ok(())
    })?;
    // Version 2 keeps its own areas there.
    if packets.stream.position() < source.size() && extension_offset(source)?.is_none() {
        remark_trailing(source, packets.stream.position(), context);
    }
    Ok(())
}

fn convert(header: &Header, stored: &[u8], row: &mut [u8]) {
    match (header.kind, header.bits) {
        (TRUE_COLOR, 24) => swap_red_blue::<3, 3>(stored, row),
        (TRUE_COLOR, 32) => swap_red_blue::<4, 4>(stored, row),
        (TRUE_COLOR, 16) => map_words(stored, row, from_16_bits),
        (TRUE_COLOR, _) => map_words(stored, row, |word| {
            let [rgb @ .., _] = from_16_bits(word);
            rgb
        }),
        (MAPPED, 16) => map_words(stored, row, |word| u16::from_le_bytes(word).to_ne_bytes()),
        (_, 1) => unpack(stored, 1, row),
        _ => row.copy_from_slice(stored),
    }
}

fn map_words<const N: usize>(stored: &[u8], row: &mut [u8], map: impl Fn([u8; 2]) -> [u8; N]) {
    for (&word, pixel) in stored.as_chunks().0.iter().zip(row.as_chunks_mut().0) {
        *pixel = map(word);
    }
}

/// Expands packets, which version 1 lets continue from one row to the next.
struct Packets {
    stream: Stream,
    left: usize,
    repeated: Option<[u8; 4]>,
}

impl Packets {
    fn new(stream: Stream) -> Self {
        Self { stream, left: 0, repeated: None }
    }

    fn fill<const N: usize>(&mut self, row: &mut [u8]) -> Result<()> {
        let mut row = row.as_chunks_mut::<N>().0;
        while !row.is_empty() {
            if self.left == 0 {
                let code = self.stream.byte()?;
                self.left = usize::from(code & !REPEATS) + 1;
                self.repeated = None;
                if code & REPEATS != 0 {
                    self.stream.fill(&mut self.repeated.insert([0; 4])[..N])?;
                }
            }
            let run;
            (run, row) = row.split_at_mut(self.left.min(row.len()));
            self.left -= run.len();
            match self.repeated {
                Some(pixel) => run.fill(std::array::from_fn(|sample| pixel[sample])),
                None => self.stream.fill(run.as_flattened_mut())?,
            }
        }
        Ok(())
    }
}
