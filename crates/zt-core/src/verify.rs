//! Checking that a file is whole.

use crate::error::contain_panic;
use crate::integrity::{Integrity, Verification};
use crate::origin::Origin;
use crate::read::Data;
use crate::{Archive, Context, Entry, Error, ErrorKind, Result};

/// What [`Archive::verify`](crate::Archive::verify) found in a file with no damage.
#[derive(Clone, Debug)]
pub struct Report {
    entries: Vec<(String, Integrity)>,
    remarks: Vec<String>,
}

impl Report {
    /// The name and integrity of every entry, in the file's order.
    pub fn entries(&self) -> impl ExactSizeIterator<Item = (&str, &Integrity)> {
        self.entries.iter().map(|(name, integrity)| (name.as_str(), integrity))
    }

    /// What is untidy about the file although no value is lost: the archive's own
    /// [`remarks`](crate::Archive::remarks), then those that only decoding brings out.
    pub fn remarks(&self) -> &[String] {
        &self.remarks
    }
}

/// Checking.
impl Archive {
    /// Decodes everything and checks every checksum, in bounded memory.
    ///
    /// # Errors
    /// On damage, also such as a read only warns of; or if the [`primary`](Self::primary) entry
    /// could not be checked, or none could.
    pub fn verify(&self) -> Result<Report> {
        let context = Origin::context(self.origin.as_deref());
        let verify = || {
            self.check_total_bytes()?;
            self.checks.iter().try_for_each(|check| check(context))?;
            verify_archive(self, context)
        };
        contain_panic(verify).map_err(|error| self.locate(error))
    }
}

fn verify_data(data: &Data, verification: &Verification<'_>) -> Result<Integrity> {
    match data {
        Data::Decoded(decoder) => decoder.verify(verification),
        Data::Cast(cast) => verify_data(&cast.source.data, verification),
        Data::Raw(raw) if raw.has_checksum() => {
            verification.decode_all().map(|()| Integrity::Checksummed)
        }
        Data::Raw(_) => verification.decode_all().map(|()| Integrity::Decoded),
    }
}

fn verify_entry(entry: &Entry) -> Result<Integrity> {
    let decode_all = || entry.pieces()?.try_for_each(|piece| piece.map(drop));
    let verification = Verification { context: entry.context(), decode_all: &decode_all };
    let outcome = entry.guard(|| {
        let data = &entry.readable_content()?.data;
        entry.check_pixels()?;
        verify_data(data, &verification)
    });
    outcome.or_else(|error| match error.kind() {
        ErrorKind::Unsupported | ErrorKind::LimitExceeded => Ok(Integrity::NotChecked(error)),
        _ => Err(error),
    })
}

fn verify_archive(archive: &Archive, context: &Context) -> Result<Report> {
    // The primary entry is most of the work, so it goes first and has all the threads to itself.
    let first =
        archive.primary().ok().map(|entry| Ok::<_, Error>((entry.name(), verify_entry(entry)?)));
    let first = first.transpose()?;
    let entries = context.map(archive.entries(), |entry| {
        let integrity = match &first {
            Some((name, integrity)) if *name == entry.name() => integrity.clone(),
            _ => verify_entry(entry)?,
        };
        Ok((entry.name().to_owned(), integrity))
    })?;
    if let Some(warning) = archive.warnings().into_iter().next() {
        return Err(warning.into());
    }
    // A pass must vouch for what a read would give: a movie's timestamps say nothing of its frames.
    let primary = first.map(|(name, _)| name);
    let mut unchecked = entries.iter().filter_map(|(name, integrity)| match integrity {
        Integrity::NotChecked(reason) => Some((name.as_str(), reason)),
        _ => None,
    });
    let is_all_unchecked = unchecked.clone().count() == entries.len();
    if let Some((_, reason)) = unchecked.find(|(name, _)| is_all_unchecked || primary == Some(name))
    {
        return Err(reason.clone());
    }
    let mut remarks = archive.remarks().to_vec();
    let found = context.findings().map(|findings| findings.remarks.list()).unwrap_or_default();
    remarks.extend(found.into_iter().filter(|remark| !archive.remarks().contains(remark)));
    Ok(Report { entries, remarks })
}
