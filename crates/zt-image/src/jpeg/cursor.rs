//! Walks the blocks of a scan in their coded order, and its restart intervals.

use std::ops::Range;

use zt_core::{Error, Result};

use super::bits::Bits;
use super::block::Block;
use super::coefficients::Corrupt;
use super::header::Scan;
use super::layout::Layout;
use super::simd;

/// One block of an MCU.
#[derive(Clone, Copy)]
pub(super) struct Member {
    /// The position of its component in the scan.
    pub(super) component: usize,
    /// Where in the strip it lies in the first MCU, and how much further on in each next one.
    pub(super) start: usize,
    pub(super) step: usize,
}

/// What a restart marker resets, apart from the bits (E.2.4, G.1.2.2).
#[derive(Clone, Copy, Default)]
pub(super) struct Memory {
    pub(super) previous_dc: [i16; 4],
    pub(super) empty_blocks: u32,
}

/// How far a scan has come.
pub(super) struct Cursor<'a> {
    pub(super) bits: Bits<'a>,
    pub(super) memory: Memory,
    pub(super) restart_interval: usize,
    pub(super) intervals_done: usize,
    pub(super) mcus_in_interval: usize,
}

impl<'a> Cursor<'a> {
    /// Calls `read` with each block of `mcus`, its component and the `tables` of that.
    pub(super) fn walk<T>(
        &mut self,
        members: &[Member],
        mcus: Range<usize>,
        strip: &mut [Block],
        tables: impl Fn(usize) -> T,
        read: impl Fn(&mut Bits<'a>, &mut Memory, usize, &T, &mut Block) -> Result<(), Corrupt>,
    ) -> Result<()> {
        // The end of a block is often mispredicted, and then each load on the way to the next
        // one's tables is waited for.
        let members: Vec<_> = members.iter().map(|it| (*it, tables(it.component))).collect();
        simd::with_best_instructions(
            #[inline(always)]
            || self.each_block(&members, mcus, strip, read),
        )
    }

    #[inline(always)]
    fn each_block<T>(
        &mut self,
        members: &[(Member, T)],
        mcus: Range<usize>,
        strip: &mut [Block],
        read: impl Fn(&mut Bits<'a>, &mut Memory, usize, &T, &mut Block) -> Result<(), Corrupt>,
    ) -> Result<()> {
        // A local copy stays in registers.
        let mut bits = self.bits;
        bits.refill();
        for mcu in mcus {
            if self.mcus_in_interval == self.restart_interval && self.restart_interval > 0 {
                self.bits = bits;
                self.restart()?;
                bits = self.bits;
                bits.refill();
            }
            self.mcus_in_interval += 1;
            for (member, tables) in members {
                let block = &mut strip[member.start + mcu * member.step];
                if read(&mut bits, &mut self.memory, member.component, tables, block).is_err() {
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
pub(super) fn members(layout: &Layout, scan: &Scan) -> Vec<Member> {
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

pub(super) fn corrupt() -> Error {
    Error::damaged("a scan holds an impossible code: it is corrupt")
}
