//! Starts each target off with the fixtures that suit it, and its own files from `seeds`.

use std::fs;
use std::path::{Path, PathBuf};

use zt::{Content, Result};

use crate::bundle;
use crate::targets::{self, Input, Target};

/// Writes `folder/TARGET/seeds`, and prints each target's family, name and share.
pub(crate) fn lay_out(folder: &Path) -> Result<()> {
    let tests = Path::new(env!("CARGO_MANIFEST_DIR"));
    let detect = |path: PathBuf| Some((zt::detect(&path).ok()?, path));
    let fixtures = files_in(&tests.join("fixtures")).flat_map(|family| files_in(&family));
    let fixtures: Vec<_> = fixtures.filter_map(detect).collect();
    for target in targets::all() {
        let seeds = folder.join(target.name).join("seeds");
        fs::create_dir_all(&seeds)?;
        let suitable = fixtures.iter().filter(|(format, path)| suits(&target, format, path));
        // A store serves the target that zips it and the one that does not.
        let own = match target.input {
            Input::Zipped(format) | Input::Files(format) => format,
            _ => target.name,
        };
        let own = files_in(&tests.join("fuzz/seeds").join(own));
        for (number, path) in suitable.map(|(_, path)| path.clone()).chain(own).enumerate() {
            let mut input = match target.input {
                Input::Zipped(_) | Input::Files(_) | Input::Series => {
                    // A zip with no checksums cannot be unpacked, and seeds its plain target alone.
                    let Ok(bundle) = bundle::from_zip(&path) else { continue };
                    bundle
                }
                _ => fs::read(&path)?,
            };
            // Each is read plainly, and the mutator goes on to other choices.
            input.extend([0; crate::choices::LEN]);
            fs::write(seeds.join(number.to_string()), input)?;
        }
        println!("{} {} {}", target.family, target.name, target.share());
    }
    Ok(())
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let items = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = items.map(|item| item.path()).collect();
    paths.sort();
    paths.into_iter()
}

fn suits(target: &Target, format: &str, path: &Path) -> bool {
    let is_in = |folder| path.parent().is_some_and(|parent| parent.ends_with(folder));
    let is_zip = || fs::read(path).is_ok_and(|bytes| bytes.starts_with(b"PK"));
    match target.input {
        // Other folders hold their reference values as npy and npz.
        Input::File("npy" | "npz") | Input::Zipped("npz") if !is_in("numpy") => false,
        Input::File("apng") => format == "apng" || format == "png",
        Input::File("m4a") if format == "mp4" => path.to_string_lossy().contains("sound"),
        Input::File(wanted) => format == wanted,
        Input::Zipped(wanted) => format == wanted && is_zip(),
        Input::Files("torch-distributed") => path.ends_with("distributed.zip"),
        Input::Builtin => {
            let needs_ffmpeg = path.to_string_lossy().contains("needs_ffmpeg");
            Content::of(format) == Some(Content::Movie) && !needs_ffmpeg
        }
        Input::Batch => is_in("written") || format == "jpeg",
        Input::Members => is_zip() && is_in("numpy"),
        Input::Detection => format != "npy" || is_in("written"),
        Input::Files(_) | Input::Series | Input::Selection => false,
    }
}
