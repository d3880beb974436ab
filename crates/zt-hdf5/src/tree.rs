//! Lists the datasets under the root by their paths.
//!
//! Links may make any graph, and the paths through one may be endless or exponentially many. So
//! a group is entered once by its first hard link, and once more for each further link to it: an
//! alias. Under an alias, links that would be aliases again are not entered.

use std::collections::HashSet;

use zt_core::{Archive, Context, Entry, Error, ErrorKind, Result};

use crate::contain::contain;
use crate::dimensions::{self, Extent, Variable};
use crate::group::{Link, Target};
use crate::objects::{Content, Object, Objects};
use crate::superblock::Superblock;

/// About what listing a link costs, besides its path.
const LINK_COST: usize = 64;

struct Walk<'a> {
    objects: Objects<'a>,
    archive: Archive,
    /// The entries so far, each with its address and extent if it is a dataset.
    entries: Vec<(Entry, u64, Extent)>,
    /// The groups from the root to the current one.
    ancestors: Vec<u64>,
    /// The objects whose attributes have been dealt with.
    described: HashSet<u64>,
    /// The first damage that no entry reports.
    damage: Option<Error>,
}

/// The groups entered from the root, or from one alias.
#[derive(Default)]
struct Pass {
    entered: HashSet<u64>,
    is_alias: bool,
}

pub(crate) fn list(superblock: &Superblock, context: &Context) -> Result<Archive> {
    let mut objects = Objects::new(superblock, context);
    let root = objects.get(superblock.root)?;
    let Content::Group(links) = &root.content else {
        return Err(Error::damaged("the root is not a group"));
    };
    let mut walk = Walk {
        objects,
        archive: Archive::new(),
        entries: Vec::new(),
        ancestors: Vec::new(),
        described: HashSet::new(),
        damage: None,
    };
    walk.describe(superblock.root, &root, "")?;
    walk.enter(superblock.root, links, "", &mut Pass::default())?;
    let variables = walk.entries.iter().map(|(entry, address, extent)| Variable {
        address: *address,
        path: entry.name(),
        extent,
        attributes: entry.attributes(),
    });
    let described = dimensions::describe(&variables.collect::<Vec<_>>());
    for ((mut entry, ..), mut attributes) in walk.entries.into_iter().zip(described) {
        if !attributes.is_empty() {
            for (name, value) in entry.attributes().iter() {
                walk.objects.metadata.reserve(value.to_string().len())?;
                attributes.insert(name, value.clone());
            }
            entry = entry.with_attributes(attributes);
        }
        walk.archive.push(entry)?;
    }
    if let Some(damage) = walk.damage {
        walk.archive.add_check(move |_| Err(damage.clone()));
    }
    Ok(walk.archive)
}

impl Walk<'_> {
    fn enter(&mut self, group: u64, links: &[Link], path: &str, pass: &mut Pass) -> Result<()> {
        self.objects.metadata.context.limits().check_depth(self.ancestors.len())?;
        pass.entered.insert(group);
        self.ancestors.push(group);
        let mut links: Vec<&Link> = links.iter().collect();
        links.sort_by_key(|link| link.order);
        for link in links {
            let path = self.join(path, &link.name)?;
            self.visit(group, &link.target, &path, pass)?;
        }
        self.ancestors.pop();
        Ok(())
    }

    fn visit(&mut self, group: u64, target: &Target, path: &str, pass: &mut Pass) -> Result<()> {
        let followed = self.objects.follow(group, target);
        let (address, object) = match followed.and_then(|to| Ok((to, self.objects.get(to)?))) {
            Ok(found) => found,
            Err(error) => {
                return self.push(Entry::unreadable(path, contain(error)?), 0, Extent::default());
            }
        };
        let is_hard = matches!(target, Target::Hard(_));
        if is_hard && !pass.is_alias {
            self.describe(address, &object, path)?;
        }
        let links = match &object.content {
            Content::Dataset(entry, extent) => {
                self.objects.metadata.reserve(size_of_val(&extent.scales[..]))?;
                return self.push(entry.clone().with_name(path), address, extent.clone());
            }
            Content::NamedType => return Ok(()),
            Content::Group(links) => links,
        };
        if self.ancestors.contains(&address) {
            if !pass.is_alias {
                self.archive.add_remark(format!("{path:?} links back to a group that holds it"));
            }
            Ok(())
        } else if is_hard && !pass.entered.contains(&address) {
            self.enter(address, links, path, pass)
        } else if pass.is_alias {
            self.archive.add_remark(format!("{path:?} is a group listed under another name"));
            Ok(())
        } else {
            self.enter(address, links, path, &mut Pass { is_alias: true, ..Pass::default() })
        }
    }

    /// Gives the archive the attributes that no entry has, and remarks on those that are missing.
    fn describe(&mut self, address: u64, object: &Object, path: &str) -> Result<()> {
        if !self.described.insert(address) {
            return Ok(());
        }
        for (name, value) in object.attributes.iter() {
            let name = self.join(path, name)?;
            self.archive.attributes_mut().insert(name, value.clone());
        }
        for problem in &object.problems {
            let remark = format!("{:?}: {}", format!("/{path}"), problem.message());
            self.objects.metadata.reserve(remark.len())?;
            if problem.kind() == ErrorKind::Damaged {
                self.damage.get_or_insert_with(|| Error::damaged(&remark));
            }
            self.archive.add_remark(remark);
        }
        Ok(())
    }

    fn join(&mut self, path: &str, name: &str) -> Result<String> {
        self.objects.metadata.reserve(LINK_COST + path.len() + name.len())?;
        Ok(if path.is_empty() { name.to_owned() } else { format!("{path}/{name}") })
    }

    fn push(&mut self, entry: Entry, address: u64, extent: Extent) -> Result<()> {
        let count = self.entries.len() as u64 + 1;
        self.objects.metadata.context.limits().check_entries(count)?;
        self.entries.push((entry, address, extent));
        Ok(())
    }
}
