//! The names that transformers and llama.cpp give to shards.

use std::fmt;

const DIGITS: usize = 5;

/// A file name of the form `model-00001-of-00003.safetensors`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShardName<'a> {
    /// What comes before the numbers.
    pub stem: &'a str,
    /// The shard's number, from 1.
    pub number: usize,
    /// How many shards there are.
    pub count: usize,
    /// What comes after the last dot.
    pub extension: &'a str,
}

impl<'a> ShardName<'a> {
    /// `None` if `name` is of another form.
    pub fn parse(name: &'a str) -> Option<Self> {
        let (rest, extension) = name.rsplit_once('.')?;
        let (rest, count) = rest.rsplit_once("-of-")?;
        let (stem, number) = rest.rsplit_once('-')?;
        let parse = |digits: &str| digits.parse().ok().filter(|_| digits.len() >= DIGITS);
        Some(Self { stem, number: parse(number)?, count: parse(count)?, extension })
    }
}

impl fmt::Display for ShardName<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { stem, number, count, extension } = self;
        write!(f, "{stem}-{number:0DIGITS$}-of-{count:0DIGITS$}.{extension}")
    }
}
