//! The coefficients of one block, in each kind of scan (F.2.2, G.1.2).

use super::bits::Bits;
use super::block::{Block, ZIGZAG, place};
use super::huffman::{END_OF_BLOCK, Huffman};
use super::pairs::{Pair, Pairs};

/// The codes do not describe a block.
pub(super) struct Corrupt;

/// Which bits of which coefficients a scan holds.
#[derive(Clone, Copy)]
pub(super) struct Band {
    pub(super) first: usize,
    pub(super) last: usize,
    pub(super) low_bit: u8,
}

/// F.2.2.1: the DC coefficient is coded as its difference from that of the block before. Each
/// block leaves the bits that the look-up of the next one needs.
#[inline(always)]
pub(super) fn dc(bits: &mut Bits<'_>, table: &Huffman, previous: &mut i16) -> Result<i16, Corrupt> {
    let symbol = table.decode_refilling(bits);
    *previous = previous.wrapping_add(symbol.value as i16);
    if symbol.is_invalid() { Err(Corrupt) } else { Ok(*previous) }
}

/// All 63 AC coefficients (F.2.2.2), right after [`dc`], into a block of zeros.
#[inline(always)]
pub(super) fn ac(
    bits: &mut Bits<'_>,
    table: &Huffman,
    pairs: &Pairs,
    block: &mut Block,
) -> Result<(), Corrupt> {
    let mut position = 0;
    let value = 'block: loop {
        // Each look-up comes before the refill and the stores that precede it in the stream, so
        // that it waits for neither.
        let mut next = pairs.look_up(bits);
        'pairs: loop {
            for needs_refill in [true, false, false] {
                let pair = Pair::unpack(next);
                let first = position + usize::from(pair.first_step);
                // A block that reaches its last coefficient has no end code, so what follows that
                // one is no part of a pair.
                if first >= 63 {
                    break 'pairs;
                }
                if needs_refill {
                    bits.refill();
                }
                position = first + usize::from(pair.second_step);
                let value = (bits.take(pair.len.into()) as i16).wrapping_add(pair.bias);
                next = pairs.look_up(bits);
                let places = [place(first), place(position)];
                block[places[0]] = pair.first_value;
                if position >= 63 {
                    break 'block value;
                }
                block[places[1]] = value;
            }
        }
        std::hint::cold_path();
        let symbol = table.decode_refilling(bits);
        if symbol.run > END_OF_BLOCK {
            return Err(Corrupt);
        }
        position += usize::from(symbol.run) + 1;
        if position >= 63 {
            break symbol.value as i16;
        }
        block[place(position)] = symbol.value as i16;
    };
    if position < END_OF_BLOCK.into() {
        if position > 63 {
            return Err(Corrupt);
        }
        block[63] = value;
    }
    Ok(())
}

/// The number of blocks, this one included, that the code of `run` ends (G.1.2.2).
#[inline(always)]
fn band_run(bits: &mut Bits<'_>, run: u8) -> u32 {
    match u32::from(run - END_OF_BLOCK) {
        0 => 1,
        exponent => (1 << exponent) + bits.take(exponent),
    }
}

/// The first bits of a band (G.1.2.2). `empty` counts the blocks to come that have nothing in it.
#[inline(always)]
pub(super) fn ac_first(
    bits: &mut Bits<'_>,
    table: &Huffman,
    band: Band,
    empty: &mut u32,
    block: &mut Block,
) -> Result<(), Corrupt> {
    let mut position = band.first;
    while *empty == 0 && position <= band.last {
        bits.refill();
        let symbol = table.decode(bits);
        if symbol.run >= END_OF_BLOCK {
            *empty = band_run(bits, symbol.run);
            break;
        }
        position += usize::from(symbol.run);
        if position > band.last {
            return Err(Corrupt);
        }
        block[place(position)] = (symbol.value << band.low_bit) as i16;
        position += 1;
    }
    *empty = empty.saturating_sub(1);
    Ok(())
}

/// One more bit of a band (G.1.2.3). Runs count only the coefficients that are still zero, and
/// each other one that is passed has a bit of its own.
#[inline(always)]
pub(super) fn ac_refine(
    bits: &mut Bits<'_>,
    table: &Huffman,
    band: Band,
    empty: &mut u32,
    block: &mut Block,
) -> Result<(), Corrupt> {
    // A correction bit of 1 moves a coefficient away from zero.
    let refine = |bits: &mut Bits<'_>, block: &mut Block, mut positions: u64| {
        while positions != 0 {
            let coefficient = &mut block[place(positions.trailing_zeros() as usize)];
            let step = (coefficient.signum() * i16::from(bits.bit())) << band.low_bit;
            *coefficient = coefficient.wrapping_add(step);
            positions &= positions - 1;
        }
    };
    // Sets of positions are bits, so that a run is passed without a loop over the block.
    let mut ahead = u64::MAX << band.first & u64::MAX >> (63 - band.last);
    let nonzero = nonzero_positions(block);
    while *empty == 0 && ahead != 0 {
        bits.refill();
        let symbol = table.decode(bits);
        if symbol.run >= END_OF_BLOCK {
            *empty = band_run(bits, symbol.run);
            break;
        }
        // The run passes so many of the zeros ahead, and the new coefficient takes the next.
        let zeros =
            (0..symbol.run).fold(ahead & !nonzero, |zeros, _| zeros & zeros.wrapping_sub(1));
        if zeros == 0 || symbol.value.abs() > 1 {
            return Err(Corrupt);
        }
        let passed = zeros ^ (zeros - 1);
        refine(bits, block, ahead & passed & nonzero);
        block[place(zeros.trailing_zeros() as usize)] = (symbol.value << band.low_bit) as i16;
        ahead &= !passed;
    }
    refine(bits, block, ahead & nonzero);
    *empty = empty.saturating_sub(1);
    Ok(())
}

/// Has a bit for each coefficient that is not zero, in the order of a scan.
#[inline(always)]
fn nonzero_positions(block: &Block) -> u64 {
    /// For each row of a block, and each set of its coefficients: their bits.
    static BY_ROW: [[u64; 256]; 8] = {
        let mut table = [[0; 256]; 8];
        let mut index = 0;
        while index < 64 * 256 {
            let (position, set) = (index / 256, index % 256);
            let place = ZIGZAG[position] as usize;
            table[place / 8][set] |= (set as u64 >> (place % 8) & 1) << position;
            index += 1;
        }
        table
    };
    /// Multiplying by it gathers the low bits of eight bytes in the top byte.
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let flags = block.map(|coefficient| u8::from(coefficient != 0));
    let sets = flags.as_chunks().0.iter().map(|row| u64::from_le_bytes(*row).wrapping_mul(GATHER));
    sets.zip(&BY_ROW).fold(0, |all, (set, row)| all | row[(set >> 56) as usize])
}
