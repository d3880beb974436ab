//! Fetches the structures of a file, within the limit on a header.

use std::collections::HashSet;
use std::io::{Read, Seek, SeekFrom};

use zt_core::codec::Reader;
use zt_core::{Context, Error, Result, Source};

use crate::checksum::is_checksum_of;
use crate::fields::{Fields, Widths};

pub(crate) const SIGNATURE_LEN: usize = 4;
pub(crate) const CHECKSUM_LEN: usize = 4;

/// The bytes that addresses point into.
#[derive(Clone)]
pub(crate) struct File {
    pub(crate) source: Source,
    pub(crate) widths: Widths,
}

/// A kind of structure.
#[derive(Clone, Copy)]
pub(crate) struct Structure {
    signature: &'static str,
    what: &'static str,
}

impl Structure {
    /// The signature is empty if it has none.
    pub(crate) const fn new(signature: &'static str, what: &'static str) -> Self {
        Self { signature, what }
    }
}

/// A structure's bytes, without its signature and checksum.
pub(crate) struct Block {
    pub(crate) bytes: Vec<u8>,
    widths: Widths,
    what: &'static str,
}

impl Block {
    pub(crate) fn fields(&self) -> Fields<'_> {
        self.widths.fields(&self.bytes, self.what)
    }
}

/// One pass over structures. All that it reads or builds is counted, so however they point at
/// each other, the pass ends.
pub(crate) struct Metadata<'a> {
    reader: Reader,
    size: u64,
    reserved: u64,
    pub(crate) widths: Widths,
    pub(crate) context: &'a Context,
}

impl<'a> Metadata<'a> {
    pub(crate) fn new(file: &File, context: &'a Context) -> Self {
        let (reader, size) = (file.source.reader(), file.source.size());
        Self { reader, size, reserved: 0, widths: file.widths, context }
    }

    /// Counts memory against the limit on a header.
    pub(crate) fn reserve(&mut self, bytes: usize) -> Result<()> {
        let reserved = self.reserved.saturating_add(bytes as u64);
        self.context.limits().check_header_bytes(reserved)?;
        self.reserved = reserved;
        Ok(())
    }

    /// How many bytes lie from `address` on.
    pub(crate) fn remaining(&self, address: u64) -> usize {
        usize::try_from(self.size.saturating_sub(address)).unwrap_or(usize::MAX)
    }

    /// The structure at `address`, which has `len` bytes after its signature.
    pub(crate) fn block(&mut self, kind: Structure, address: u64, len: usize) -> Result<Block> {
        let bytes = self.read(kind, address, len)?;
        Ok(self.unsigned(kind, bytes))
    }

    /// As [`Self::block`], for a structure whose `len` bytes are followed by a checksum.
    pub(crate) fn checked(&mut self, kind: Structure, address: u64, len: usize) -> Result<Block> {
        let mut bytes = self.read(kind, address, len.saturating_add(CHECKSUM_LEN))?;
        let covered = bytes.len() - CHECKSUM_LEN;
        let stated = self.widths.fields(&bytes[covered..], kind.what).number(CHECKSUM_LEN)?;
        if !is_checksum_of(&bytes[..covered], stated) {
            let problem = format!("{} at {address} does not match its checksum", kind.what);
            return Err(Error::damaged(problem));
        }
        bytes.truncate(covered);
        Ok(self.unsigned(kind, bytes))
    }

    fn unsigned(&self, kind: Structure, mut bytes: Vec<u8>) -> Block {
        bytes.drain(..kind.signature.len());
        Block { bytes, widths: self.widths, what: kind.what }
    }

    fn read(&mut self, kind: Structure, address: u64, len: usize) -> Result<Vec<u8>> {
        self.context.check_interrupt()?;
        let len = len.saturating_add(kind.signature.len());
        if len > self.remaining(address) {
            let problem = format!("{} at {address} reaches past the end of the file", kind.what);
            return Err(Error::damaged(problem));
        }
        self.reserve(len)?;
        let mut bytes = vec![0; len];
        self.reader.seek(SeekFrom::Start(address))?;
        self.reader.read_exact(&mut bytes)?;
        if !bytes.starts_with(kind.signature.as_bytes()) {
            return Err(Error::damaged(format!("{} at {address} lacks its signature", kind.what)));
        }
        Ok(bytes)
    }
}

/// The addresses that one tree or chain has led to.
#[derive(Default)]
pub(crate) struct Visited(HashSet<u64>);

impl Visited {
    pub(crate) fn enter(&mut self, kind: Structure, address: u64) -> Result<()> {
        if self.0.insert(address) {
            return Ok(());
        }
        Err(Error::damaged(format!("{} at {address} is reached twice, as in a cycle", kind.what)))
    }
}
