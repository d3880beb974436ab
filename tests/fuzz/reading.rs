//! Hands an input to zt, and reads what it gives. Errors are the expected outcome.

use std::io::Cursor;

use zt::video::{Avi, Matroska, Mp4};
use zt::{Archive, BatchOptions, DType, Entry, Members, OpenOptions};
use zt::{Registry, Result, Selection, Source, Tensor};

use crate::bundle::Bundle;
use crate::choices::Choices;
use crate::targets::{Input, Target};

const SELECTIONS: [&str; 6] = ["::-1", "1:", "[2, 0, 2]", "..., -1", ":, 1::3", "3:9, 2:7"];

pub(crate) fn read(target: &Target, bytes: &[u8], mut choices: Choices) {
    let source = Source::from_bytes(bytes.to_vec());
    match target.input {
        Input::File(format) => {
            read_archive(choices.options(format).format(format).open(source), choices);
        }
        Input::Zipped(format) => {
            let Some(zip) = Bundle::parse(bytes).to_zip() else { return };
            read_archive(choices.options(format).format(format).open(zip), choices);
        }
        Input::Files(format) => {
            let (bundle, options) = (Bundle::parse(bytes), choices.options(format).format(format));
            if choices.flag() {
                bundle.on_disk(|path| read_archive(options.open(path), choices));
            } else if let Some(first) = bundle.to_remote() {
                read_archive(options.open(first), choices);
            }
        }
        Input::Series => {
            let Some(zip) = Bundle::parse(bytes).to_zip() else { return };
            let options = choices.options("dicom").series(choices.pick(&[None, None, Some("1")]));
            read_archive(options.open(zip), choices);
        }
        Input::Builtin => {
            let mut registry = Registry::new();
            registry.register(Mp4::new().builtin_only(true));
            registry.register(Matroska::new().builtin_only(true));
            registry.register(Avi::new().builtin_only(true));
            read_archive(registry.open(&source, &choices.context()), choices);
        }
        Input::Batch => load_batch(source, choices),
        Input::Members => read_members(source, bytes, choices),
        Input::Detection => {
            let name = choices.pick(&["a", "a.tga", "a.pt", "a.mp3", "a.dcm", "a.img", "a.onnx"]);
            let _ = zt::detect(source.with_name(name));
        }
        Input::Selection => drop(select(bytes)),
    }
}

/// An input chooses one way of reading, as all of them in turn would leave a fuzzer few runs.
fn read_archive(opened: Result<Archive>, mut choices: Choices) {
    let Ok(archive) = opened else { return };
    let (way, selection) = (choices.below(5), choices.pick(&SELECTIONS));
    let read_entry = |entry: &Entry| match way {
        0 | 1 if entry.is_quantized() => entry.cast(DType::F32)?.read().map(drop),
        0 | 1 => entry.read().map(drop),
        2 => entry.select(selection)?.read().map(drop),
        3 => entry.batches(2)?.take(3).try_for_each(|batch| batch.map(drop)),
        _ => entry.exact_shape().and(entry.select("-1:")?.read()).map(drop),
    };
    let entries = archive.entries();
    let failures = entries.iter().take(64).filter_map(|entry| read_entry(entry).err());
    let too_large = failures.filter(|error| error.kind() == zt::ErrorKind::LimitExceeded).count();
    // Verifying streams what is too large to read, which may rightly take minutes.
    if way == 1 && too_large == 0 && entries.len() <= 64 {
        let _ = archive.verify();
    }
}

fn load_batch(source: Source, mut choices: Choices) {
    let options = OpenOptions::new().context(choices.context());
    let batch = match choices.below(4) {
        0 => BatchOptions::new(options.resize(8, 6)).random_crop(0.1, 1.0).random_flip(true),
        1 => BatchOptions::new(options.resize_shorter(9).center_crop(8, 8).draft(true)),
        2 => BatchOptions::new(options.rate(8000).mono(true).seconds(0.0, Some(0.1))),
        _ => BatchOptions::new(options.frames(2).resize(8, 6)),
    };
    let _ = batch.seed(choices.below(256) as u64).load([source]);
}

fn read_members(source: Source, bytes: &[u8], mut choices: Choices) {
    let context = choices.context();
    let opened = if choices.flag() {
        Members::from_stream(Cursor::new(bytes.to_vec()), "pipe", &context)
    } else {
        Members::open(source, &context)
    };
    let Ok(members) = opened else { return };
    for sample in members.samples().take(1000).flatten() {
        sample.parts.iter().for_each(|(_, member)| drop(member.bytes()));
    }
}

fn select(text: &[u8]) -> Result<Tensor> {
    let selection: Selection = String::from_utf8_lossy(text).parse()?;
    let entry = Entry::from_tensor("ramp", Tensor::from_vec(&[3, 4, 5], (0..60_u16).collect())?);
    // Twice, so that one selection is composed with another.
    entry.select(selection.clone())?.select(selection)?.read()
}
