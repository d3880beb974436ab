//! PackBits (TIFF 6.0 section 9), which is also the run-length code of DICOM (PS3.5 G.3.2).

/// Decodes until `output` is full or `input` ends, and returns the bytes written.
pub fn expand_packbits(mut input: &[u8], output: &mut [u8]) -> usize {
    let mut filled = 0;
    while let [code, rest @ ..] = input
        && !rest.is_empty()
        && filled < output.len()
    {
        let room = &mut output[filled..];
        let (written, read) = match usize::from(*code) {
            128 => (0, 0),
            literal @ ..128 => {
                let len = (literal + 1).min(room.len()).min(rest.len());
                room[..len].copy_from_slice(&rest[..len]);
                (len, len)
            }
            repeat => {
                let len = (257 - repeat).min(room.len());
                room[..len].fill(rest[0]);
                (len, 1)
            }
        };
        filled += written;
        input = &rest[read..];
    }
    filled
}
