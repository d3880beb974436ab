//! The side information of a frame (section 2.4.1.7, and the same of ISO/IEC 13818-3).

use super::bands::Blocks;
use super::bits::Reader;
use crate::mp3::header::Header;

pub(super) const SHORT_BLOCK: usize = 2;

/// How one channel of one granule is coded.
#[derive(Clone, Copy, Default)]
pub(super) struct Granule {
    /// The length of its scale factors and Huffman codes.
    pub(super) bits: usize,
    pub(super) pairs: usize,
    pub(super) global_gain: i32,
    pub(super) scalefac_compress: usize,
    pub(super) block_type: usize,
    pub(super) is_mixed: bool,
    pub(super) pair_tables: [usize; 3],
    pub(super) subblock_gains: [i32; 3],
    /// The bands at which the second and the third region start.
    pub(super) region_starts: [usize; 2],
    pub(super) preflag: bool,
    pub(super) scalefac_scale: usize,
    pub(super) quad_table: usize,
    /// A bit for each group of scale factors that the granule before has given.
    pub(super) reused: usize,
}

impl Granule {
    pub(super) fn blocks(&self) -> Blocks {
        match (self.block_type, self.is_mixed) {
            (SHORT_BLOCK, true) => Blocks::Mixed,
            (SHORT_BLOCK, false) => Blocks::Short,
            _ => Blocks::Long,
        }
    }

    fn parse(reader: &mut Reader<'_>, is_mpeg1: bool) -> Option<Self> {
        let mut granule = Self {
            bits: reader.take(12),
            pairs: reader.take(9),
            global_gain: reader.take(8) as i32,
            scalefac_compress: reader.take(if is_mpeg1 { 4 } else { 9 }),
            ..Self::default()
        };
        let switches_window = reader.take(1) == 1;
        if switches_window {
            granule.block_type = reader.take(2);
            granule.is_mixed = reader.take(1) == 1;
            granule.pair_tables = [reader.take(5), reader.take(5), 0];
            granule.subblock_gains = [(); 3].map(|()| reader.take(3) as i32);
            let second = if granule.blocks() == Blocks::Short { 9 } else { 8 };
            granule.region_starts = [second, usize::MAX];
        } else {
            granule.pair_tables = [(); 3].map(|()| reader.take(5));
            let second = reader.take(4) + 1;
            granule.region_starts = [second, second + reader.take(3) + 1];
        }
        granule.preflag = is_mpeg1 && reader.take(1) == 1;
        granule.scalefac_scale = reader.take(1);
        granule.quad_table = reader.take(1);
        let is_forbidden = switches_window && granule.block_type == 0;
        (granule.pairs <= super::LINES / 2 && !is_forbidden).then_some(granule)
    }
}

pub(super) struct SideInfo {
    /// How many bytes of the frame's data lie in earlier frames.
    pub(super) main_data_begin: usize,
    /// By time, then by channel. Those that the frame lacks have no bits.
    pub(super) granules: [[Granule; 2]; 2],
}

impl SideInfo {
    pub(super) fn parse(header: &Header, bytes: &[u8]) -> Option<Self> {
        let mut padded = [0; 32 + super::bits::PADDING];
        padded[..bytes.len()].copy_from_slice(bytes);
        let mut reader = Reader::at(&padded, 0);
        let Header { is_mpeg1, channels, .. } = *header;
        let main_data_begin = reader.take(if is_mpeg1 { 9 } else { 8 });
        let private_bits = if is_mpeg1 { 7 - 2 * channels } else { channels };
        reader.take(private_bits as u32);
        let mut reused = [0; 2];
        if is_mpeg1 {
            reused[..channels].fill_with(|| reader.take(4));
        }
        let mut granules = [[Granule::default(); 2]; 2];
        for both in &mut granules[..1 + usize::from(is_mpeg1)] {
            for granule in &mut both[..channels] {
                *granule = Granule::parse(&mut reader, is_mpeg1)?;
            }
        }
        for (channel, reused) in reused.into_iter().enumerate() {
            if granules.iter().all(|both| both[channel].blocks() == Blocks::Long) {
                granules[1][channel].reused = reused;
            }
        }
        Some(Self { main_data_begin, granules })
    }
}
