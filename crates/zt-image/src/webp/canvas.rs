//! Draws the frames of an animation over one another, with the same result as libwebp.

use std::sync::Arc;

use zt_core::codec::Buffer;
use zt_core::{Context, Result};

use super::container::{Container, Frame};
use zt_picture::Player;

pub(super) struct Canvas {
    container: Arc<Container>,
    rgba: Buffer,
    /// The canvas without its alpha, if the container says that it has none.
    rgb: Option<Buffer>,
    /// Whether the last frame was drawn on an empty canvas, or replaced it.
    stood_alone: bool,
    next: usize,
}

impl Canvas {
    pub(super) fn new(container: Arc<Container>, context: &Context) -> Result<Self> {
        let allocate = |channels| context.allocate(container.height * container.width * channels);
        let rgb = (!container.has_alpha).then(|| allocate(3)).transpose()?;
        Ok(Self { rgba: allocate(4)?, rgb, container, stood_alone: true, next: 0 })
    }
}

impl Player for Canvas {
    fn advance(&mut self, context: &Context) -> Result<&[u8]> {
        let container = &*self.container;
        let frame = &container.frames[self.next];
        let canvas = self.rgba.as_chunks_mut::<4>().0;
        let disposed = container.frames[..self.next].last().filter(|last| last.disposes);
        if let Some(last) = disposed {
            for y in last.rows.clone() {
                canvas[y * container.width..][last.columns.clone()].fill([0; 4]);
            }
        }
        let is_empty =
            disposed.is_some_and(|last| self.stood_alone || container.is_covered_by(last));
        self.stood_alone = self.next == 0 || is_empty || container.is_replaced_by(frame);

        let mut patch = context.allocate(frame.rows.len() * frame.columns.len() * 4)?;
        frame.decode(true, &mut patch, &mut (0..0))?;
        let rows = patch.as_chunks().0.chunks_exact(frame.columns.len());
        for (row, y) in rows.zip(frame.rows.clone()) {
            let under = &mut canvas[y * container.width..][frame.columns.clone()];
            if frame.blends && !self.stood_alone {
                blend_row(frame, row, under, disposed.filter(|last| last.rows.contains(&y)));
            } else {
                under.copy_from_slice(row);
            }
        }
        self.next += 1;

        let Some(rgb) = &mut self.rgb else { return Ok(&self.rgba) };
        for (rgb, &[color @ .., _]) in rgb.as_chunks_mut::<3>().0.iter_mut().zip(&*canvas) {
            *rgb = color;
        }
        Ok(rgb)
    }

    fn recover(&mut self) -> Option<usize> {
        let Container { frames, .. } = &*self.container;
        let mut later = self.next + 1..frames.len();
        self.next = later.find(|&next| self.container.is_replaced_by(&frames[next]))?;
        Some(self.next)
    }
}

/// Pixels over what the frame `disposed` has just cleared are copied, which saves them a rounding.
fn blend_row(frame: &Frame, row: &[[u8; 4]], under: &mut [[u8; 4]], disposed: Option<&Frame>) {
    let cleared = disposed.map_or(0..0, |last| last.columns.clone());
    for ((&over, under), x) in row.iter().zip(under).zip(frame.columns.clone()) {
        *under =
            if over[3] == u8::MAX || cleared.contains(&x) { over } else { blend(over, *under) };
    }
}

/// The "over" operator on straight alpha, in libwebp's fixed point.
fn blend(over: [u8; 4], under: [u8; 4]) -> [u8; 4] {
    let over_weight = u32::from(over[3]);
    if over_weight == 0 {
        return under;
    }
    let under_weight = (u32::from(under[3]) * (256 - over_weight)) >> 8;
    let alpha = over_weight + under_weight;
    let reciprocal = (1 << 24) / alpha;
    let mix = |channel: usize| {
        let sum = u32::from(over[channel]) * over_weight + u32::from(under[channel]) * under_weight;
        ((sum * reciprocal) >> 24) as u8
    };
    [mix(0), mix(1), mix(2), alpha as u8]
}
