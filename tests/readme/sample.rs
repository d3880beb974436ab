fn main() -> zt::Result<()> {
    let clip = zt::open("tests/fixtures/video/b_frames.mp4")?; // reads headers only
    let frames = clip.entry("video")?.select("::10")?.read()?;
    assert_eq!(frames.shape(), [4, 48, 64, 3]);
    let pixels: &[u8] = frames.as_slice()?;

    let first = clip.entry("video")?.select(0)?;
    let jpeg = zt::encode(first, &zt::image::Jpeg::new().quality(90))?;
    assert!(jpeg.len() < pixels.len());
    Ok(())
}
