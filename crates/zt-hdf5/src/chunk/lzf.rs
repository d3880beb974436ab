//! LZF, which h5py brings as filter 32000.

/// Short runs are copied in a block of this length, which is a few moves rather than a call.
const BLOCK: usize = 32;

/// Returns the length of the output, or `None` if the input is malformed or gives too much.
pub(super) fn decompress(mut input: &[u8], output: &mut [u8]) -> Option<usize> {
    let mut end = 0;
    while let Some(&control) = input.split_off_first() {
        // The top three bits are 0 for a run of literals, else the length of a match less two, where
        // 7 adds the next byte. The low five are the run's length, or the top of the distance, less one.
        let (kind, low) = (usize::from(control >> 5), usize::from(control & 0x1f));
        let has_slack = output.len() - end >= BLOCK;
        if kind == 0 {
            let len = low + 1;
            match input.first_chunk::<BLOCK>() {
                Some(block) if has_slack => output[end..end + BLOCK].copy_from_slice(block),
                _ => output.get_mut(end..end + len)?.copy_from_slice(input.get(..len)?),
            }
            (input, end) = (&input[len..], end + len);
            continue;
        }
        let extra = if kind == 7 { *input.split_off_first()? } else { 0 };
        let len = kind + 2 + usize::from(extra);
        let distance = (low << 8 | usize::from(*input.split_off_first()?)) + 1;
        let (start, stop) = (end.checked_sub(distance)?, end + len);
        if has_slack && len <= BLOCK.min(distance) {
            output.copy_within(start..start + BLOCK, end);
            end = stop;
        } else if stop > output.len() {
            return None;
        }
        // A match may repeat its own start, of which twice as much is there after each round.
        while end < stop {
            let step = (end - start).min(stop - end);
            output.copy_within(start..start + step, end);
            end += step;
        }
    }
    Some(end)
}
