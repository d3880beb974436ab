//! The checksums of metadata and of chunks.

/// Bob Jenkins' lookup3 hash with a seed of zero, which guards the newer structures.
pub(crate) fn lookup3(bytes: &[u8]) -> u32 {
    let mut state = [0xdead_beef_u32.wrapping_add(bytes.len() as u32); 3];
    let mut blocks = bytes.chunks(12).peekable();
    while let Some(block) = blocks.next() {
        let mut padded = [0; 12];
        padded[..block.len()].copy_from_slice(block);
        for (word, bytes) in state.iter_mut().zip(padded.as_chunks().0) {
            *word = word.wrapping_add(u32::from_le_bytes(*bytes));
        }
        // lookup3.c's `mix` follows each block but the last, and `final` follows that.
        if blocks.peek().is_some() {
            for (step, bits) in [4, 6, 8, 16, 19, 4].into_iter().enumerate() {
                let (this, next, last) = (step % 3, (step + 1) % 3, (step + 2) % 3);
                state[this] = state[this].wrapping_sub(state[last]) ^ state[last].rotate_left(bits);
                state[last] = state[last].wrapping_add(state[next]);
            }
        } else {
            for (step, bits) in [14, 11, 25, 16, 4, 14, 24].into_iter().enumerate() {
                let (this, last) = ((step + 2) % 3, (step + 1) % 3);
                state[this] =
                    (state[this] ^ state[last]).wrapping_sub(state[last].rotate_left(bits));
            }
        }
    }
    state[2]
}

/// Fletcher's checksum over big-endian words, in one's complement: only a sum of zeros is zero.
pub(crate) fn fletcher32(bytes: &[u8]) -> u32 {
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
