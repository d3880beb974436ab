//! HDF5's Fletcher checksum, which numcodecs has too.

use super::fault::Fault;

/// A chunk without the checksum that ends it.
///
/// # Errors
/// If that is not right.
pub fn strip_fletcher32(chunk: &[u8]) -> Result<&[u8], Fault> {
    let (data, stored) = chunk.split_last_chunk().ok_or(Fault::Checksum)?;
    let [a, b, c, d] = fletcher32(data).to_le_bytes();
    // Before version 1.6.3 the HDF5 library summed words in the machine's order.
    (*stored == [a, b, c, d] || *stored == [b, a, d, c]).then_some(data).ok_or(Fault::Checksum)
}

/// Fletcher's checksum over big-endian words, in one's complement: only a sum of zeros is zero.
fn fletcher32(bytes: &[u8]) -> u32 {
    /// So few words that the sums cannot overflow between reductions.
    const BLOCK: usize = 1 << 16;
    let reduce = |sum: u64| sum.checked_sub(1).map_or(0, |less| less % 0xffff + 1);
    let add = |(low, high): (u64, u64), word: &[u8; 2]| {
        let low = low + u64::from(u16::from_be_bytes(*word));
        (low, high + low)
    };
    let (words, odd) = bytes.as_chunks::<2>();
    let last = odd.first().map(|&byte| [byte, 0]);
    let (low, high) = words.chunks(BLOCK).chain([last.as_slice()]).fold((0, 0), |sums, block| {
        let (low, high) = block.iter().fold(sums, add);
        (reduce(low), reduce(high))
    });
    (high << 16 | low) as u32
}
