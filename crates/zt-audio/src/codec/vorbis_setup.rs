//! What must be known of Vorbis's headers before a decoder is made (Vorbis I, section 4.2).

use symphonia::core::io::{BitReaderRtl, ReadBitsRtl};
use zt_core::{Error, Result};

/// A few bytes can describe codebooks of terabytes. Those of real encoders are far below this.
const MAX_CODEBOOK_VALUES: u64 = 1 << 23;

pub(super) struct Setup {
    pub(super) rate: u32,
    pub(super) channels: usize,
    pub(super) short_block: usize,
    pub(super) long_block: usize,
    /// Whether each mode has long blocks.
    modes: Vec<bool>,
    /// The most pairs of channels that one mapping couples.
    pub(super) coupling_steps: u32,
    /// Whether a floor is of type 0, which no encoder has written since 2001.
    pub(super) has_old_floor: bool,
}

impl Setup {
    pub(super) fn parse(identification: &[u8], setup: &[u8]) -> Option<Self> {
        let [channels, a, b, c, d, .., sizes, _framing] =
            *identification.strip_prefix(b"\x01vorbis\0\0\0\0")?
        else {
            return None;
        };
        let (short_block, long_block) = (1 << (sizes & 15), 1 << (sizes >> 4));
        if channels == 0 || short_block < 64 || short_block > long_block || long_block > 8192 {
            return None;
        }
        let mut walk = Walk(BitReaderRtl::new(setup.strip_prefix(b"\x05vorbis")?));
        walk.codebooks()?;
        // The transforms in time are placeholders.
        let transforms = walk.count()?;
        walk.skip(transforms * 16)?;
        let has_old_floor = walk.floors()?;
        walk.residues()?;
        let coupling_steps = walk.mappings(channels.into())?;
        let modes = (0..walk.count()?).map(|_| {
            let is_long = walk.read(1)? == 1;
            walk.skip(40).map(|()| is_long)
        });
        Some(Self {
            rate: u32::from_le_bytes([a, b, c, d]),
            channels: channels.into(),
            short_block,
            long_block,
            modes: modes.collect::<Option<_>>()?,
            coupling_steps,
            has_old_floor,
        })
    }

    /// A packet of audio starts with a zero bit and the number of its mode (section 4.3.1).
    pub(super) fn block_size(&self, packet: &[u8]) -> Result<usize> {
        let first = packet.first().filter(|&first| first & 1 == 0);
        let mode =
            first.map(|first| usize::from(first >> 1) % self.modes.len().next_power_of_two());
        match mode.and_then(|mode| self.modes.get(mode)) {
            Some(&is_long) => Ok(if is_long { self.long_block } else { self.short_block }),
            None => Err(Error::damaged("a packet is not Vorbis audio")),
        }
    }
}

/// Passes over the setup header, whose parts state no length.
struct Walk<'a>(BitReaderRtl<'a>);

impl Walk<'_> {
    fn read(&mut self, len: u32) -> Option<u32> {
        self.0.read_bits_leq32(len).ok()
    }

    fn skip(&mut self, len: u32) -> Option<()> {
        self.0.ignore_bits(len).ok()
    }

    fn count(&mut self) -> Option<u32> {
        Some(self.read(6)? + 1)
    }

    /// Section 3.2.1. It also bounds what a decoder allocates for them.
    fn codebooks(&mut self) -> Option<()> {
        let mut total = 0;
        for _ in 0..=self.read(8)? {
            let (_sync, dimensions, entries) = (self.read(24)?, self.read(16)?, self.read(24)?);
            total += u64::from(dimensions) * u64::from(entries);
            if dimensions == 0 || total > MAX_CODEBOOK_VALUES {
                return None;
            }
            if self.read(1)? == 1 {
                let (mut length, mut left) = (self.read(5)?, entries);
                while left > 0 {
                    left =
                        left.checked_sub(self.read(left.ilog2() + 1)?).filter(|_| length < 32)?;
                    length += 1;
                }
            } else {
                let is_sparse = self.read(1)? == 1;
                for _ in 0..entries {
                    if !is_sparse || self.read(1)? == 1 {
                        self.read(5)?;
                    }
                }
            }
            let fits =
                |base: &u32| base.checked_pow(dimensions).is_some_and(|power| power <= entries);
            let values = match self.read(4)? {
                0 => continue,
                1 => (1..).take_while(fits).last()?,
                _ => entries * dimensions,
            };
            self.skip(64)?;
            let width = self.read(4)? + 1;
            self.skip(1 + values * width)?;
        }
        Some(())
    }

    /// Sections 6.2.1 and 7.2.2. Says whether any is of type 0.
    fn floors(&mut self) -> Option<bool> {
        let mut has_old = false;
        for _ in 0..self.count()? {
            if self.read(16)? == 0 {
                has_old = true;
                self.skip(54)?;
                let books = self.read(4)? + 1;
                self.skip(books * 8)?;
                continue;
            }
            let partitions: Vec<u32> =
                (0..self.read(5)?).map(|_| self.read(4)).collect::<Option<_>>()?;
            let mut dimensions = Vec::new();
            for _ in 0..partitions.iter().max().map_or(0, |class| class + 1) {
                dimensions.push(self.read(3)? + 1);
                let subclasses = self.read(2)?;
                self.skip(8 * (u32::from(subclasses > 0) + (1 << subclasses)))?;
            }
            let (_multiplier, width) = (self.read(2)?, self.read(4)?);
            let points: u32 = partitions.iter().map(|&class| dimensions[class as usize]).sum();
            self.skip(points * width)?;
        }
        Some(has_old)
    }

    /// Section 8.6.1.
    fn residues(&mut self) -> Option<()> {
        for _ in 0..self.count()? {
            self.skip(16 + 3 * 24)?;
            let (classes, _book, mut books) = (self.count()?, self.read(8)?, 0);
            for _ in 0..classes {
                books += self.read(3)?.count_ones();
                if self.read(1)? == 1 {
                    books += self.read(5)?.count_ones();
                }
            }
            self.skip(books * 8)?;
        }
        Some(())
    }

    /// Section 4.2.4. Returns the most coupling steps of any.
    fn mappings(&mut self, channels: u32) -> Option<u32> {
        let mut max_steps = 0;
        for _ in 0..self.count()? {
            self.skip(16)?;
            let submaps = if self.read(1)? == 1 { self.read(4)? + 1 } else { 1 };
            let steps = if self.read(1)? == 1 { self.read(8)? + 1 } else { 0 };
            let channel_width = channels.next_power_of_two().ilog2();
            let multiplexing = if submaps > 1 { channels * 4 } else { 0 };
            self.skip(steps * 2 * channel_width + 2 + multiplexing + submaps * 24)?;
            max_steps = max_steps.max(steps);
        }
        Some(max_steps)
    }
}
