//! Walks the blocks of a scan in their coded order, and its restart intervals.

use std::rc::Rc;

use zt_core::{Error, Result};

use super::bits::Bits;
use super::block::Block;
use super::coefficients::{self, Band, Corrupt};
use super::header::{Class, Coding, Header, Scan};
use super::huffman::Huffman;
use super::layout::Layout;
use super::pairs::Pairs;
use super::scans::ScanEnd;
use super::simd;

/// What a scan holds of each block (G.1.1.1).
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    Sequential,
    DcFirst,
    DcRefine,
    AcFirst,
    AcRefine,
}

/// One block of an MCU.
struct Member {
    /// The position of its component in the scan.
    component: usize,
    /// Where in the strip it lies in the first MCU, and how much further on in each next one.
    start: usize,
    step: usize,
}

/// What a restart marker resets, apart from the bits (E.2.4, G.1.2.2).
#[derive(Clone, Copy, Default)]
struct Memory {
    previous_dc: [i16; 4],
    empty_blocks: u32,
}

/// How far a scan has come.
struct Cursor<'a> {
    bits: Bits<'a>,
    memory: Memory,
    restart_interval: usize,
    intervals_done: usize,
    mcus_in_interval: usize,
}

pub(super) struct ScanReader<'a> {
    layout: &'a Layout,
    scan: &'a Scan,
    pass: Pass,
    members: Rc<[Member]>,
    /// For each component of the scan, if the pass needs them.
    dc_tables: Vec<Rc<Huffman>>,
    ac_tables: Vec<Rc<Huffman>>,
    pairs: Vec<Rc<Pairs>>,
    cursor: Cursor<'a>,
}

impl<'a> ScanReader<'a> {
    pub(super) fn new(
        coding: Coding,
        layout: &'a Layout,
        header: &Header,
        scan: &'a Scan,
        data: &'a [u8],
    ) -> Result<Self> {
        let pass = match (coding, scan.first, scan.high_bit) {
            (Coding::Sequential, ..) => Pass::Sequential,
            (_, 0, 0) => Pass::DcFirst,
            (_, 0, _) => Pass::DcRefine,
            (_, _, 0) => Pass::AcFirst,
            _ => Pass::AcRefine,
        };
        let (mut dc_tables, mut ac_tables, mut pairs) = (Vec::new(), Vec::new(), Vec::new());
        let dc_slots: Vec<usize> = scan.components.iter().map(|c| c.dc_table).collect();
        let ac_slots: Vec<usize> = scan.components.iter().map(|c| c.ac_table).collect();
        if matches!(pass, Pass::Sequential | Pass::DcFirst) {
            dc_tables = shared(&dc_slots, |at| Huffman::new(header, Class::Dc, dc_slots[at]))?;
        }
        if matches!(pass, Pass::Sequential | Pass::AcFirst | Pass::AcRefine) {
            ac_tables = shared(&ac_slots, |at| Huffman::new(header, Class::Ac, ac_slots[at]))?;
        }
        if pass == Pass::Sequential {
            pairs = shared(&ac_slots, |at| Ok(Pairs::new(&ac_tables[at])))?;
        }
        let cursor = Cursor {
            bits: Bits::new(data, 0),
            memory: Memory::default(),
            restart_interval: header.restart_interval,
            intervals_done: 0,
            mcus_in_interval: 0,
        };
        Ok(Self {
            layout,
            scan,
            pass,
            members: members(layout, scan).into(),
            dc_tables,
            ac_tables,
            pairs,
            cursor,
        })
    }

    /// Before any reading of a scan of all components: moves to the last strip up to `wanted`
    /// that follows a restart marker, and returns its number.
    pub(super) fn skip_towards(&mut self, wanted: usize) -> usize {
        let interval = self.cursor.restart_interval;
        let Some(period) = self.layout.restart_period(interval) else { return 0 };
        let strip = wanted / period * period;
        let intervals = strip * self.layout.mcus_in_strip / interval;
        let Some(bits) = self.cursor.bits.skip_intervals(intervals) else { return 0 };
        (self.cursor.bits, self.cursor.intervals_done) = (bits, intervals);
        strip
    }

    /// Adds what the scan holds of strip number `index` to `strip`. Strips are read in order.
    pub(super) fn read_strip(&mut self, index: usize, strip: &mut [Block]) -> Result<()> {
        // A.2.2: a scan of one component has single blocks for MCUs, and none beyond the picture.
        if let [only] = self.scan.components[..] {
            let area = self.layout.areas[only.index];
            for row in 0..area.down.min(area.rows - index * area.down) {
                let member =
                    Member { component: 0, start: area.start + row * area.stride, step: 1 };
                self.read_mcus(&[member], area.columns, strip)?;
            }
            return Ok(());
        }
        self.read_mcus(&self.members.clone(), self.layout.mcus_in_strip, strip)
    }

    fn read_mcus(&mut self, members: &[Member], count: usize, strip: &mut [Block]) -> Result<()> {
        let Scan { first, last, low_bit, .. } = *self.scan;
        let band = Band { first: first.into(), last: last.into(), low_bit };
        let (dc, ac, pairs) = (&self.dc_tables[..], &self.ac_tables[..], &self.pairs[..]);
        // A macro, so that each pass gets a loop of its own with the block's code inside it.
        macro_rules! each_block {
            ($read:expr) => {
                simd::with_best_instructions(
                    #[inline(always)]
                    || {
                        self.cursor.walk(
                            members,
                            count,
                            strip,
                            #[inline(always)]
                            $read,
                        )
                    },
                )
            };
        }
        match self.pass {
            Pass::Sequential => each_block!(|bits, memory, component, block| {
                block[0] =
                    coefficients::dc(bits, &dc[component], &mut memory.previous_dc[component])?;
                coefficients::ac(bits, &ac[component], &pairs[component], block)
            }),
            Pass::DcFirst => each_block!(|bits, memory, component, block| {
                let value =
                    coefficients::dc(bits, &dc[component], &mut memory.previous_dc[component])?;
                block[0] = value << low_bit;
                Ok(())
            }),
            Pass::DcRefine => each_block!(|bits, _, _, block| {
                block[0] |= i16::from(bits.bit()) << low_bit;
                Ok(())
            }),
            Pass::AcFirst => each_block!(|bits, memory, _, block| {
                coefficients::ac_first(bits, &ac[0], band, &mut memory.empty_blocks, block)
            }),
            Pass::AcRefine => each_block!(|bits, memory, _, block| {
                coefficients::ac_refine(bits, &ac[0], band, &mut memory.empty_blocks, block)
            }),
        }
    }

    /// After an error: how many of the strips that were read are known to be right. Where the data
    /// merely ran out, all are; else only a restart marker vouches for what precedes it.
    pub(super) fn vouched_strips(&self) -> usize {
        if self.cursor.bits.is_drained() { usize::MAX } else { self.restarted_strips() }
    }

    /// The strips that lie wholly before the last restart marker.
    pub(super) fn restarted_strips(&self) -> usize {
        let mcus_in_strip = match self.scan.components[..] {
            [only] => self.layout.areas[only.index].columns * self.layout.areas[only.index].down,
            _ => self.layout.mcus_in_strip,
        };
        self.cursor.intervals_done * self.cursor.restart_interval / mcus_in_strip
    }

    /// Checks that the scan's data ends with its last block.
    pub(super) fn finish(mut self) -> Result<ScanEnd> {
        if self.cursor.memory.empty_blocks > 0 {
            return Err(corrupt());
        }
        self.cursor.bits.finish(|| self.pass == Pass::Sequential && !self.rest_is_blocks())
    }

    /// Whether what is left reads as whole MCUs. Huffman codes fall back into step after damage,
    /// so the rest of a damaged scan does, and stray bytes do not.
    fn rest_is_blocks(&mut self) -> bool {
        let mut members = members(self.layout, self.scan);
        members.truncate(if self.scan.components.len() == 1 { 1 } else { members.len() });
        members.iter_mut().for_each(|member| member.start = 0);
        self.cursor.restart_interval = 0;
        while self.read_mcus(&members, 1, &mut [[0; 64]]).is_ok() {
            if self.cursor.bits.is_at_end() {
                return true;
            }
        }
        false
    }
}

impl<'a> Cursor<'a> {
    #[inline(always)]
    fn walk(
        &mut self,
        members: &[Member],
        count: usize,
        strip: &mut [Block],
        read: impl Fn(&mut Bits<'a>, &mut Memory, usize, &mut Block) -> Result<(), Corrupt>,
    ) -> Result<()> {
        // A local copy stays in registers.
        let mut bits = self.bits;
        for mcu in 0..count {
            if self.mcus_in_interval == self.restart_interval && self.restart_interval > 0 {
                self.bits = bits;
                self.restart()?;
                bits = self.bits;
            }
            self.mcus_in_interval += 1;
            for member in members {
                let block = &mut strip[member.start + mcu * member.step];
                if read(&mut bits, &mut self.memory, member.component, block).is_err() {
                    self.bits = bits;
                    return self.bits.check().and(Err(corrupt()));
                }
            }
        }
        self.bits = bits;
        self.bits.check()
    }

    #[inline(never)]
    fn restart(&mut self) -> Result<()> {
        self.bits = self.bits.restart(self.intervals_done)?;
        self.memory = Memory::default();
        self.intervals_done += 1;
        self.mcus_in_interval = 0;
        Ok(())
    }
}

/// A.2.3: an MCU holds each component's blocks in turn, row by row.
fn members(layout: &Layout, scan: &Scan) -> Vec<Member> {
    let mut members = Vec::new();
    for (component, selected) in scan.components.iter().enumerate() {
        let area = layout.areas[selected.index];
        members.extend((0..area.down * area.across).map(|block| Member {
            component,
            start: area.start + block / area.across * area.stride + block % area.across,
            step: area.across,
        }));
    }
    members
}

/// A table for each of `slots`. Components that name one slot share it, and so its cache lines.
fn shared<T>(slots: &[usize], make: impl Fn(usize) -> Result<T>) -> Result<Vec<Rc<T>>> {
    let mut tables: Vec<Rc<T>> = Vec::new();
    for (position, slot) in slots.iter().enumerate() {
        tables.push(match slots[..position].iter().position(|earlier| earlier == slot) {
            Some(earlier) => tables[earlier].clone(),
            None => Rc::new(make(position)?),
        });
    }
    Ok(tables)
}

pub(super) fn corrupt() -> Error {
    Error::damaged("a scan holds an impossible code: it is corrupt")
}
