//! The [`Format`] itself.

use std::collections::HashSet;
use std::io::{self, Read};
use std::sync::Arc;

use zt_core::codec::{Confidence, Sink};
use zt_core::{Archive, Context, Entry, Error, ErrorKind, Format, Result, Source};
use zt_npy::codec::{Header, MAGIC};

use crate::directory::{END_SIGNATURE, LOCAL_SIGNATURE};
use crate::member::{Member, members};

/// NumPy's zip file of named arrays. Stored members are written aligned to 64 bytes, so that they
/// map without a copy.
#[derive(Clone, Debug, Default)]
pub struct Npz {
    compress: bool,
}

impl Npz {
    /// The format with its default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether members are deflated, as by `np.savez_compressed`. Off by default.
    #[must_use]
    pub fn compress(self, compress: bool) -> Self {
        Self { compress }
    }
}

impl Format for Npz {
    fn name(&self) -> &'static str {
        "npz"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["npz"]
    }

    fn sniff(&self, head: &[u8], _: &Source) -> Confidence {
        Confidence::Likely
            .when(head.starts_with(LOCAL_SIGNATURE) || head.starts_with(END_SIGNATURE))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let members = members(source, context)?;
        let plain = members.iter().map(Member::name).filter(|name| !name.ends_with(".npy"));
        let plain: HashSet<String> = plain.map(str::to_owned).collect();
        let shared = Arc::new((members, context.clone()));
        let mut archive = Archive::new();
        for (index, name) in shared.0.iter().map(Member::name).enumerate() {
            // NumPy too resolves `x` to a member of that very name before `x.npy`.
            let name =
                name.strip_suffix(".npy").filter(|stem| !plain.contains(*stem)).unwrap_or(name);
            let shared = shared.clone();
            archive.push(Entry::deferred(name, move || describe(&shared.0[index], &shared.1)))?;
        }
        Ok(archive)
    }

    fn can_write(&self) -> bool {
        true
    }

    fn write(&self, archive: &Archive, sink: &mut Sink<'_>, context: &Context) -> Result<()> {
        crate::write::write(archive, self.compress, sink, context)
    }
}

fn describe(member: &Member, context: &Context) -> Result<Entry> {
    let data = member.data()?;
    let mut reader = data.reader()?;
    let mut start = [0; MAGIC.len()];
    let start = &mut start[..member.size().min(MAGIC.len() as u64) as usize];
    reader.read_exact(start).map_err(Error::from_codec)?;
    let layout = member.checked(data);
    if start != MAGIC && !member.name().ends_with(".npy") {
        return member.byte_entry(layout);
    }
    match Header::read(start.chain(reader), context) {
        Ok(header) => header.entry(member.name(), layout),
        // A damaged header can look like one that is merely unknown.
        Err(error) if error.kind() == ErrorKind::Unsupported => {
            member.byte_entry(layout)?.write_to(io::sink()).and(Err(error))
        }
        Err(error) => Err(error),
    }
}
