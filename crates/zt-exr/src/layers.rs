//! Which channels make an entry, and its name.

use std::collections::HashMap;

use exr::meta::attribute::SampleType;
use exr::meta::header::Header;
use zt_core::DType;

pub(crate) struct Layer {
    pub(crate) name: String,
    pub(crate) dtype: DType,
    /// Positions in the part's list of channels, in the order of the array's last axis.
    pub(crate) channels: Vec<usize>,
}

/// The layers of a part, with its main picture first. Those of later parts start with the part's
/// name.
pub(crate) fn of_part(header: &Header, part: usize) -> Vec<Layer> {
    let list = &header.channels.list;
    let names: Vec<_> =
        list.iter().map(|channel| String::from_utf8_lossy(channel.name.as_slice())).collect();
    let positions: HashMap<&str, usize> = names.iter().map(AsRef::as_ref).zip(0..).collect();
    // One array has one type, so a channel of another stands alone.
    let color = |prefix: &str| {
        let find = |letter| positions.get(format!("{prefix}{letter}").as_str()).copied();
        let red = find('R')?;
        let alike =
            |letter| find(letter).filter(|&at| list[at].sample_type == list[red].sample_type);
        Some([red, alike('G')?, alike('B')?].into_iter().chain(alike('A')).collect::<Vec<_>>())
    };
    let mut groups = Vec::new();
    for (position, name) in names.iter().enumerate() {
        let prefix = &name[..name.rfind('.').map_or(0, |dot| dot + 1)];
        match color(prefix).filter(|channels| channels.contains(&position)) {
            Some(channels) if channels[0] == position => {
                groups.push((prefix.trim_end_matches('.'), channels));
            }
            Some(_) => {}
            None => groups.push((if list.len() == 1 { "" } else { name }, vec![position])),
        }
    }
    groups.sort_by_key(|(name, _)| !name.is_empty());

    let part_name = match &header.own_attributes.layer_name {
        Some(name) => String::from_utf8_lossy(name.as_slice()).into_owned(),
        None => format!("image.{part}"),
    };
    let layer = |(name, channels): (&str, Vec<usize>)| {
        let name = match (part, name) {
            (0, "") => "image".to_owned(),
            (0, _) => name.to_owned(),
            (_, "") => part_name.clone(),
            // Renderers often repeat the part's name in its channels.
            _ if name.split('.').next() == Some(&part_name) || name == part_name => name.to_owned(),
            _ => format!("{part_name}.{name}"),
        };
        let dtype = match list[channels[0]].sample_type {
            SampleType::F16 => DType::F16,
            SampleType::F32 => DType::F32,
            SampleType::U32 => DType::U32,
        };
        Layer { name, dtype, channels }
    };
    groups.into_iter().map(layer).collect()
}
