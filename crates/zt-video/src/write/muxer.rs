//! Lays out an MP4 file with its tables first, so that it plays while it downloads.

use std::io::{self, Read, Seek, SeekFrom, Write};

use zt_core::codec::Sink;
use zt_core::{Error, Result};

use super::boxes::{self, Samples, Track};

/// More than all of `moov` but its tables takes.
const FIXED_LEN: usize = 1700;

/// A chunk's offset, and its row in the table of chunks.
const CHUNK_LEN: usize = 8 + 12;

pub(super) struct Muxer<'a, 'b> {
    sink: &'a mut Sink<'b>,
    /// Where the room for `moov` begins, and where `mdat` does.
    room: (u64, u64),
    position: u64,
}

impl<'a, 'b> Muxer<'a, 'b> {
    /// Leaves room for tables of that many bytes and for that many chunks.
    pub(super) fn begin(sink: &'a mut Sink<'b>, table_len: usize, chunks: usize) -> Result<Self> {
        let brands = boxes::file_type();
        let room = u32::try_from(FIXED_LEN + table_len + chunks * CHUNK_LEN)
            .map_err(|_| Error::unsupported("the movie has too many frames for one MP4 file"))?;
        sink.write_all(&brands)?;
        io::copy(&mut io::repeat(0).take(u64::from(room) + 16), sink)?;
        let room = (brands.len() as u64, brands.len() as u64 + u64::from(room));
        Ok(Self { sink, room, position: room.1 + 16 })
    }

    pub(super) fn push(&mut self, samples: &mut Samples, bytes: &[u8], is_key: bool) -> Result<()> {
        self.sink.write_all(bytes)?;
        match samples.chunks.last_mut() {
            Some((_, count)) if samples.end == self.position => *count += 1,
            _ => samples.chunks.push((self.position, 1)),
        }
        samples.sizes.push(bytes.len() as u32);
        if is_key {
            samples.keys.push(samples.sizes.len() as u32);
        }
        self.position += bytes.len() as u64;
        samples.end = self.position;
        Ok(())
    }

    pub(super) fn finish(self, tracks: &[Track]) -> Result<()> {
        let (movie, (start, data)) = (boxes::movie(tracks), self.room);
        let spare = (data - start).checked_sub(movie.len() as u64).filter(|&spare| spare >= 8);
        let spare = spare.ok_or_else(|| Error::invalid("the tables outgrew their room"))?;
        self.sink.seek(SeekFrom::Start(start))?;
        self.sink.write_all(&[&movie[..], &(spare as u32).to_be_bytes(), b"free"].concat())?;
        // A size of 1 means that 64 bits of it follow the type.
        self.sink.seek(SeekFrom::Start(data))?;
        self.sink
            .write_all(&[&b"\0\0\0\x01mdat"[..], &(self.position - data).to_be_bytes()].concat())?;
        self.sink.seek(SeekFrom::Start(self.position))?;
        Ok(())
    }
}
