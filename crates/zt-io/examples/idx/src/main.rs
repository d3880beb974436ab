//! Registers a format of our own, and uses it as one of zt's.

mod idx;

use idx::Idx;
use zt::image::Color;
use zt::{OpenOptions, SaveOptions, Tensor};

fn main() -> zt::Result<()> {
    let path = std::env::temp_dir().join(format!("digits-{}.idx", std::process::id()));
    let digits = Tensor::from_vec(&[2, 4, 4], [[10_u8; 16], [200; 16]].concat())?;
    SaveOptions::new().register(Idx).save(&path, &digits)?;
    assert!(std::fs::read(&path)?.starts_with(&[0, 0, 8, 3, 0, 0, 0, 2, 0, 0, 0, 4]));

    let options = OpenOptions::new().register(Idx);
    assert_eq!(options.open(&path)?.primary()?.read()?, digits);

    // Converted frames always have an axis of channels, as a grey animation does.
    let small = options.clone().resize(1, 2).open(&path)?.primary()?.read()?;
    assert_eq!(small, Tensor::from_vec(&[2, 1, 2, 1], vec![10_u8, 10, 200, 200])?);

    let png = zt::encode(Tensor::from_vec(&[3, 3], vec![7_u8; 9])?, &zt::image::Png::new())?;
    let files = [std::fs::read(&path)?, png];
    let batch = options.color(Color::Gray).resize(1, 1).load_batch(files)?;
    assert_eq!(batch.array, Tensor::from_vec(&[2, 1, 1], vec![10_u8, 7])?);

    Ok(std::fs::remove_file(path)?)
}
