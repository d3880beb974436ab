//! Reorderings of the bytes and bits of elements.

use std::array;

use super::fault::Fault;

/// Undoes a shuffle, which groups the first bytes of all elements of `size` bytes, then the
/// second, and so on. Bytes after the last whole element are not shuffled. Returns the length.
///
/// # Errors
/// If `output` is too short.
pub fn unshuffle(input: &[u8], output: &mut [u8], size: usize) -> Result<usize, Fault> {
    let output = output.get_mut(..input.len()).ok_or(Fault::Size)?;
    join_planes(input, output, size);
    Ok(input.len())
}

fn join_planes(input: &[u8], output: &mut [u8], size: usize) {
    let count = input.len() / size;
    let (planes, rest) = input.split_at(count * size);
    let (elements, tail) = output.split_at_mut(planes.len());
    tail.copy_from_slice(rest);
    match size {
        _ if count == 0 => {}
        1 => elements.copy_from_slice(planes),
        2 => interleave::<2>(planes, elements),
        4 => interleave::<4>(planes, elements),
        8 => interleave::<8>(planes, elements),
        _ => {
            for (first, plane) in planes.chunks(count).enumerate() {
                let slots = elements[first..].iter_mut().step_by(size);
                slots.zip(plane).for_each(|(slot, byte)| *slot = *byte);
            }
        }
    }
}

/// With a constant size the loop becomes vector code.
fn interleave<const SIZE: usize>(planes: &[u8], output: &mut [u8]) {
    let elements = output.as_chunks_mut::<SIZE>().0;
    let count = elements.len();
    let planes: [&[u8]; SIZE] = array::from_fn(|plane| &planes[plane * count..][..count]);
    for (position, element) in elements.iter_mut().enumerate() {
        *element = planes.map(|plane| plane[position]);
    }
}

/// Undoes a bit shuffle, which cuts each plane of a byte shuffle into eight planes of bits, the
/// lowest first. The elements come in eights, both slices have one length, and `input` is spoiled.
pub fn unshuffle_bits(input: &mut [u8], output: &mut [u8], size: usize) {
    let count = input.len() / size;
    if count > 0 {
        // Of elements that are not whole there are fewer bytes than a plane may have.
        let planes = input.chunks_exact_mut(count).take(size);
        for (plane, spare) in planes.zip(output.chunks_exact_mut(count)) {
            interleave::<8>(plane, spare);
            for (bytes, bits) in plane.as_chunks_mut().0.iter_mut().zip(spare.as_chunks().0) {
                *bytes = transpose(u64::from_le_bytes(*bits)).to_le_bytes();
            }
        }
    }
    join_planes(input, output, size);
}

/// Transposes eight by eight bits, by swapping the corners of squares of 2, 4 and 8.
fn transpose(mut bits: u64) -> u64 {
    let steps = [(7, 0x00aa_00aa_00aa_00aa), (14, 0x0000_cccc_0000_cccc), (28, 0xf0f0_f0f0)];
    for (distance, corners) in steps {
        let differing = (bits ^ bits >> distance) & corners;
        bits ^= differing ^ differing << distance;
    }
    bits
}

/// Reverses each word of `width` bytes.
pub fn swap_words(bytes: &mut [u8], width: usize) {
    fn each<const N: usize>(bytes: &mut [u8], change: impl Fn([u8; N]) -> [u8; N]) {
        bytes.as_chunks_mut().0.iter_mut().for_each(|word| *word = change(*word));
    }
    match width {
        0 | 1 => {}
        2 => each(bytes, |word| u16::from_le_bytes(word).to_be_bytes()),
        4 => each(bytes, |word| u32::from_le_bytes(word).to_be_bytes()),
        8 => each(bytes, |word| u64::from_le_bytes(word).to_be_bytes()),
        _ => bytes.chunks_exact_mut(width).for_each(<[u8]>::reverse),
    }
}
