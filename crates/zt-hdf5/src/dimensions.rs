//! The names and lengths of axes, from the dimension scales that netCDF-4 is built on.

use std::collections::HashMap;

use zt_core::{Attributes, Value};

/// netCDF-4 stores a dimension that has no values as a dataset whose `NAME` starts so.
const PLACEHOLDER: &str = "This is a netCDF dimension but not a netCDF variable";

/// What a dataset's own header says of its axes.
#[derive(Clone, Default)]
pub(crate) struct Extent {
    pub(crate) shape: Vec<usize>,
    /// The address of the first scale that is attached to each axis.
    pub(crate) scales: Vec<Option<u64>>,
}

/// A dataset under one of its names.
pub(crate) struct Variable<'a> {
    pub(crate) address: u64,
    pub(crate) path: &'a str,
    pub(crate) extent: &'a Extent,
    pub(crate) attributes: &'a Attributes,
}

impl Variable<'_> {
    fn text(&self, name: &str) -> &str {
        self.attributes.get(name).and_then(Value::as_str).unwrap_or_default()
    }

    fn is_scale(&self) -> bool {
        self.text("CLASS") == "DIMENSION_SCALE"
    }

    /// The address of each axis's dimension, if all have one.
    fn dimensions(&self, by_id: &HashMap<i64, u64>) -> Option<Vec<u64>> {
        let rank = self.extent.shape.len();
        let found: Option<Vec<u64>> = match self.attributes.get("_Netcdf4Coordinates") {
            _ if !self.is_scale() => self.extent.scales.iter().copied().collect(),
            _ if rank == 1 => Some(vec![self.address]),
            // A scale can have none attached, so one of several axes lists them by their ids.
            ids => ids?.as_list()?.iter().map(|id| by_id.get(&id.as_int()?).copied()).collect(),
        };
        found.filter(|found| found.len() == rank && rank > 0)
    }
}

/// The attributes to add to each of `variables`.
pub(crate) fn describe(variables: &[Variable<'_>]) -> Vec<Attributes> {
    let (mut by_id, mut known) = (HashMap::new(), HashMap::new());
    for scale in variables.iter().filter(|variable| variable.is_scale()) {
        let name = scale.path.rsplit('/').next().unwrap_or_default();
        known.entry(scale.address).or_insert((name, 0));
        let id = scale.attributes.get("_Netcdf4Dimid").and_then(Value::as_int::<i64>);
        by_id.extend(id.map(|id| (id, scale.address)));
    }
    let dimensions: Vec<_> = variables.iter().map(|variable| variable.dimensions(&by_id)).collect();
    // An unlimited dimension is as long as the longest variable on it, and the others stop short.
    for (variable, addresses) in variables.iter().zip(&dimensions) {
        for (address, &len) in addresses.iter().flatten().zip(&variable.extent.shape) {
            known.entry(*address).and_modify(|(_, longest)| *longest = len.max(*longest));
        }
    }
    let described = variables.iter().zip(dimensions).map(|(variable, addresses)| {
        let mut added = Attributes::new();
        let axes = addresses.and_then(|all| all.iter().map(|it| known.get(it).copied()).collect());
        if let Some::<(Vec<&str>, Vec<usize>)>((names, lengths)) = axes {
            added.insert("dimension_names", names);
            added.insert("dimension_lengths", lengths);
        }
        if variable.text("NAME").starts_with(PLACEHOLDER) {
            added.insert("placeholder", true);
        }
        added
    });
    described.collect()
}
