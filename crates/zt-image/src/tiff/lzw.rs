//! LZW (TIFF 6.0 section 13).
//!
//! The strings of a photograph are mostly a few bytes long, and single bytes come among them at
//! random. So each entry holds its first eight bytes as one number, which is written out whatever
//! its length, and only a longer string takes a branch: it is copied from where it first appeared.

use zt_core::{Error, Result};

const CLEAR: usize = 256;
const END: usize = 257;
const MIN_WIDTH: usize = 9;
const MAX_WIDTH: usize = 12;

/// An entry that no code reaches, which takes the strings that a full table has no room for.
const SPARE: usize = 1 << MAX_WIDTH;

const HEAD_LEN: usize = size_of::<u64>();

/// The table of strings.
pub(super) struct Lzw {
    /// Their first bytes, the first in the lowest bits, and zeros after their end.
    heads: [u64; SPARE + 1],
    lens: [u16; SPARE + 1],
    /// Where they start in what has been written since the table was cleared.
    starts: [u32; SPARE + 1],
}

impl Lzw {
    pub(super) fn new() -> Box<Self> {
        let mut table = Box::new(Self { heads: [0; _], lens: [1; _], starts: [0; _] });
        table.heads.iter_mut().zip(0..CLEAR as u64).for_each(|(head, byte)| *head = byte);
        table
    }

    /// Decodes until `output` is full or the data ends, and returns the bytes written. Up to seven
    /// after them may change too.
    pub(super) fn expand(&mut self, input: &[u8], output: &mut [u8]) -> Result<usize> {
        // Before TIFF 5.0 codes were packed from the low bit, which shows in the opening clear code.
        if matches!(input, [0, second, ..] if second & 1 == 1) {
            self.expand_codes::<true>(input, output)
        } else {
            self.expand_codes::<false>(input, output)
        }
    }

    fn expand_codes<const OLD: bool>(&mut self, input: &[u8], output: &mut [u8]) -> Result<usize> {
        let (mut bit, mut filled) = (0, 0);
        'table: loop {
            let base = filled;
            // The newest entry is the last string and the first byte of the next, so it is
            // finished one code late. After a clear there is none, and the end code's stands in.
            let (mut newest, mut last_len) = (END, HEAD_LEN);
            for width in MIN_WIDTH..=MAX_WIDTH {
                // Since TIFF 5.0 the codes widen one entry before they have to.
                let limit =
                    if width == MAX_WIDTH { usize::MAX } else { (1 << width) - usize::from(!OLD) };
                while newest < limit {
                    let Some(code) = code_at::<OLD>(input, bit, width) else { return Ok(filled) };
                    bit += width;
                    match code {
                        CLEAR => continue 'table,
                        END => return Ok(filled),
                        _ if code > newest => {
                            return Err(Error::damaged("the LZW data is corrupt"));
                        }
                        _ => {}
                    }
                    // The code may be the newest entry itself, whose first byte is already right.
                    let first = self.heads[code] & 0xFF;
                    self.heads[newest] |= first.unbounded_shl(8 * last_len as u32);
                    let (head, len) = (self.heads[code], usize::from(self.lens[code]));

                    let room = &mut output[filled..];
                    let room_len = room.len();
                    match room.first_chunk_mut() {
                        Some(room) => *room = head.to_le_bytes(),
                        None => room.copy_from_slice(&head.to_le_bytes()[..room_len]),
                    }
                    if len > HEAD_LEN {
                        // The newest entry ends with the byte that was just written at `filled`.
                        let start = base + self.starts[code] as usize;
                        output.copy_within(start..start + len.min(room_len), filled);
                    }
                    if len >= room_len {
                        return Ok(output.len());
                    }
                    newest = SPARE.min(newest + 1);
                    self.heads[newest] = head;
                    self.lens[newest] = len as u16 + 1;
                    self.starts[newest] = (filled - base) as u32;
                    (filled, last_len) = (filled + len, len);
                }
            }
        }
    }
}

/// The code of `width` bits that starts at `bit`, if it is all there.
#[inline(always)]
fn code_at<const OLD: bool>(input: &[u8], bit: usize, width: usize) -> Option<usize> {
    let rest = input.get(bit / 8..)?;
    let word = match rest.first_chunk() {
        Some(word) => *word,
        None if bit + width > 8 * input.len() => return None,
        None => std::array::from_fn(|index| rest.get(index).copied().unwrap_or(0)),
    };
    let bits = if OLD {
        u32::from_le_bytes(word) >> (bit % 8)
    } else {
        u32::from_be_bytes(word) >> (32 - width - bit % 8)
    };
    Some(bits as usize & ((1 << width) - 1))
}
