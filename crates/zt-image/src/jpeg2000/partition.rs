//! How finely the coding style markers cut a tile up (ISO/IEC 15444-1 A.6.1, A.6.2, B.6 and B.7).
//!
//! OpenJPEG sets up every precinct and code-block of a tile before it reads any data, and a header
//! may ask for one of each for every sample.

const CODING_STYLE: u8 = 0x52;
const COMPONENT_STYLE: u8 = 0x53;
const HAS_PRECINCTS: u8 = 1;

/// Table A.21: without a list, precincts are 2^15 samples each way.
const LARGEST_PRECINCT: u8 = 0xFF;

/// About what OpenJPEG takes for a code-block, with a precinct of its own, and for a packet.
const BLOCK_BYTES: u64 = 512;
const PACKET_BYTES: u64 = 16;

/// The most that any marker so far gives one component of one tile.
#[derive(Clone, Copy, Default)]
pub(super) struct Partition {
    blocks: u64,
    precincts: u64,
    layers: u64,
}

impl Partition {
    /// Whether the segment of the marker that ends in this byte is one to [`include`](Self::include).
    pub(super) fn is_stated_by(marker: u8) -> bool {
        matches!(marker, CODING_STYLE | COMPONENT_STYLE)
    }

    /// `extent` is the width and height of a tile. A malformed `body` is OpenJPEG's to refuse.
    pub(super) fn include(&mut self, marker: u8, body: &[u8], components: usize, extent: [u64; 2]) {
        let index_len = if components > 256 { 2 } else { 1 };
        let (style, parameters) = match (marker, body, body.get(index_len..)) {
            (CODING_STYLE, &[style, _, high, low, _, ref parameters @ ..], _) => {
                self.layers = self.layers.max(u16::from_be_bytes([high, low]).into());
                (style, parameters)
            }
            (COMPONENT_STYLE, _, Some(&[style, ref parameters @ ..])) => (style, parameters),
            _ => return,
        };
        let &[levels @ ..=32, block_width, block_height, _, _, ref sizes @ ..] = parameters else {
            return;
        };
        let (mut blocks, mut precincts) = (0_u64, 0_u64);
        for resolution in 0..=levels {
            let stated = sizes.get(usize::from(resolution)).filter(|_| style & HAS_PRECINCTS != 0);
            let size = stated.copied().unwrap_or(LARGEST_PRECINCT);
            // How many cells cover the resolution, whose sides are these powers of two.
            let count = |sides: [u8; 2]| {
                let along =
                    |axis: usize| extent[axis].div_ceil(1 << (levels - resolution + sides[axis]));
                along(0) * along(1)
            };
            // Each resolution but the lowest has three bands of half its size.
            let (halving, bands) = if resolution == 0 { (0, 1) } else { (1, 3) };
            let block =
                |exponent: u8, precinct: u8| exponent.saturating_add(2 + halving).min(precinct);
            let (across, down) = (size & 15, size >> 4);
            let in_band = count([block(block_width, across), block(block_height, down)]);
            blocks = blocks.saturating_add(in_band.saturating_mul(bands));
            precincts = precincts.saturating_add(count([across, down]));
        }
        (self.blocks, self.precincts) = (self.blocks.max(blocks), self.precincts.max(precincts));
    }

    pub(super) fn bytes(self) -> u64 {
        let packets = self.precincts.saturating_mul(self.layers);
        self.blocks.saturating_mul(BLOCK_BYTES).saturating_add(packets.saturating_mul(PACKET_BYTES))
    }
}
