//! Copies a box of elements from one array in memory to another.

/// The distances in bytes between neighbours on each axis, in C order.
pub(crate) fn strides(shape: &[usize], size: usize) -> Vec<usize> {
    let mut strides = vec![size; shape.len()];
    for axis in (1..shape.len()).rev() {
        strides[axis - 1] = strides[axis] * shape[axis];
    }
    strides
}

/// Copies `shape` elements of `size` bytes. Each side is its bytes, from the box's first element
/// on, and its strides.
pub(crate) fn copy(
    shape: &[usize],
    size: usize,
    (input, from): (&[u8], &[usize]),
    (output, to): (&mut [u8], &[usize]),
) {
    match *shape {
        [] => output[..size].copy_from_slice(&input[..size]),
        [len] if from[0] == size && to[0] == size => {
            output[..len * size].copy_from_slice(&input[..len * size]);
        }
        [len] if to[0] == size && matches!(size, 1 | 2 | 4 | 8) => {
            let gather = [gather::<1>, gather::<2>, gather::<4>, gather::<8>];
            gather[size.ilog2() as usize](input, from[0], &mut output[..len * size]);
        }
        [len, ..] => {
            for row in 0..len {
                let input = (&input[row * from[0]..], &from[1..]);
                copy(&shape[1..], size, input, (&mut output[row * to[0]..], &to[1..]));
            }
        }
    }
}

/// With a constant size each element is one move.
fn gather<const SIZE: usize>(input: &[u8], stride: usize, output: &mut [u8]) {
    for (position, element) in output.as_chunks_mut::<SIZE>().0.iter_mut().enumerate() {
        element.copy_from_slice(&input[position * stride..][..SIZE]);
    }
}
