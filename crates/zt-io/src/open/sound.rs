//! Options for audio and video.

use super::OpenOptions;

/// Options for audio and video.
impl OpenOptions {
    /// Keeps the time from `start` up to `end`, or to the end of the file.
    #[must_use]
    pub fn seconds(mut self, start: f64, end: Option<f64>) -> Self {
        self.reading.seconds = Some((start, end));
        self
    }

    /// Resamples audio to `rate` samples a second.
    #[must_use]
    pub fn rate(mut self, rate: u32) -> Self {
        self.reading.rate = Some(rate);
        self
    }

    /// Averages the channels of audio.
    #[must_use]
    pub fn mono(mut self, mono: bool) -> Self {
        self.reading.mono = mono;
        self
    }

    /// Takes `count` evenly spaced frames of a video, with the first and the last of its
    /// [`seconds`](Self::seconds).
    #[must_use]
    pub fn frames(mut self, count: usize) -> Self {
        self.reading.frames = Some(count);
        self
    }

    /// Takes the frame of a video that is on screen at each multiple of `1 / fps` seconds.
    #[must_use]
    pub fn fps(mut self, fps: f64) -> Self {
        self.reading.fps = Some(fps);
        self
    }
}
