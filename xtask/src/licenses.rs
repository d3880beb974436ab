//! Gathers the licence texts of the crates that are compiled into the Python module.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::codecs::Codecs;
use crate::shell::{self, Result, cargo};

/// A crate that carries a C library keeps that library's licence this far down.
const MAX_DEPTH: usize = 2;

/// Each distinct text, under the crates that it comes with.
pub(crate) fn of_module(codecs: Codecs) -> Result<String> {
    let options = format!("--locked --manifest-path crates/zt-py/Cargo.toml {}", codecs.flags());
    let tree = shell::output(&mut cargo(&format!(
        "tree {options} -e normal,no-proc-macro --prefix none"
    )))?;
    let linked: BTreeSet<_> = tree.lines().map(|line| line.trim_end_matches(" (*)")).collect();
    let metadata = format!("metadata {options} --format-version 1 --filter-platform host-tuple");
    let metadata: Value = serde_json::from_str(&shell::output(&mut cargo(&metadata))?)?;

    let mut texts = BTreeMap::from([(
        fs::read_to_string(shell::root().join("LICENSE"))?,
        vec!["zt".to_owned()],
    )]);
    for package in metadata["packages"].as_array().ok_or("cargo lists no packages")? {
        let field = |name: &str| package[name].as_str().unwrap_or_default();
        // cargo tree adds their folder to the names of our own crates, so those never match.
        let name = format!("{} v{}", field("name"), field("version"));
        if !linked.contains(name.as_str()) {
            continue;
        }
        let mut files = Vec::new();
        find_licenses(&Path::new(field("manifest_path")).with_file_name(""), 0, &mut files)?;
        let mut own = BTreeSet::new();
        for file in files {
            own.insert(String::from_utf8_lossy(&fs::read(file)?).into_owned());
        }
        if own.is_empty() {
            own.insert("These crates name their licence but carry no text of it.\n".to_owned());
        }
        for text in own {
            texts.entry(text).or_default().push(format!("{name} ({})", field("license")));
        }
    }
    let rule = "=".repeat(100);
    Ok(texts
        .iter()
        .map(|(text, names)| format!("{rule}\n{}\n{rule}\n\n{text}\n", names.join("\n")))
        .collect())
}

fn find_licenses(folder: &Path, depth: usize, found: &mut Vec<PathBuf>) -> Result {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().to_uppercase();
        if entry.path().is_dir() {
            if depth < MAX_DEPTH {
                find_licenses(&entry.path(), depth + 1, found)?;
            }
        } else if ["LICENSE", "LICENCE", "COPYING", "NOTICE", "PATENTS"]
            .iter()
            .any(|start| name.starts_with(start))
        {
            found.push(entry.path());
        }
    }
    Ok(())
}
