//! The checksum of metadata.

/// Whether `stated` is the checksum of `bytes`. A fuzzer could otherwise change none of the newer
/// structures.
#[allow(unexpected_cfgs, reason = "`cargo xtask fuzz` sets it, as cargo-fuzz does")]
pub(crate) fn is_checksum_of(bytes: &[u8], stated: u64) -> bool {
    cfg!(fuzzing) || stated == u64::from(lookup3(bytes))
}

/// Bob Jenkins' lookup3 hash with a seed of zero, which guards the newer structures.
fn lookup3(bytes: &[u8]) -> u32 {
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
