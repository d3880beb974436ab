//! Draws frames over one another (PNG, 4.9.4 and 11.3.6.2).

use std::ops::Range;
use std::sync::Arc;

use png::{BlendOp, DisposeOp, FrameControl};
use zt_core::codec::Buffer;
use zt_core::{Context, Entry, Result, Source};
use zt_picture::{Color, Conversion, Missing, Model, Picture, Player, Request, Transform};

use super::control::{self, Frame};
use crate::png::decoder::{read_image, stream_image};
use crate::png::header::Header;

/// A file's frames, and the canvas that they are drawn on.
pub(super) struct Film {
    source: Source,
    header: Header,
    frames: Vec<Frame>,
    pub(super) missing: Option<Missing>,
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
        let (frames, missing) = control::read_all(source, &header, context)?;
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
        Ok(Self { source, header, frames, missing, picture, translucent_indices })
    }

    /// The entry of the frames, or of the still that they are.
    pub(super) fn entry(self: Arc<Self>, transform: Transform, context: &Context) -> Result<Entry> {
        if let Some(still) = self.as_still() {
            return still.still_by_rows(transform, move |stored, intact, context| {
                self.read(0, stored, intact, context)
            });
        }
        let (picture, delays, missing) =
            (self.picture.clone(), self.delays(), self.missing.clone());
        let start = move |context: &Context| self.play(context);
        match missing {
            None => picture.animation(transform, delays, start),
            Some(_) => picture.cut_animation(transform, delays, missing, context, start),
        }
    }

    pub(super) fn delays(&self) -> Vec<f64> {
        self.frames.iter().map(|frame| control::delay(&frame.control)).collect()
    }

    pub(super) fn play(self: &Arc<Self>, context: &Context) -> Result<Canvas> {
        let pixels = context.allocate(self.picture.byte_len()?)?;
        Ok(Canvas { film: self.clone(), pixels, covered: None, next: 0 })
    }

    /// The stored picture, if the file is no more than that: one frame that fills the canvas.
    fn as_still(&self) -> Option<Picture> {
        let is_still = self.missing.is_none()
            && self.translucent_indices.is_none()
            && matches!(&self.frames[..], [only] if control::covers(&only.control, &self.header));
        is_still.then(|| self.header.picture())
    }

    /// A frame's own pixels, as they are stored.
    fn read(
        &self,
        index: usize,
        stored: &mut [u8],
        intact: &mut Range<usize>,
        context: &Context,
    ) -> Result<()> {
        let Frame { control, place } = self.frames[index];
        if index == 0 {
            Header::check_chunks(&self.source, place.offset, context)?;
        }
        read_image(
            &self.source,
            place,
            (&self.header, control.width as usize),
            stored,
            intact,
            context,
        )
    }

    /// A frame's own pixels, in the model of the canvas.
    fn decode(&self, index: usize, pixels: &mut [u8], context: &Context) -> Result<()> {
        let read = |stored: &mut [u8]| self.read(index, stored, &mut (0..0), context);
        let Some(indices) = &self.translucent_indices else { return read(pixels) };
        let FrameControl { height, width, .. } = self.frames[index].control;
        let indices = Picture { height: height as usize, width: width as usize, ..indices.clone() };
        Conversion::new(&indices, Transform::new())?.fill(pixels, context, read)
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
    pixels: Buffer,
    /// What the last frame is to be replaced with before the next is drawn.
    covered: Option<Buffer>,
    next: usize,
}

impl Player for Canvas {
    fn advance(&mut self, context: &Context) -> Result<&[u8]> {
        let film = self.film.clone();
        if let Some(covered) = self.covered.take() {
            for (y, row) in
                film.rows(&film.frames[self.next - 1].control, &mut self.pixels).enumerate()
            {
                row.copy_from_slice(&covered[y * row.len()..][..row.len()]);
            }
        }
        let frame = &film.frames[self.next].control;
        let len = frame.height as usize * frame.width as usize * film.picture.pixel_len();
        let mut drawn = context.allocate(len)?;
        film.decode(self.next, &mut drawn, context)?;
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
        Ok(&self.pixels)
    }

    fn check(&mut self, context: &Context) -> Result<()> {
        let Film { source, header, frames, .. } = &*self.film;
        let Frame { control, place } = frames[self.next];
        if self.next == 0 {
            Header::check_chunks(source, place.offset, context)?;
        }
        self.next += 1;
        let size = (header, control.height as usize, control.width as usize);
        stream_image(source, place, size, &mut |_| Ok(()), context)
    }

    fn recover(&mut self) -> Option<usize> {
        let Film { frames, header, .. } = &*self.film;
        let stands_alone = |Frame { control, .. }: &Frame| {
            control::covers(control, header)
                && control.blend_op == BlendOp::Source
                && control.dispose_op != DisposeOp::Previous
        };
        self.next = (self.next + 1..frames.len()).find(|&next| stands_alone(&frames[next]))?;
        self.covered = None;
        Some(self.next)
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
