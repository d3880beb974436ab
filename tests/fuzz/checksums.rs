//! Puts right the checksums that would stop a mutated file before it is parsed. HDF5's cannot be
//! found without parsing it, so zt-hdf5 skips them under `cfg(fuzzing)`.

use memchr::memmem;
use twox_hash::XxHash3_64;

/// Each step ends with `None` where the file stops making sense.
pub(crate) fn mend(file: &mut [u8]) {
    match file {
        [0x89, b'P', b'N', b'G', ..] => png(file),
        [b'O', b'g', b'g', b'S', ..] => ogg(file),
        [0x89, b'Z', b'T', b'2', ..] => ztensor(file),
        _ => tar(file),
    };
}

/// A chunk is a length, a type, data, and the CRC of the type and the data.
fn png(file: &mut [u8]) -> Option<()> {
    let mut rest = file.get_mut(8..)?;
    loop {
        let (len, after) = rest.split_first_chunk_mut()?;
        let (covered, after) = after.split_at_mut_checked(4 + u32::from_be_bytes(*len) as usize)?;
        let (crc, after) = after.split_first_chunk_mut()?;
        *crc = crc32fast::hash(covered).to_be_bytes();
        rest = after;
    }
}

/// RFC 3533, section 6. Its CRC is zlib's with every bit order reversed and no inversions.
fn ogg(file: &mut [u8]) -> Option<()> {
    let starts: Vec<usize> = memmem::find_iter(file, b"OggS").collect();
    for start in starts {
        let rest = &mut file[start..];
        let lens = rest.get(27..27 + usize::from(*rest.get(26)?))?;
        let len = 27 + lens.iter().map(|&len| 1 + usize::from(len)).sum::<usize>();
        let page = rest.get_mut(..len)?;
        page[22..26].fill(0);
        let mut crc = crc32fast::Hasher::new_with_initial(u32::MAX);
        crc.update(&page.iter().map(|byte| byte.reverse_bits()).collect::<Vec<_>>());
        page[22..26].copy_from_slice(&(!crc.finalize()).reverse_bits().to_le_bytes());
    }
    Some(())
}

/// The footer holds the manifest's offset, length and hash, then two more words.
fn ztensor(file: &mut [u8]) -> Option<()> {
    let (body, footer) = file.split_last_chunk_mut::<40>()?;
    let [offset, len, hash, ..] = footer.as_chunks_mut().0 else { return None };
    let manifest = body.get(usize::from_le_bytes(*offset)..)?.get(..usize::from_le_bytes(*len))?;
    *hash = XxHash3_64::oneshot(manifest).to_le_bytes();
    Some(())
}

/// A header's checksum is the sum of its bytes, with spaces in place of itself.
fn tar(file: &mut [u8]) -> Option<()> {
    for header in file.chunks_exact_mut(512).filter(|block| block[257..].starts_with(b"ustar")) {
        header[148..156].fill(b' ');
        let sum: u32 = header.iter().copied().map(u32::from).sum();
        header[148..155].copy_from_slice(format!("{sum:06o}\0").as_bytes());
    }
    Some(())
}
