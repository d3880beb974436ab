//! Decodes a granule's lines, raised to the power of 4/3 (sections 2.4.3.4.6 and 2.4.3.4.7).

use std::array::from_fn;
use std::sync::LazyLock;

use super::LINES;
use super::bands::Bands;
use super::bits::Reader;
use super::codes::{LINBITS, PAIRS, PAIRS_OF, QUADS};
use super::side::Granule;

/// The bits that the first look-up of a pair takes, and the most that a code has beyond them.
const FIRST_BITS: u32 = 9;
const REST_BITS: u32 = 10;

const QUAD_BITS: u32 = 6;
const SIGN_COUNTS: [u8; 16] = [0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4];
const ESCAPE: usize = 15;

/// Set in the place of a pair that has an [`ESCAPE`].
const HAS_ESCAPE: u16 = 1 << 15;

#[derive(Clone, Copy, Default)]
#[repr(align(4))]
struct Pair {
    /// The length of the code and its signs. It is 0 if the code is longer than [`FIRST_BITS`].
    /// Then `place` is among the longer codes, which `code_len` more bits add to.
    len: u8,
    code_len: u8,
    /// Four bits of `x`, four of `y` and two zeros: where the pair starts among the signed ones.
    place: u16,
}

struct PairTable {
    first: [Pair; 1 << FIRST_BITS],
    longer: Vec<Pair>,
}

impl PairTable {
    fn new(codes: &[u16]) -> Self {
        let mut table = Self { first: [Pair::default(); 1 << FIRST_BITS], longer: Vec::new() };
        // Each code, as the start of a word of the greatest length.
        let (mut words, mut next) = (Vec::new(), 0_usize);
        for code in codes {
            let [code_len, digits] = code.to_be_bytes();
            let values = [digits >> 4, digits & 15];
            let len = code_len + values[0].min(1) + values[1].min(1);
            let flag = if values.contains(&(ESCAPE as u8)) { HAS_ESCAPE } else { 0 };
            words.push((next, Pair { len, code_len, place: u16::from(digits) << 2 | flag }));
            next += 1 << (FIRST_BITS + REST_BITS) >> code_len;
        }
        for group in words.chunk_by(|a, b| a.0 >> REST_BITS == b.0 >> REST_BITS) {
            let first = &mut table.first[group[0].0 >> REST_BITS..];
            if let [(_, pair)] = *group {
                first[..1 << FIRST_BITS >> pair.code_len].fill(pair);
                continue;
            }
            let longest = group.iter().map(|word| word.1.code_len).max().unwrap_or(0);
            let place = table.longer.len() as u16;
            first[0] = Pair { len: 0, code_len: longest - FIRST_BITS as u8, place };
            for &(_, pair) in group {
                table.longer.extend(std::iter::repeat_n(pair, 1 << (longest - pair.code_len)));
            }
        }
        table
    }

    #[inline(always)]
    fn find(&self, bits: u64) -> Pair {
        let pair = self.first[(bits >> (64 - FIRST_BITS)) as usize];
        if pair.len > 0 {
            return pair;
        }
        let rest = (bits << FIRST_BITS >> (64 - pair.code_len)) as usize;
        self.longer[usize::from(pair.place) + rest]
    }
}

pub(super) struct Huffman {
    pairs: Vec<PairTable>,
    quads: [Vec<u16>; 2],
    /// Of every value that 13 bits can add to [`ESCAPE`].
    powers: Vec<f32>,
    /// The lines for a code's values and the bits after it, of which each value but 0 takes a sign.
    signed_pairs: [[f32; 2]; 1 << 10],
    signed_quads: [[f32; 4]; 1 << 8],
}

impl Huffman {
    pub(super) fn shared() -> &'static Self {
        static SHARED: LazyLock<Huffman> = LazyLock::new(|| {
            let spread = |&code: &u16| std::iter::repeat_n(code, 1 << QUAD_BITS >> (code >> 8));
            Huffman {
                pairs: PAIRS.into_iter().map(PairTable::new).collect(),
                quads: QUADS.map(|codes| codes.iter().flat_map(spread).collect()),
                powers: (0..ESCAPE + (1 << 13)).map(power).collect(),
                signed_pairs: from_fn(|at| signed([at >> 6, at >> 2 & 15], at)),
                signed_quads: from_fn(|at| signed([7, 6, 5, 4].map(|bit| at >> bit & 1), at)),
            }
        });
        &SHARED
    }

    /// Fills `lines` from the bits before `limit`. Returns the line from which all are zero.
    #[inline(always)]
    pub(super) fn decode(
        &self,
        mut reader: Reader<'_>,
        limit: usize,
        granule: &Granule,
        bands: &Bands,
        lines: &mut [f32; LINES],
    ) -> usize {
        lines.fill(0.0);
        let mut end = 2 * granule.pairs;
        let [second, third] = granule.region_starts.map(|band| bands.start(band).min(end));
        for (region, number) in
            [0..second, second..third, third..end].into_iter().zip(granule.pair_tables)
        {
            let Some(table) = PAIRS_OF[number] else { continue };
            let (table, pairs) = (&self.pairs[usize::from(table)], lines[region].as_chunks_mut().0);
            match LINBITS[number] {
                0 => self.read_pairs(&mut reader, table, 0, pairs),
                linbits => self.read_pairs(&mut reader, table, linbits.into(), pairs),
            }
        }
        let table = &self.quads[granule.quad_table][..1 << QUAD_BITS];
        while end < LINES {
            reader.refill();
            let code = table[(reader.cache >> (64 - QUAD_BITS)) as usize];
            reader.skip((code >> 8).into());
            if reader.position() > limit {
                break;
            }
            let values = usize::from(code & 15);
            let quad = self.signed_quads[values << 4 | (reader.cache >> 60) as usize];
            reader.skip(SIGN_COUNTS[values].into());
            // Half of the last four may lie beyond the granule.
            match lines[end..].first_chunk_mut() {
                Some(four) => *four = quad,
                None => lines[end..].copy_from_slice(&quad[..2]),
            }
            end += 4;
        }
        end.min(LINES)
    }

    #[inline(always)]
    fn read_pairs(
        &self,
        reader: &mut Reader<'_>,
        table: &PairTable,
        linbits: u32,
        pairs: &mut [[f32; 2]],
    ) {
        // Without its linbits a pair has at most 21 bits, so one refill serves two.
        let (twos, rest) = pairs.as_chunks_mut();
        for [first, second] in twos {
            reader.refill();
            *first = self.read_pair(reader, table, linbits);
            *second = self.read_pair(reader, table, linbits);
        }
        if let [last] = rest {
            reader.refill();
            *last = self.read_pair(reader, table, linbits);
        }
    }

    #[inline(always)]
    fn read_pair(&self, reader: &mut Reader<'_>, table: &PairTable, linbits: u32) -> [f32; 2] {
        let pair = table.find(reader.cache);
        let place = usize::from(pair.place) % self.signed_pairs.len();
        if linbits == 0 || pair.place & HAS_ESCAPE == 0 {
            let signs = (reader.cache << pair.code_len >> 62) as usize;
            reader.skip(pair.len.into());
            return self.signed_pairs[place | signs];
        }
        reader.skip(pair.code_len.into());
        reader.refill();
        let mut lines = [0.0; 2];
        for (line, value) in lines.iter_mut().zip([place >> 6, place >> 2 & 15]) {
            let value = value + reader.take_ready(linbits * u32::from(value == ESCAPE));
            let sign = reader.take_ready((value > 0).into()) as u32;
            *line = f32::from_bits(self.powers[value].to_bits() | sign << 31);
        }
        lines
    }
}

fn power(value: usize) -> f32 {
    (value as f64 * (value as f64).cbrt()) as f32
}

/// The lines for `values`, with signs from the lowest `N` of `bits`, the highest first.
fn signed<const N: usize>(values: [usize; N], bits: usize) -> [f32; N] {
    let mut left = N;
    values.map(|value| {
        left -= value.min(1);
        if value > 0 && bits >> left & 1 == 1 { -power(value) } else { power(value) }
    })
}
