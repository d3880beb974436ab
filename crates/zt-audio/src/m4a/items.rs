//! iTunes' list of tags.

use zt_bmff::{FullBox, Mp4Box};
use zt_core::Result;
use zt_core::codec::Fields;

use crate::tags::{Tags, latin1};

const UTF8: u32 = 1;

/// Reads the tags up to any damage among them.
pub(super) fn read(moov: &Mp4Box, tags: &mut Tags) {
    // Each tagger may add a `udta` of its own, and some put `meta` straight into the movie.
    for parent in moov.all(b"udta").map_while(Result::ok).chain([moov.clone()]) {
        let Ok(Some(list)) = find_list(&parent) else { continue };
        for item in list.children().map_while(Result::ok) {
            let _ = read_item(&item, tags);
        }
    }
}

fn find_list(parent: &Mp4Box) -> Result<Option<Mp4Box>> {
    let Some(meta) = parent.find(b"meta")? else { return Ok(None) };
    // In QuickTime the box has no version and flags.
    meta.after(if meta.body.array(0)? == [0; 4] { 4 } else { 0 })?.find(b"ilst")
}

fn read_item(item: &Mp4Box, tags: &mut Tags) -> Result<()> {
    let key = match &item.kind {
        b"covr" => return Ok(()),
        b"----" => latin1(Fields(&item.require(b"name")?.head()?).skip(4)?.0),
        kind => latin1(kind),
    };
    for data in item.all(b"data") {
        let mut fields = Fields(&data?.head()?);
        let kind = fields.flags()?;
        fields.skip(4)?;
        if kind == UTF8 {
            tags.add(&key, &String::from_utf8_lossy(fields.0));
        } else if matches!(&item.kind, b"trkn" | b"disk") {
            match (fields.skip(2)?.u16()?, fields.u16()?) {
                (number, 0) => tags.add(&key, &number.to_string()),
                (number, total) => tags.add(&key, &format!("{number}/{total}")),
            }
        }
    }
    Ok(())
}
