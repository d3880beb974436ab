//! What an encoder is opened with.

#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(feature = "openh264"), allow(dead_code))]
pub(super) struct Settings {
    pub(super) width: usize,
    pub(super) height: usize,
    pub(super) fps: f32,
    pub(super) quantizer: u8,
}
