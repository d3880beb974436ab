//! Reads a scan strip by strip, with the tables and the decoder that its kind needs.

use std::ops::Range;
use std::rc::Rc;

use zt_core::Result;

use super::bits::Bits;
use super::block::Block;
use super::coefficients::{self, Band};
use super::cursor::{Cursor, Member, Memory, corrupt, members};
use super::header::{Class, Coding, Header, Scan};
use super::layout::Layout;
use super::scans::ScanEnd;
use super::tables::Tables;

/// What a scan holds of each block (G.1.1.1).
#[derive(Clone, Copy, PartialEq, Eq)]
enum Pass {
    Sequential,
    DcFirst,
    DcRefine,
    AcFirst,
    AcRefine,
}

pub(super) struct ScanReader<'a> {
    layout: &'a Layout,
    scan: &'a Scan,
    pass: Pass,
    members: Rc<[Member]>,
    /// For each component of the scan, if the pass needs them.
    dc_tables: Vec<Rc<Tables>>,
    ac_tables: Vec<Rc<Tables>>,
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
        let (mut dc_tables, mut ac_tables) = (Vec::new(), Vec::new());
        for component in &scan.components {
            if matches!(pass, Pass::Sequential | Pass::DcFirst) {
                dc_tables.push(Tables::of(header, Class::Dc, component.dc_table)?);
            }
            if matches!(pass, Pass::Sequential | Pass::AcFirst | Pass::AcRefine) {
                ac_tables.push(Tables::of(header, Class::Ac, component.ac_table)?);
            }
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
    /// Only a sequential scan can do without the values of some MCUs, which are those not `wanted`.
    pub(super) fn read_strip(
        &mut self,
        index: usize,
        wanted: Range<usize>,
        strip: &mut [Block],
    ) -> Result<()> {
        // A.2.2: a scan of one component has single blocks for MCUs, and none beyond the picture.
        if let [only] = self.scan.components[..] {
            let area = self.layout.areas[only.index];
            for row in 0..area.down.min(area.rows - index * area.down) {
                let member =
                    Member { component: 0, start: area.start + row * area.stride, step: 1 };
                let [start, end] =
                    [wanted.start, wanted.end].map(|mcu| area.columns.min(mcu * area.across));
                self.read_row(&[member], area.columns, start..end, strip)?;
            }
            return Ok(());
        }
        self.read_row(&self.members.clone(), self.layout.mcus_in_strip, wanted, strip)
    }

    fn read_row(
        &mut self,
        members: &[Member],
        count: usize,
        wanted: Range<usize>,
        strip: &mut [Block],
    ) -> Result<()> {
        self.pass_mcus(members, 0..wanted.start, strip)?;
        self.read_mcus(members, wanted.clone(), strip)?;
        self.pass_mcus(members, wanted.end..count, strip)
    }

    fn pass_mcus(
        &mut self,
        members: &[Member],
        mcus: Range<usize>,
        strip: &mut [Block],
    ) -> Result<()> {
        if mcus.is_empty() {
            return Ok(());
        }
        let (dc, ac) = (&self.dc_tables[..], &self.ac_tables[..]);
        self.cursor.walk(
            members,
            mcus,
            strip,
            |at| (&dc[at].codes, &ac[at].codes, ac[at].leaps()),
            #[inline(always)]
            |bits, memory, component, (dc, ac, leaps), _| {
                coefficients::dc(bits, dc, &mut memory.previous_dc[component])?;
                leaps.pass_block(bits, ac)
            },
        )
    }

    fn read_mcus(
        &mut self,
        members: &[Member],
        mcus: Range<usize>,
        strip: &mut [Block],
    ) -> Result<()> {
        let Scan { first, last, low_bit, .. } = *self.scan;
        let band = Band { first: first.into(), last: last.into(), low_bit };
        let (dc, ac) = (&self.dc_tables[..], &self.ac_tables[..]);
        // A macro, so that each pass gets a loop of its own with the block's code inside it.
        macro_rules! each_block {
            ($tables:expr, $read:expr) => {
                self.cursor.walk(
                    members,
                    mcus,
                    strip,
                    $tables,
                    #[inline(always)]
                    $read,
                )
            };
        }
        match self.pass {
            Pass::Sequential => each_block!(
                |at| (&dc[at].codes, &ac[at].codes, ac[at].pairs()),
                |bits, memory, component, (dc, ac, pairs), block| {
                    // Here it costs nothing: the processor is waiting for look-ups.
                    *block = [0; 64];
                    block[0] = coefficients::dc(bits, dc, &mut memory.previous_dc[component])?;
                    coefficients::ac(bits, ac, pairs, block)
                }
            ),
            Pass::DcFirst => {
                each_block!(|at| &dc[at].codes, |bits, memory, component, dc, block| {
                    let value = coefficients::dc(bits, dc, &mut memory.previous_dc[component])?;
                    block[0] = value << low_bit;
                    Ok(())
                })
            }
            Pass::DcRefine => each_block!(|_| (), |bits, _, _, (), block| {
                block[0] |= i16::from(bits.bit()) << low_bit;
                Ok(())
            }),
            Pass::AcFirst => each_block!(|at| &ac[at].codes, |bits, memory, _, ac, block| {
                coefficients::ac_first(bits, ac, band, &mut memory.empty_blocks, block)
            }),
            Pass::AcRefine => each_block!(|at| &ac[at].codes, |bits, memory, _, ac, block| {
                coefficients::ac_refine(bits, ac, band, &mut memory.empty_blocks, block)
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
        while self.read_mcus(&members, 0..1, &mut [[0; 64]]).is_ok() {
            if self.cursor.bits.is_at_end() {
                return true;
            }
        }
        false
    }
}
