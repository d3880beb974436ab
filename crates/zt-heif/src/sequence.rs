//! An animation: a track of pictures, and perhaps one of alpha (ISO/IEC 23008-12, section 7).

use std::sync::Arc;

use zt_avcodec::{Frame, VideoDecoder};
use zt_bmff::{Fragments, FullBox, Mp4Box, Mp4Track, Sample, handler, track_id};
use zt_core::codec::{Buffer, Fields};
use zt_core::{Context, Entry, Error, Result, Source};
use zt_picture::{Player, Region, Transform};

use crate::coding::{Coding, intact};
use crate::color::Role;
use crate::geometry::Geometry;
use crate::layer::{Layer, Layers};
use crate::planes::Planes;
use crate::properties::Properties;

/// The fields of a visual sample entry (ISO/IEC 14496-12, section 12.1.3) up to its size, and all.
const SIZE_OFFSET: usize = 24;
const ENTRY_LEN: u64 = 78;

struct Track {
    layer: Layer,
    /// In decoding order.
    samples: Arc<[Sample]>,
    timescale: u32,
    is_alpha: bool,
}

pub(crate) struct Sequence {
    source: Source,
    layers: Layers,
    /// The samples of the colour, then those of any alpha.
    samples: Vec<Arc<[Sample]>>,
    delays: Vec<f64>,
}

impl Track {
    fn read(file: &Mp4Box, moov: &Mp4Box, trak: &Mp4Box, context: &Context) -> Result<Self> {
        let track = Mp4Track::new(file, moov, trak.clone())?;
        let mut samples = Vec::new();
        let used = track.samples(Fragments::InFile, context, |sample| {
            samples.push(sample);
            context.limits().check_entries(samples.len() as u64)
        })?;
        let entry = track.sample_entry(&used, context)?;
        let head = entry.head()?;
        let mut fields = Fields(&head);
        let (width, height) = (fields.skip(SIZE_OFFSET)?.u16()?, fields.u16()?);
        let mut properties = Properties::default();
        for child in entry.after(ENTRY_LEN)?.children_until_junk() {
            properties.push(child.kind, child.bytes(context)?, false);
        }
        let coding = Coding::read(&entry.kind, &properties)?;
        let mut layer = Layer::new(coding, (height.into(), width.into()), properties.signal()?)?;
        // libavif puts a turn among the sample entry's boxes, and others in the track's matrix.
        layer.geometry.apply(&properties, context)?;
        if properties.find(b"irot").or(properties.find(b"imir")).is_none() {
            apply_matrix(&trak.require(b"tkhd")?, &mut layer.geometry)?;
        }
        // Early AVIF writers did not say what an auxiliary track holds.
        let is_alpha = properties.is_alpha() || properties.find(b"auxi").is_none();
        Ok(Self { layer, samples: samples.into(), timescale: track.clock.timescale, is_alpha })
    }
}

/// ISO/IEC 14496-12, section 6.2.2: a point (x, y) goes to (ax + cy, bx + dy).
fn apply_matrix(tkhd: &Mp4Box, geometry: &mut Geometry) -> Result<()> {
    let head = tkhd.head()?;
    let mut fields = Fields(&head);
    let time_len = fields.time_len()?;
    let (a, b) = (fields.skip(3 * time_len + 24)?.i32()?, fields.i32()?);
    let (c, d) = (fields.skip(4)?.i32()?, fields.i32()?);
    let (is_transposed, across, down) = if a == 0 && d == 0 { (true, c, b) } else { (false, a, d) };
    if is_transposed && b != 0 {
        geometry.turn_anticlockwise(1);
        geometry.mirror(false);
    }
    for (factor, left_to_right) in [(across, true), (down, false)] {
        if factor < 0 {
            geometry.mirror(left_to_right);
        }
    }
    Ok(())
}

/// Whether a track has a reference of this type to the track `id`, or to any if there is none.
fn refers(trak: &Mp4Box, kind: &[u8; 4], id: Option<u32>) -> Result<bool> {
    let Some(reference) = trak.find_path(&[b"tref", kind])? else { return Ok(false) };
    let ids = reference.head()?;
    Ok(id.is_none_or(|id| ids.as_chunks().0.contains(&id.to_be_bytes())))
}

impl Sequence {
    pub(crate) fn read(file: &Mp4Box, moov: &Mp4Box, context: &Context) -> Result<Self> {
        let traks = moov.all(b"trak").collect::<Result<Vec<_>>>()?;
        let mut main = None;
        for trak in &traks {
            let is_picture = matches!(&handler(trak)?, b"pict" | b"vide");
            if is_picture && !refers(trak, b"auxl", None)? && !refers(trak, b"thmb", None)? {
                main = Some(trak);
                break;
            }
        }
        let main = main.ok_or_else(|| Error::damaged("no track holds pictures"))?;
        let (color, id) = (Track::read(file, moov, main, context)?, track_id(main)?);
        let mut alpha = None;
        for trak in &traks {
            if alpha.is_none() && refers(trak, b"auxl", Some(id))? {
                alpha =
                    Some(Track::read(file, moov, trak, context)?).filter(|track| track.is_alpha);
            }
        }
        let mut samples = vec![color.samples.clone()];
        samples.extend(alpha.as_ref().map(|alpha| alpha.samples.clone()));

        let is_there =
            |sample: &&Sample| sample.offset.saturating_add(sample.len.into()) <= file.end;
        let held = samples.iter().map(|samples| samples.iter().take_while(is_there).count());
        let held = held.min().unwrap_or(0);
        let mut shown = color.samples.to_vec();
        // Without salvage the lost frames stay listed, and fail when they are read.
        let first_lost = shown[held..].iter().map(|sample| sample.time).min();
        if let Some(first_lost) = first_lost.filter(|_| context.salvages()) {
            // A frame that is shown after a lost one would come out in its place.
            shown.retain(|sample| sample.time < first_lost);
            let error = Error::damaged("the file is cut short");
            if shown.is_empty() {
                return Err(error);
            }
            context.salvage(error, format_args!("it ends after {} frames", shown.len()))?;
            samples.iter_mut().for_each(|samples| *samples = samples[..held].into());
        }
        shown.sort_by_key(|sample| sample.time);
        let seconds = |sample: &Sample| sample.duration as f64 / f64::from(color.timescale.max(1));
        let delays = shown.iter().map(seconds).collect();

        let is_premultiplied = alpha.is_some() && refers(main, b"prem", None)?;
        let layers =
            Layers { color: color.layer, alpha: alpha.map(|alpha| alpha.layer), is_premultiplied };
        Ok(Self { source: file.body.clone(), layers, samples, delays })
    }

    pub(crate) fn entry(mut self, transform: Transform) -> Result<Entry> {
        let (delays, divides) = (std::mem::take(&mut self.delays), self.layers.divides(transform));
        let sequence = Arc::new(self);
        let shared = sequence.clone();
        let start = move |context: &Context| Projector::new(shared.clone(), divides, context);
        let entry = sequence.layers.picture().animation(transform, delays, start)?;
        Ok(sequence.layers.complete(entry, transform))
    }
}

/// Feeds one track to its decoder.
struct Reel {
    decoder: VideoDecoder,
    samples: Arc<[Sample]>,
    /// One more than there are samples once the decoder has been told of the end.
    sent: usize,
}

impl Reel {
    fn next(&mut self, source: &Source) -> Result<Frame> {
        loop {
            if let Some(frame) = self.decoder.receive()? {
                return intact(frame);
            }
            match self.samples.get(self.sent) {
                Some(sample) if sample.len > 0 => {
                    let bytes = source.bytes(sample.offset, sample.len.into())?;
                    self.decoder.send(&bytes, sample.time, sample.is_key)?;
                }
                None if self.sent == self.samples.len() => self.decoder.drain()?,
                _ => return Err(Error::damaged("a frame is missing")),
            }
            self.sent += 1;
        }
    }
}

struct Projector {
    sequence: Arc<Sequence>,
    reels: Vec<Reel>,
    divides: bool,
    canvas: Buffer,
    shown: usize,
    /// Later frames depend on a damaged one, so the last good one stays.
    is_stuck: bool,
}

impl Projector {
    fn new(sequence: Arc<Sequence>, divides: bool, context: &Context) -> Result<Self> {
        let layers = &sequence.layers;
        let canvas = context.allocate(layers.picture().byte_len()?)?;
        // A player outlives the call, which no thread may.
        let reel = |(layer, samples): (&Layer, &Arc<[Sample]>)| {
            Ok(Reel {
                decoder: layer.coding.start(layer.size, 1, context)?,
                samples: samples.clone(),
                sent: 0,
            })
        };
        let reels =
            [&layers.color].into_iter().chain(&layers.alpha).zip(&sequence.samples).map(reel);
        Ok(Self {
            reels: reels.collect::<Result<_>>()?,
            sequence,
            divides,
            canvas,
            shown: 0,
            is_stuck: false,
        })
    }

    fn draw(&mut self, context: &Context) -> Result<()> {
        let Sequence { source, layers, .. } = &*self.sequence;
        let frames =
            self.reels.iter_mut().map(|reel| reel.next(source)).collect::<Result<Vec<_>>>()?;
        let mut planes = Vec::new();
        for (frame, layer) in frames.iter().zip([&layers.color].into_iter().chain(&layers.alpha)) {
            planes.push((layer, Planes::of(frame, &layer.coding, layer.size)?));
        }
        let whole = Region { top: 0, left: 0, ..layers.color.geometry.region() };
        layers.compose(
            whole,
            self.divides,
            &mut self.canvas,
            context,
            &mut |role, region, target| {
                let (layer, planes) = &planes[usize::from(role == Role::Alpha)];
                layer.paint(planes, role, region, target, context)
            },
        )
    }
}

impl Player for Projector {
    fn advance(&mut self, context: &Context) -> Result<&[u8]> {
        if !self.is_stuck
            && let Err(error) = self.draw(context)
        {
            if self.shown == 0 {
                return Err(error);
            }
            context.salvage(
                error,
                format_args!("frames from {} on repeat the one before", self.shown),
            )?;
            self.is_stuck = true;
        }
        self.shown += 1;
        Ok(&self.canvas)
    }
}
