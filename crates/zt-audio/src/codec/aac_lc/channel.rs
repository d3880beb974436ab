//! One channel's spectrum (`individual_channel_stream`, section 4.4.2.7).

use super::bands::Bands;
use super::layout::Layout;
use super::shaping::Filter;
use super::spectrum::{Books, LAST_BOOK};
use super::{Fault, LINES, ensure};
use crate::entropy::{Reader, power, quarter_power};

/// The numbers of books that stand for something other than coded lines.
const ZERO: u8 = 0;
const RESERVED: u8 = 12;
pub(super) const NOISE: u8 = 13;
pub(super) const OPPOSED_INTENSITY: u8 = 14;
pub(super) const INTENSITY: u8 = 15;

/// Eight groups of 15 bands.
pub(super) const MAX_BANDS: usize = 120;

/// FFmpeg's generator, whose noise is then ours too.
pub(super) struct Noise(u32);

impl Noise {
    pub(super) const START: Self = Self(0x1f2e_3d4c);

    /// Section 4.6.13: `gain` is the root of the band's energy.
    fn fill(&mut self, gain: f32, lines: &mut [f32]) {
        lines.fill_with(|| {
            self.0 = self.0.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            self.0 as i32 as f32
        });
        let gain = gain / lines.iter().map(|line| line * line).sum::<f32>().sqrt();
        for line in lines {
            *line *= gain;
        }
    }
}

pub(super) struct Channel {
    /// The book and the gain of each coded band, group after group.
    pub(super) books: [u8; MAX_BANDS],
    pub(super) gains: [f32; MAX_BANDS],
    pub(super) filters: Vec<Filter>,
    pub(super) lines: [f32; LINES],
}

impl Channel {
    pub(super) const EMPTY: Self = Self {
        books: [ZERO; MAX_BANDS],
        gains: [0.0; MAX_BANDS],
        filters: Vec::new(),
        lines: [0.0; LINES],
    };

    /// `common` is the layout, if a pair has stated one for both channels.
    #[inline(always)]
    pub(super) fn read(
        &mut self,
        reader: &mut Reader<'_>,
        common: Option<Layout>,
        bands: [Bands; 2],
        noise: &mut Noise,
    ) -> Result<Layout, Fault> {
        let global_gain = reader.take(8) as i32;
        let layout = common.map_or_else(|| Layout::read(reader, bands), Ok)?;
        self.read_sections(reader, &layout)?;
        self.read_gains(reader, layout.groups * layout.coded, global_gain)?;
        let pulses = if reader.take(1) == 1 { read_pulses(reader, &layout)? } else { Vec::new() };
        self.filters.clear();
        if reader.take(1) == 1 {
            Filter::read_all(reader, &layout, &mut self.filters)?;
        }
        // Gain control belongs to another profile.
        ensure(reader.take(1) == 0)?;
        *reader = self.read_lines(*reader, &layout, noise)?;
        for (line, amplitude) in pulses {
            self.add_pulse(&layout, line, amplitude);
        }
        Ok(layout)
    }

    fn read_sections(&mut self, reader: &mut Reader<'_>, layout: &Layout) -> Result<(), Fault> {
        let len_bits = if layout.is_short() { 3 } else { 5 };
        for group in 0..layout.groups {
            let mut books = &mut self.books[group * layout.coded..][..layout.coded];
            while !books.is_empty() {
                let (book, mut len) = (reader.take(4) as u8, 0);
                loop {
                    let part = reader.take(len_bits);
                    len += part;
                    if part < (1 << len_bits) - 1 {
                        break;
                    }
                }
                ensure(book != RESERVED && len <= books.len() && !reader.has_overrun())?;
                books[..len].fill(book);
                books = &mut books[len..];
            }
        }
        Ok(())
    }

    /// Lines, noise and intensity each have a chain of differences (section 4.6.2.3).
    #[inline(always)]
    fn read_gains(
        &mut self,
        reader: &mut Reader<'_>,
        count: usize,
        global_gain: i32,
    ) -> Result<(), Fault> {
        let steps = Books::shared();
        let (mut factor, mut energy, mut position) = (global_gain, None, 0);
        for (gain, &book) in self.gains.iter_mut().zip(&self.books[..count]) {
            let quarters = match book {
                ZERO => continue,
                NOISE => *energy.insert(match energy {
                    Some(energy) => energy + steps.read_step(reader),
                    None => global_gain - 90 + reader.take(9) as i32 - 256,
                }),
                OPPOSED_INTENSITY | INTENSITY => {
                    position += steps.read_step(reader);
                    -position
                }
                _ => {
                    factor += steps.read_step(reader);
                    factor - 100
                }
            };
            ensure((-100..=155).contains(&quarters))?;
            *gain = quarter_power(quarters);
        }
        Ok(())
    }

    /// Takes the reader by value, so that it stays in registers.
    #[inline(always)]
    fn read_lines<'a>(
        &mut self,
        mut reader: Reader<'a>,
        layout: &Layout,
        noise: &mut Noise,
    ) -> Result<Reader<'a>, Fault> {
        let books = Books::shared();
        self.lines.fill(0.0);
        for group in 0..layout.groups {
            for band in 0..layout.coded {
                let at = group * layout.coded + band;
                for window in layout.windows(group) {
                    let lines = &mut self.lines[layout.lines(window, band..band + 1)];
                    match self.books[at] {
                        book @ 1..=LAST_BOOK => {
                            books.read_band(&mut reader, book, self.gains[at], lines)?
                        }
                        NOISE => noise.fill(self.gains[at], lines),
                        _ => {}
                    }
                }
            }
        }
        Ok(reader)
    }

    /// A pulse adds to the quantised magnitude (section 4.6.3.3), so that is recovered first.
    fn add_pulse(&mut self, layout: &Layout, line: usize, amplitude: usize) {
        let band = layout.bands.edges.partition_point(|&edge| usize::from(edge) <= line) - 1;
        if band < layout.coded && (1..=LAST_BOOK).contains(&self.books[band]) {
            let (line, gain) = (&mut self.lines[line], self.gains[band]);
            let quantised = f64::from(line.abs() / gain).powf(0.75).round() as usize;
            *line = power(quantised + amplitude) * if *line > 0.0 { gain } else { -gain };
        }
    }
}

/// Each pulse's line and amplitude.
fn read_pulses(reader: &mut Reader<'_>, layout: &Layout) -> Result<Vec<(usize, usize)>, Fault> {
    ensure(!layout.is_short())?;
    let count = reader.take(2) + 1;
    let mut line = usize::from(*layout.bands.edges.get(reader.take(6)).ok_or(Fault::Corrupt)?);
    let pulse = |_| {
        line += reader.take(5);
        (line, reader.take(4))
    };
    Ok((0..count).map(pulse).collect())
}
