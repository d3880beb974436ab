//! Finds a Huffman code in one look-up, or two if it is long.

/// The bits that the first look-up takes, and the most that a code has beyond them.
const FIRST_BITS: u32 = 9;
const REST_BITS: u32 = 10;

#[derive(Clone, Copy, Default)]
#[repr(align(4))]
pub(crate) struct Code {
    /// The length of the code and its signs. In the first look-up it is 0 for longer codes: then
    /// `place` is where they start, and `code_len` more bits choose among them.
    pub(crate) len: u8,
    pub(crate) code_len: u8,
    /// Where the caller keeps the code's values.
    pub(crate) place: u16,
}

pub(crate) struct Table {
    first: [Code; 1 << FIRST_BITS],
    longer: Vec<Code>,
}

impl Table {
    /// `codes` ascend and leave no bits unused, so their lengths tell their bits.
    pub(crate) fn new(codes: impl IntoIterator<Item = Code>) -> Self {
        let mut table = Self { first: [Code::default(); 1 << FIRST_BITS], longer: Vec::new() };
        // Each code, as the start of a word of the greatest length.
        let (mut words, mut next) = (Vec::new(), 0_usize);
        for code in codes {
            words.push((next, code));
            next += 1 << (FIRST_BITS + REST_BITS) >> code.code_len;
        }
        for group in words.chunk_by(|a, b| a.0 >> REST_BITS == b.0 >> REST_BITS) {
            let first = &mut table.first[group[0].0 >> REST_BITS..];
            if let [(_, code)] = *group {
                first[..1 << FIRST_BITS >> code.code_len].fill(code);
                continue;
            }
            let longest = group.iter().map(|word| word.1.code_len).max().unwrap_or(0);
            let place = table.longer.len() as u16;
            first[0] = Code { len: 0, code_len: longest - FIRST_BITS as u8, place };
            for &(_, code) in group {
                table.longer.extend(std::iter::repeat_n(code, 1 << (longest - code.code_len)));
            }
        }
        table
    }

    /// The code at the top of `bits`.
    #[inline(always)]
    pub(crate) fn find(&self, bits: u64) -> Code {
        let code = self.first[(bits >> (64 - FIRST_BITS)) as usize];
        if code.len > 0 {
            return code;
        }
        let rest = (bits << FIRST_BITS >> (64 - code.code_len)) as usize;
        self.longer[usize::from(code.place) + rest]
    }
}
