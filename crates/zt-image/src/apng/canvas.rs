//! Draws frames over one another (PNG, 4.9.4 and 11.3.6.2).

use std::sync::Arc;

use png::{BlendOp, DisposeOp, FrameControl};
use zt_core::codec::Buffer;
use zt_core::{Context, Result, Source};
use zt_picture::Request;

use super::control;
use crate::png::decoder::Decoder;
use crate::png::header::Header;
use zt_picture::Player;
use zt_picture::{Color, Conversion, Transform};
use zt_picture::{Model, Picture};

/// A file's frames, and the canvas that they are drawn on.
pub(super) struct Film {
    source: Source,
    header: Header,
    frames: Vec<FrameControl>,
    hides_default: bool,
    pub(super) picture: Picture,
    /// The stored pixels, if they are indices that must become RGBA before they can be blended.
    translucent_indices: Option<Picture>,
}

impl Film {
    pub(super) fn new(
        source: &Source,
        header: Header,
        transform: Transform,
        context: &Context,
    ) -> Result<Self> {
        let (frames, hides_default) = control::read_all(source, &header, context)?;
        let mut picture = header.picture();
        let mut translucent_indices = None;
        if let Model::Palette(colors) = &picture.model
            && colors.iter().any(|rgba| rgba[3] != u8::MAX)
            && Request::of(transform).color != Some(Color::Index)
        {
            translucent_indices = Some(picture.clone());
            picture.model = Model::Rgba;
        }
        let source = source.clone();
        Ok(Self { source, header, frames, hides_default, picture, translucent_indices })
    }

    pub(super) fn delays(&self) -> Vec<f64> {
        self.frames.iter().map(control::delay).collect()
    }

    pub(super) fn play(self: &Arc<Self>, context: &Context) -> Result<Canvas> {
        let mut decoder = Decoder::new(&self.source);
        if self.hides_default {
            decoder.skip_image(context)?;
        }
        let pixels = context.allocate(self.picture.byte_len()?)?;
        Ok(Canvas { film: self.clone(), decoder, pixels, covered: None, next: 0 })
    }

    /// The rows of the canvas that `frame` covers.
    fn rows<'a>(
        &self,
        frame: &FrameControl,
        canvas: &'a mut [u8],
    ) -> impl Iterator<Item = &'a mut [u8]> {
        let pixel_len = self.picture.pixel_len();
        let (start, len) = (frame.x_offset as usize * pixel_len, frame.width as usize * pixel_len);
        let rows = canvas.chunks_exact_mut(self.picture.width * pixel_len);
        rows.skip(frame.y_offset as usize)
            .take(frame.height as usize)
            .map(move |row| &mut row[start..][..len])
    }

    /// Draws a row of a frame over a row of the canvas.
    fn blend(&self, source: &[u8], target: &mut [u8]) {
        let Picture { model, color_key, .. } = &self.picture;
        let (pixel_len, sample_len) = (self.picture.pixel_len(), self.picture.dtype.size());
        let pixels = source.chunks_exact(pixel_len).zip(target.chunks_exact_mut(pixel_len));
        match (model, color_key) {
            _ if model.has_alpha() && sample_len == 1 => pixels.for_each(|(s, t)| over::<1>(s, t)),
            _ if model.has_alpha() => pixels.for_each(|(s, t)| over::<2>(s, t)),
            (Model::Palette(colors), _) => {
                let shows = |index: u8| colors.get(usize::from(index)).is_none_or(|c| c[3] != 0);
                pixels.filter(|(s, _)| shows(s[0])).for_each(|(s, t)| t[0] = s[0]);
            }
            (_, Some(key)) => {
                let shows = |pixel: &[u8]| {
                    pixel.chunks(sample_len).zip(key).any(|(s, k)| sample(s) != u64::from(*k))
                };
                pixels.filter(|(s, _)| shows(s)).for_each(|(s, t)| t.copy_from_slice(s));
            }
            _ => target.copy_from_slice(source),
        }
    }
}

pub(super) struct Canvas {
    film: Arc<Film>,
    decoder: Decoder,
    pixels: Buffer,
    /// What the last frame is to be replaced with before the next is drawn.
    covered: Option<Buffer>,
    next: usize,
}

impl Canvas {
    /// The frame's own pixels, in the model of the canvas.
    fn decode(&mut self, frame: &FrameControl, context: &Context) -> Result<Buffer> {
        let (height, width) = (frame.height as usize, frame.width as usize);
        let mut pixels = context.allocate(height * width * self.film.picture.pixel_len())?;
        let mut read =
            |stored: &mut [u8]| self.decoder.read_image(&self.film.header, width, stored, context);
        match &self.film.translucent_indices {
            None => read(&mut pixels)?,
            Some(indices) => {
                let indices = Picture { height, width, ..indices.clone() };
                Conversion::new(&indices, Transform::new())?.fill(&mut pixels, context, read)?;
            }
        }
        Ok(pixels)
    }
}

impl Player for Canvas {
    fn advance(&mut self, context: &Context) -> Result<&[u8]> {
        let film = self.film.clone();
        if let Some(covered) = self.covered.take() {
            for (y, row) in film.rows(&film.frames[self.next - 1], &mut self.pixels).enumerate() {
                row.copy_from_slice(&covered[y * row.len()..][..row.len()]);
            }
        }
        let frame = &film.frames[self.next];
        let drawn = self.decode(frame, context)?;
        if frame.dispose_op != DisposeOp::None {
            self.covered = Some(context.allocate(drawn.len())?);
        }
        for (y, row) in film.rows(frame, &mut self.pixels).enumerate() {
            let place = y * row.len()..(y + 1) * row.len();
            if let (DisposeOp::Previous, Some(covered)) = (frame.dispose_op, &mut self.covered) {
                covered[place.clone()].copy_from_slice(row);
            }
            // On the empty canvas, both operations are to give the frame itself.
            if frame.blend_op == BlendOp::Source || self.next == 0 {
                row.copy_from_slice(&drawn[place]);
            } else {
                film.blend(&drawn[place], row);
            }
        }
        self.next += 1;
        if self.next == film.frames.len() {
            self.decoder.finish()?;
        }
        Ok(&self.pixels)
    }
}

fn sample(bytes: &[u8]) -> u64 {
    match *bytes {
        [first, second] => u16::from_ne_bytes([first, second]).into(),
        _ => bytes[0].into(),
    }
}

/// Composites a pixel with samples of `N` bytes, the last of them alpha (13.16).
fn over<const N: usize>(source: &[u8], target: &mut [u8]) {
    let opaque = (1 << (8 * N)) - 1;
    let alpha_start = source.len() - N;
    let alpha = sample(&source[alpha_start..]);
    if alpha == opaque {
        return target.copy_from_slice(source);
    }
    if alpha == 0 {
        return;
    }
    let (front, back) = (alpha * opaque, sample(&target[alpha_start..]) * (opaque - alpha));
    let store = |bytes: &mut [u8], sum: u64, divisor: u64| match (sum + divisor / 2) / divisor {
        value if N == 1 => bytes[0] = value as u8,
        value => bytes.copy_from_slice(&(value as u16).to_ne_bytes()),
    };
    for (source, target) in source[..alpha_start].chunks(N).zip(target.chunks_mut(N)) {
        store(target, sample(source) * front + sample(target) * back, front + back);
    }
    store(&mut target[alpha_start..], front + back, opaque);
}
