//! Numbers narrower than a byte, packed from the lowest bit up as ONNX and torch do. The floats
//! are those of the OCP Microscaling Formats, which have no infinity and no NaN.

static E2M1: [f32; 16] = floats(1, 1);
static E2M3: [f32; 64] = floats(3, 1);
static E3M2: [f32; 64] = floats(2, 3);

/// The value of every code: a sign, an exponent and a mantissa, from the top bit down.
const fn floats<const N: usize>(mantissa_bits: usize, bias: usize) -> [f32; N] {
    let one = 1 << mantissa_bits;
    let mut values = [0.0; N];
    let mut code = 0;
    while code < N / 2 {
        let (exponent, mantissa) = (code / one, code % one);
        let steps = if exponent == 0 { mantissa } else { (one + mantissa) << (exponent - 1) };
        values[code] = steps as f32 / (one << (bias - 1)) as f32;
        values[code + N / 2] = -values[code];
        code += 1;
    }
    values
}

#[inline(always)]
pub(crate) fn uint2([byte]: &[u8; 1], values: &mut [f32; 4]) {
    *values = [0, 2, 4, 6].map(|shift| f32::from(byte >> shift & 3));
}

#[inline(always)]
pub(crate) fn int2([byte]: &[u8; 1], values: &mut [f32; 4]) {
    *values = [6, 4, 2, 0].map(|shift| f32::from(byte.cast_signed() << shift >> 6));
}

#[inline(always)]
pub(crate) fn uint4([byte]: &[u8; 1], values: &mut [f32; 2]) {
    *values = [byte & 15, byte >> 4].map(f32::from);
}

#[inline(always)]
pub(crate) fn int4([byte]: &[u8; 1], values: &mut [f32; 2]) {
    *values = [4, 0].map(|shift| f32::from(byte.cast_signed() << shift >> 4));
}

#[inline(always)]
pub(crate) fn float4_e2m1([byte]: &[u8; 1], values: &mut [f32; 2]) {
    *values = [byte & 15, byte >> 4].map(|code| E2M1[usize::from(code)]);
}

#[inline(always)]
pub(crate) fn float6_e2m3(block: &[u8; 3], values: &mut [f32; 4]) {
    *values = six_bit_codes(block).map(|code| E2M3[code]);
}

#[inline(always)]
pub(crate) fn float6_e3m2(block: &[u8; 3], values: &mut [f32; 4]) {
    *values = six_bit_codes(block).map(|code| E3M2[code]);
}

#[inline(always)]
fn six_bit_codes(&[a, b, c]: &[u8; 3]) -> [usize; 4] {
    [0, 6, 12, 18].map(|shift| (u32::from_le_bytes([a, b, c, 0]) >> shift & 63) as usize)
}
