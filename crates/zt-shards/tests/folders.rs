//! Which file stands for a folder. Indexes are tested with the formats of their shards.
#![cfg(test)]

use zt_core::{ErrorKind, Result};

fn choose(names: &str) -> Result<(String, Option<&'static str>)> {
    let folder = tempfile::tempdir()?;
    names.split(' ').try_for_each(|name| std::fs::write(folder.path().join(name), []))?;
    let (path, format) = zt_shards::find_model(folder.path())?;
    Ok((path.strip_prefix(&folder).unwrap().display().to_string(), format))
}

#[test]
fn the_file_that_transformers_would_load_is_chosen() {
    for (chosen, others) in [
        ("model.safetensors", "pytorch_model.bin config.json adapter.safetensors"),
        ("model.safetensors.index.json", "model-00001-of-00002.safetensors pytorch_model.bin"),
        ("pytorch_model.bin.index.json", "pytorch_model-00001-of-00002.bin training_args.bin"),
        (".metadata", "__0_0.distcp"),
        ("unet.safetensors", "._unet.safetensors unet.onnx"),
    ] {
        assert_eq!(choose(&format!("{chosen} {others}")).unwrap(), (chosen.to_owned(), None));
    }
    let split = choose("m-00002-of-00002.gguf m-00001-of-00002.gguf").unwrap();
    assert_eq!(split, ("m-00001-of-00002.gguf".to_owned(), Some("gguf-split")));
}

#[test]
fn no_model_several_models_and_shards_with_no_index_are_refused() {
    for (names, kind) in [
        ("a.jpg b.jpg", ErrorKind::UnknownFormat),
        ("q4.gguf q8-00001-of-00002.gguf q8-00002-of-00002.gguf", ErrorKind::InvalidArgument),
        ("model-00001-of-00002.safetensors", ErrorKind::Damaged),
    ] {
        assert_eq!(choose(names).unwrap_err().kind(), kind, "{names}");
    }
}
