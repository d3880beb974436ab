//! Collects entries and attributes, within bounds.

use std::collections::{HashMap, HashSet};

use zt_core::{Archive, Context, Entry, Error, ErrorKind, Result, Value};

/// A shared object is listed under each of its names, so a pickle of a few hundred bytes can
/// unfold into billions. Real ones stay far below this many steps for each opcode.
const STEPS_PER_OPCODE: u64 = 64;
const FREE_STEPS: u64 = 1 << 16;

/// More remarks than this would bury the listing.
const MAX_REMARKS: usize = 20;

/// What listing a pickle may still take.
#[derive(Debug)]
pub(crate) struct Budget<'a> {
    context: &'a Context,
    steps_left: u64,
    bytes_spent: u64,
}

impl Budget<'_> {
    pub(crate) fn allow(&mut self, opcodes: u64) {
        self.steps_left = self.steps_left.saturating_add(opcodes.saturating_mul(STEPS_PER_OPCODE));
    }

    /// Accounts for looking at one object.
    pub(crate) fn step(&mut self) -> Result<()> {
        self.steps_left = self.steps_left.checked_sub(1).ok_or_else(|| {
            Error::new(
                ErrorKind::LimitExceeded,
                "the pickle repeats its objects so often that it expands beyond any real checkpoint",
            )
        })?;
        self.spend(size_of::<Value>())
    }

    /// Accounts for copying `bytes`.
    pub(crate) fn spend(&mut self, bytes: usize) -> Result<()> {
        self.bytes_spent = self.bytes_spent.saturating_add(bytes as u64);
        self.context.limits().check_header_bytes(self.bytes_spent)
    }
}

/// The entries and attributes of one or more pickles.
#[derive(Debug)]
pub struct Listing<'a> {
    pub(crate) context: &'a Context,
    pub(crate) budget: Budget<'a>,
    archive: Archive,
    entry_names: Names,
    attribute_names: Names,
}

impl<'a> Listing<'a> {
    /// An empty listing.
    pub fn new(context: &'a Context) -> Self {
        Self {
            context,
            budget: Budget { context, steps_left: FREE_STEPS, bytes_spent: 0 },
            archive: Archive::new(),
            entry_names: Names::default(),
            attribute_names: Names::default(),
        }
    }

    /// Adds an entry; as `name#2` and so on, with a remark, if `name` is taken.
    ///
    /// # Errors
    /// If the listing is over the limits.
    pub fn add_entry(&mut self, name: &str, entry: Entry) -> Result<()> {
        self.context.check_interrupt()?;
        self.context.limits().check_entries(self.archive.entries().len() as u64 + 1)?;
        self.budget.spend(name.len() + size_of::<Entry>())?;
        let unique = self.entry_names.claim(name);
        if unique != name {
            self.add_remark(format!(
                "two entries are named {name:?}, so one is listed as {unique:?}"
            ))?;
        }
        self.archive.push(entry.with_name(&unique))
    }

    pub(crate) fn add_attribute(&mut self, name: &str, value: Value) -> Result<()> {
        self.budget.spend(name.len() + size_of::<(String, Value)>())?;
        self.archive.attributes_mut().insert(self.attribute_names.claim(name), value);
        Ok(())
    }

    /// Adds a remark, unless there are many already.
    ///
    /// # Errors
    /// If the listing is over the limits.
    pub fn add_remark(&mut self, remark: String) -> Result<()> {
        self.budget.spend(remark.len())?;
        match self.archive.remarks().len() {
            ..MAX_REMARKS => self.archive.add_remark(remark),
            MAX_REMARKS => self.archive.add_remark("further remarks are left out"),
            _ => {}
        }
        Ok(())
    }

    /// Everything that was listed.
    pub fn into_archive(self) -> Archive {
        self.archive
    }
}

/// Joining with dots can give two objects one name, as in `{"a.b": x, "a": {"b": y}}`.
#[derive(Debug, Default)]
struct Names {
    taken: HashSet<String>,
    repeats: HashMap<String, usize>,
}

impl Names {
    /// `name` if it is free, else `name#2`, `name#3` and so on.
    fn claim(&mut self, name: &str) -> String {
        let mut unique = name.to_owned();
        while !self.taken.insert(unique.clone()) {
            let count = self.repeats.entry(name.to_owned()).or_insert(1);
            *count += 1;
            unique = format!("{name}#{count}");
        }
        unique
    }
}
