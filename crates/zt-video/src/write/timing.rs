//! When each frame is shown.

use zt_core::{DType, Entry, Error, Result, Tensor, Value};

const MIN_FPS: f64 = 0.001;
const MAX_FPS: f64 = 100_000.0;

/// MPEG's clock, which holds the times of all usual rates.
const FINE_TIMESCALE: u32 = 90_000;

pub(super) struct Timing {
    /// Ticks a second.
    pub(super) timescale: u32,
    /// How many ticks each frame lasts: at least one, and there is at least one frame.
    pub(super) durations: Vec<u32>,
    /// The time of the first frame in the movie that it came from.
    pub(super) start: Option<f64>,
}

impl Timing {
    /// From `fps`, or else from the first that there is of a movie's timestamps, an animation's
    /// delays and the entry's own rate.
    pub(super) fn of(entry: &Entry, timestamps: Option<&Entry>, fps: Option<f64>) -> Result<Self> {
        let count = match entry.exact_shape()?.first() {
            Some(&count) if count > 0 && u32::try_from(count).is_ok() => count,
            _ => return Err(Error::invalid("a movie needs at least one frame, and under 2^32")),
        };
        let times = timestamps.map(|times| times.cast(DType::F64)?.read()).transpose()?;
        let times = times.as_ref().map(Tensor::as_slice::<f64>).transpose()?;
        if let Some(fps) = fps {
            let start = times.and_then(<[f64]>::first).copied().filter(|start| start.is_finite());
            return Ok(Self { start, ..Self::steady(fps, count)? });
        }
        let own_fps = entry.attributes().get("fps").and_then(Value::as_float);
        if let Some(times) = times {
            return Self::stamped(times, own_fps, count);
        }
        let delays = entry.attributes().get("delays").and_then(Value::as_list);
        match (delays.filter(|delays| delays.len() == count), own_fps) {
            (Some(delays), _) => Ok(Self::delayed(delays)),
            (None, Some(fps)) => Self::steady(fps, count),
            (None, None) => Err(no_rate()),
        }
    }

    fn steady(fps: f64, count: usize) -> Result<Self> {
        if !(MIN_FPS..=MAX_FPS).contains(&fps) {
            return Err(Error::invalid(format!("fps is from {MIN_FPS} to {MAX_FPS}, not {fps}")));
        }
        // Whole rates and decimals, NTSC's 30000/1001 and its kin, and thirds come out exact.
        let is_exact = |ticks: &f64| (fps * ticks - (fps * ticks).round()).abs() < 1e-6;
        let ticks = [1000.0, 1001.0, 3000.0].into_iter().find(is_exact);
        let ticks = ticks.unwrap_or((1e6 / fps).ceil());
        let durations = vec![ticks as u32; count];
        Ok(Self { timescale: (fps * ticks).round() as u32, durations, start: None })
    }

    fn stamped(times: &[f64], fps: Option<f64>, count: usize) -> Result<Self> {
        if times.len() != count {
            let message = format!("there are {count} frames but {} timestamps", times.len());
            return Err(Error::invalid(message));
        }
        let start = times[0];
        // Matroska rounds a steady rate's times to milliseconds.
        let keeps_to = |fps: f64| {
            times
                .iter()
                .zip(0_u32..)
                .all(|(time, at)| (time - start - f64::from(at) / fps).abs() <= 1e-3)
        };
        if let Some(fps) = fps.filter(|&fps| keeps_to(fps)) {
            return Ok(Self { start: Some(start), ..Self::steady(fps, count)? });
        }
        let tick = |time: f64| ((time - start) * f64::from(FINE_TIMESCALE)).round();
        let steps = times.windows(2).map(|pair| tick(pair[1]) - tick(pair[0]));
        let fit = |step| (1.0..=f64::from(i32::MAX)).contains(&step).then_some(step as u32);
        let mut durations = steps.map(fit).collect::<Option<Vec<_>>>().ok_or_else(|| {
            Error::invalid(
                "the timestamps must rise, by under 6 hours a frame; or give `fps` (--fps)",
            )
        })?;
        durations.push(*durations.last().ok_or_else(no_rate)?);
        Ok(Self { timescale: FINE_TIMESCALE, durations, start: Some(start) })
    }

    /// Delays are in seconds. Browsers show a frame that has none for a tenth of a second.
    fn delayed(delays: &[Value]) -> Self {
        let ticks = |delay: &Value| {
            let seconds = delay.as_float().filter(|&delay| delay > 0.0).unwrap_or(0.1);
            (seconds * f64::from(FINE_TIMESCALE)).round().clamp(1.0, i32::MAX.into()) as u32
        };
        Self {
            timescale: FINE_TIMESCALE,
            durations: delays.iter().map(ticks).collect(),
            start: None,
        }
    }

    pub(super) fn ticks(&self) -> u64 {
        self.durations.iter().copied().map(u64::from).sum()
    }

    pub(super) fn seconds(&self) -> f64 {
        self.ticks() as f64 / f64::from(self.timescale)
    }
}

fn no_rate() -> Error {
    Error::invalid("the frames have no rate; give one with `fps` (--fps)")
}
