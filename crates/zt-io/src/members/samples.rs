//! Members grouped as WebDataset groups them.

use std::collections::HashSet;
use std::iter::Peekable;

use zt_core::{Error, Result};

use super::member::Member;

/// Neighbouring members with one key, such as `a/001.jpg` and `a/001.cls`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sample {
    /// What their names share: `a/001`.
    pub key: String,
    /// Each member under the rest of its name, in lower case: `jpg`, or `seg.png`.
    pub parts: Vec<(String, Member)>,
}

pub(super) struct Samples<I: Iterator>(Peekable<I>);

impl<I: Iterator<Item = Result<Member>>> Samples<I> {
    pub(super) fn new(members: I) -> Self {
        Self(members.peekable())
    }
}

/// The key and the suffix. A name with no dot belongs to no sample, nor does a hidden file, such
/// as the `._001.jpg` that macOS puts beside each member.
fn split(name: &str) -> Option<(&str, &str)> {
    let file = name.rfind('/').map_or(0, |slash| slash + 1);
    let dot = file + name[file..].find('.').filter(|&dot| dot > 0)?;
    Some((&name[..dot], &name[dot + 1..]))
}

impl<I: Iterator<Item = Result<Member>>> Iterator for Samples<I> {
    type Item = Result<Sample>;

    fn next(&mut self) -> Option<Self::Item> {
        let mut sample: Option<Sample> = None;
        let mut suffixes = HashSet::new();
        loop {
            let continues = |item: &Result<Member>| match (item, &sample) {
                (Ok(member), Some(sample)) => {
                    split(member.name()).is_none_or(|(key, _)| key == sample.key)
                }
                _ => true,
            };
            // A sample that an error interrupts may lack parts, so it is not given.
            let member = match self.0.next_if(continues) {
                Some(Ok(member)) => member,
                Some(Err(error)) => return Some(Err(error)),
                None => return sample.map(Ok),
            };
            let Some((key, suffix)) = split(member.name()) else { continue };
            let suffix = suffix.to_lowercase();
            let parts = &mut sample
                .get_or_insert_with(|| Sample { key: key.to_owned(), parts: Vec::new() })
                .parts;
            if !suffixes.insert(suffix.clone()) {
                let name = member.name();
                return Some(Err(Error::damaged(format!("a sample has two members {name:?}"))));
            }
            parts.push((suffix, member));
        }
    }
}
