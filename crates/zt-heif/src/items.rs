//! The items of a `meta` box: what they are, where they lie and how they refer to each other
//! (ISO/IEC 14496-12, section 8.11).

use std::cell::Cell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use zt_bmff::{Kind, Mp4Box};
use zt_core::codec::Fields;
use zt_core::{Context, Error, Result, Source};

use crate::properties::Properties;

/// The types of item that are pictures, whether or not they can be decoded here.
const PICTURES: [&Kind; 11] = [
    b"av01", b"hvc1", b"grid", b"iden", b"iovl", b"avc1", b"vvc1", b"jpeg", b"j2k1", b"unci",
    b"lhv1",
];

/// The bytes of an item: runs of the file or of the `idat` box, which need not all be there.
#[derive(Clone, Debug)]
pub(crate) struct Extents {
    pub(crate) source: Source,
    /// Each offset and length.
    pub(crate) runs: Arc<[(u64, u64)]>,
}

impl Extents {
    pub(crate) fn read(&self, context: &Context) -> Result<Vec<u8>> {
        let size = self.source.size();
        if self.runs.iter().any(|&(offset, len)| offset >= size || len > size - offset) {
            return Err(Error::damaged("the file is cut short"));
        }
        // Runs may overlap, so the size of the file is no bound.
        let total = self.runs.iter().fold(0, |total: u64, run| total.saturating_add(run.1));
        context.check_decoded_bytes(total)?;
        let mut bytes = Vec::new();
        for &(offset, len) in self.runs.iter() {
            bytes.extend_from_slice(&self.source.bytes(offset, len)?);
        }
        Ok(bytes)
    }
}

#[derive(Default)]
pub(crate) struct Item {
    pub(crate) kind: Kind,
    is_hidden: bool,
    is_protected: bool,
    extents: Option<Result<Extents>>,
    pub(crate) properties: Properties,
}

impl Item {
    pub(crate) fn extents(&self) -> Result<Extents> {
        if self.is_protected {
            return Err(Error::unsupported("the picture is encrypted"));
        }
        self.extents.clone().unwrap_or_else(|| Err(Error::damaged("an item has no location")))
    }
}

pub(crate) struct Items {
    primary: u32,
    items: BTreeMap<u32, Item>,
    /// For each type of reference, the items that an item points to, and those that point to it.
    targets: HashMap<(Kind, u32), Vec<u32>>,
    origins: HashMap<(Kind, u32), Vec<u32>>,
    /// Many pictures can share one grid, so the work of describing them is bounded as a whole.
    visits: Cell<u64>,
}

impl Items {
    pub(crate) fn read(source: &Source, meta: &Mp4Box, context: &Context) -> Result<Self> {
        let meta = meta.after(4)?;
        let pitm = meta.require(b"pitm")?.head()?;
        let mut fields = Fields(&pitm);
        let id_len = if fields.u32()? >> 24 == 0 { 2 } else { 4 };
        let mut items = Self {
            primary: fields.uint(id_len)? as u32,
            items: BTreeMap::new(),
            targets: HashMap::new(),
            origins: HashMap::new(),
            visits: Cell::new(0),
        };
        items.read_infos(&meta.require(b"iinf")?, context)?;
        let idat = meta.find(b"idat")?.map(|idat| idat.body);
        items.read_locations(&meta.require(b"iloc")?.bytes(context)?, source, idat.as_ref())?;
        items.read_properties(&meta.require(b"iprp")?, context)?;
        if let Some(iref) = meta.find(b"iref")? {
            items.read_references(&iref, context)?;
        }
        Ok(items)
    }

    fn read_infos(&mut self, iinf: &Mp4Box, context: &Context) -> Result<()> {
        let count_len = if Fields(&iinf.head()?).u8()? == 0 { 2 } else { 4 };
        for info in iinf.after(4 + count_len)?.all(b"infe") {
            let head = info?.head()?;
            let mut fields = Fields(&head);
            let [version, _, _, flags] = fields.array()?;
            // Older versions have no type, and so describe no picture.
            if version >= 2 {
                let id = fields.uint(if version == 2 { 2 } else { 4 })? as u32;
                let (is_protected, kind) = (fields.u16()? != 0, fields.array()?);
                let item =
                    Item { kind, is_hidden: flags & 1 != 0, is_protected, ..Item::default() };
                self.items.insert(id, item);
                context.limits().check_entries(self.items.len() as u64)?;
            }
        }
        Ok(())
    }

    /// Section 8.11.3.
    fn read_locations(&mut self, iloc: &[u8], file: &Source, idat: Option<&Source>) -> Result<()> {
        let mut fields = Fields(iloc);
        let [version, _, _, _, sizes, more_sizes] = fields.array()?;
        let index_len = if version == 0 { 0 } else { more_sizes & 15 };
        let lens = [sizes >> 4, sizes & 15, more_sizes >> 4, index_len].map(usize::from);
        if lens.iter().any(|len| ![0, 4, 8].contains(len)) {
            return Err(zt_bmff::damaged(*b"iloc", "has fields of an impossible size"));
        }
        let [offset_len, length_len, base_len, index_len] = lens;
        let id_len = if version < 2 { 2 } else { 4 };
        for _ in 0..fields.uint(id_len)? {
            let id = fields.uint(id_len)? as u32;
            let method = if version == 0 { 0 } else { fields.u16()? & 15 };
            let (reference, base, count) = (fields.u16()?, fields.uint(base_len)?, fields.u16()?);
            if count > 1 && length_len == 0 {
                return Err(zt_bmff::damaged(*b"iloc", "has extents without a length"));
            }
            let source = match (method, reference) {
                (0, 0) => Ok(file),
                (0, _) => Err(Error::unsupported("the picture's data is in another file")),
                (1, _) => idat.ok_or_else(|| zt_bmff::damaged(*b"idat", "is missing")),
                _ => Err(Error::unsupported("the picture's data lies inside another item")),
            };
            let size = source.as_ref().map_or(0, |source| source.size());
            let run = |_| {
                let offset = base.saturating_add(fields.skip(index_len)?.uint(offset_len)?);
                // A length of zero means all that is left.
                let len = Some(fields.uint(length_len)?).filter(|&len| len > 0);
                Ok((offset, len.unwrap_or(size.saturating_sub(offset))))
            };
            let runs = (0..count).map(run).collect::<Result<_>>()?;
            if let Some(item) = self.items.get_mut(&id) {
                item.extents = Some(source.map(|source| Extents { source: source.clone(), runs }));
            }
        }
        Ok(())
    }

    /// ISO/IEC 23008-12, section 9.3.
    fn read_properties(&mut self, iprp: &Mp4Box, context: &Context) -> Result<()> {
        let mut boxes = Vec::new();
        // An association has 15 bits to name one.
        for property in iprp.require(b"ipco")?.children().take(1 << 15) {
            let property = property?;
            boxes.push((property.kind, property.bytes(context)?));
        }
        let mut total = 0;
        for ipma in iprp.all(b"ipma") {
            let bytes = ipma?.bytes(context)?;
            let mut fields = Fields(&bytes);
            let [version, _, _, flags] = fields.array()?;
            let index_len = 1 + usize::from(flags & 1);
            let essential_bit = 1 << (8 * index_len - 1);
            for _ in 0..fields.u32()? {
                let id = fields.uint(if version == 0 { 2 } else { 4 })? as u32;
                for _ in 0..fields.u8()? {
                    let association = fields.uint(index_len)? as usize;
                    let index = (association & (essential_bit - 1)).checked_sub(1);
                    let (Some(index), Some(item)) = (index, self.items.get_mut(&id)) else {
                        continue;
                    };
                    let missing =
                        || zt_bmff::damaged(*b"ipma", "names a property that is not there");
                    let (kind, body) = boxes.get(index).ok_or_else(missing)?;
                    item.properties.push(*kind, body.clone(), association & essential_bit != 0);
                    total += 1;
                    context.limits().check_entries(total)?;
                }
            }
        }
        Ok(())
    }

    /// Section 8.11.12.
    fn read_references(&mut self, iref: &Mp4Box, context: &Context) -> Result<()> {
        let id_len = if Fields(&iref.head()?).u8()? == 0 { 2 } else { 4 };
        let mut total = 0;
        for reference in iref.after(4)?.children() {
            let reference = reference?;
            let bytes = reference.bytes(context)?;
            let mut fields = Fields(&bytes);
            let from = fields.uint(id_len)? as u32;
            for _ in 0..fields.u16()? {
                let to = fields.uint(id_len)? as u32;
                self.targets.entry((reference.kind, from)).or_default().push(to);
                self.origins.entry((reference.kind, to)).or_default().push(from);
                total += 1;
                context.limits().check_entries(total)?;
            }
        }
        Ok(())
    }

    pub(crate) fn get(&self, id: u32, context: &Context) -> Result<&Item> {
        self.visits.update(|visits| visits + 1);
        context.limits().check_entries(self.visits.get())?;
        self.items.get(&id).ok_or_else(|| Error::damaged(format!("item {id} is missing")))
    }

    pub(crate) fn targets(&self, kind: &Kind, from: u32) -> &[u32] {
        self.targets.get(&(*kind, from)).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn origins(&self, kind: &Kind, to: u32) -> &[u32] {
        self.origins.get(&(*kind, to)).map_or(&[], Vec::as_slice)
    }

    /// The primary item, then the other pictures that stand for themselves: no tile, thumbnail,
    /// alpha plane, depth map or gain map.
    pub(crate) fn pictures(&self) -> Vec<u32> {
        let mut parts = HashSet::<u32>::new();
        for (&id, item) in &self.items {
            let inputs = self.targets(b"dimg", id);
            match &item.kind {
                b"grid" => parts.extend(inputs),
                b"tmap" => parts.extend(inputs.iter().skip(1)),
                _ => {}
            }
        }
        let stands_alone = |&(id, item): &(&u32, &Item)| {
            PICTURES.contains(&&item.kind)
                && !item.is_hidden
                && !parts.contains(id)
                && [b"thmb", b"auxl"].iter().all(|kind| self.targets(kind, *id).is_empty())
        };
        let others = self.items.iter().filter(stands_alone).map(|(&id, _)| id);
        [self.primary].into_iter().chain(others.filter(|&id| id != self.primary)).collect()
    }
}
