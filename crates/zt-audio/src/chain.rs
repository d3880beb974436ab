//! Streams that play one after another.

use std::sync::Arc;

use zt_core::codec::Verification;
use zt_core::{Error, Integrity, Result};

use crate::stream::{Reader, Stream};

pub(crate) struct Chain {
    /// Each stream, with the position at which it ends.
    links: Vec<(u64, Arc<dyn Stream>)>,
    channels: usize,
}

impl Chain {
    /// A chain of `first` alone. Every link must have the same rate and `channels`.
    pub(crate) fn new(first: Arc<dyn Stream>, channels: usize) -> Self {
        Self { links: vec![(first.len(), first)], channels }
    }

    pub(crate) fn push(&mut self, link: Arc<dyn Stream>) {
        self.links.push((self.len().saturating_add(link.len()), link));
    }

    /// Adds `len` samples that no read can give, so that those before them still can be.
    pub(crate) fn push_lost(&mut self, len: u64, error: Error) {
        self.push(Arc::new(Lost { len, error }));
    }
}

impl Stream for Chain {
    fn len(&self) -> u64 {
        self.links.last().map_or(0, |&(end, _)| end)
    }

    fn reader(self: Arc<Self>) -> Box<dyn Reader> {
        Box::new(ChainReader { chain: self, current: None })
    }

    fn min_segment(&self) -> u64 {
        self.links[0].1.min_segment()
    }

    /// Only containers have several links, and their first verifies by decoding the whole entry.
    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        self.links[0].1.verify(verification)
    }
}

struct ChainReader {
    chain: Arc<Chain>,
    current: Option<(usize, Box<dyn Reader>)>,
}

impl Reader for ChainReader {
    fn read(&mut self, mut start: u64, mut output: &mut [f32]) -> Result<()> {
        let Chain { links, channels } = &*self.chain;
        while !output.is_empty() {
            let number = links.partition_point(|&(end, _)| end <= start);
            let (end, link) = &links[number];
            let link_start = number.checked_sub(1).map_or(0, |before| links[before].0);
            self.current.take_if(|(current, _)| *current != number);
            let (_, reader) = self.current.get_or_insert_with(|| (number, link.clone().reader()));
            let rows = (end - start).min((output.len() / channels) as u64);
            let (part, rest) = output.split_at_mut(rows as usize * channels);
            reader.read(start - link_start, part)?;
            (start, output) = (start + rows, rest);
        }
        Ok(())
    }
}

#[derive(Clone)]
struct Lost {
    len: u64,
    error: Error,
}

impl Stream for Lost {
    fn len(&self) -> u64 {
        self.len
    }

    fn reader(self: Arc<Self>) -> Box<dyn Reader> {
        Box::new(Arc::unwrap_or_clone(self))
    }
}

impl Reader for Lost {
    fn read(&mut self, _start: u64, _output: &mut [f32]) -> Result<()> {
        Err(self.error.clone())
    }
}
