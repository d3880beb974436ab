//! BloscLZ, Blosc's own compressor, which has the tokens of FastLZ's second level.

/// The largest short distance, which says that sixteen more bits of distance follow.
const FAR: usize = 0x1fff;

/// Returns the length of the output, or `None` if the input is malformed or gives too much.
pub(super) fn decompress(mut input: &[u8], output: &mut [u8]) -> Option<usize> {
    let mut end = 0;
    let next = |input: &mut &[u8]| input.split_off_first().map(|&byte| usize::from(byte));
    while let Some(control) = next(&mut input) {
        // The top three bits are 0 for literals, else the length of a match less two. The first
        // token is always literals, and has a version there.
        let (kind, low) = (if end == 0 { 0 } else { control >> 5 }, control & 0x1f);
        if kind == 0 {
            output.get_mut(end..=end + low)?.copy_from_slice(input.split_off(..=low)?);
            end += low + 1;
            continue;
        }
        let mut len = kind + 2;
        let mut is_longer = kind == 7;
        while is_longer {
            let more = next(&mut input)?;
            (len, is_longer) = (len + more, more == 0xff);
        }
        let mut distance = low << 8 | next(&mut input)?;
        if distance == FAR {
            distance += next(&mut input)? << 8 | next(&mut input)?;
        }
        let (start, stop) = (end.checked_sub(distance + 1)?, end + len);
        if stop > output.len() {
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
