//! The decoder of a `video` entry.

mod paint;
mod parking;
mod plan;
mod salvage;
mod team;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use zt_core::codec::{Decoder, Output, Verification};
use zt_core::{Context, Integrity, Result};

use self::paint::Canvases;
pub(crate) use self::paint::Painter;
use self::parking::{Owner, Suspended};
use self::salvage::Losses;
use self::team::Team;
use crate::cursor::Cursor;
use crate::decode::{self, Raster};
use crate::video::Video;

/// The most that a streamed read asks for at once so that each thread gets a group of pictures.
const MAX_SHARED_BYTES: usize = 256 << 20;

pub(crate) struct Frames {
    video: Arc<Video>,
    painter: Painter,
    builtin_only: bool,
    is_checksummed: Arc<AtomicBool>,
    threads: usize,
    owner: Owner,
    losses: Losses,
}

impl Frames {
    pub(crate) fn new(
        video: Arc<Video>,
        painter: Painter,
        builtin_only: bool,
        is_checksummed: Arc<AtomicBool>,
        threads: usize,
    ) -> Self {
        let (owner, losses) = (Owner::default(), Losses::default());
        Self { video, painter, builtin_only, is_checksummed, threads, owner, losses }
    }
}

impl Decoder for Frames {
    fn granule(&self) -> usize {
        let Some(index) = self.video.built_index().filter(|_| self.threads > 1) else { return 1 };
        let groups = index.stream.packets.iter().filter(|packet| packet.is_key).count().max(1);
        let group_len = index.frames.len().div_ceil(groups);
        let max_rows = MAX_SHARED_BYTES / self.painter.frame_len().max(1);
        // Memory that cannot hold more than one group would give no thread more to do.
        if max_rows > group_len { group_len.saturating_mul(self.threads).min(max_rows) } else { 1 }
    }

    fn decode(&self, output: &mut Output<'_>, context: &Context) -> Result<()> {
        let index = self.video.index(context)?;
        self.painter.check_size(context)?;
        let (coding, parser) = (&index.stream.coding, index.stream.parser()?);
        let resumed = output.resume().and_then(Suspended::into_cursor);
        let rows = output.rows();
        let bytes = output.bytes()?;
        let slots: Vec<_> =
            bytes.chunks_exact_mut(bytes.len() / rows.len()).map(Mutex::new).collect();
        let slot = |slot: usize| slots[slot].lock().unwrap_or_else(PoisonError::into_inner);
        let canvases = Canvases::default();
        let team = Team {
            index,
            open: &|| {
                Ok(Cursor::new(decode::open(coding, parser, self.builtin_only)?, parser.clone()))
            },
            paint: &|raster: &dyn Raster, places: &[usize]| {
                let mut first = slot(places[0]);
                self.painter.paint(raster, &mut first, &canvases, context)?;
                places[1..].iter().for_each(|&place| slot(place).copy_from_slice(&first));
                Ok(())
            },
            context,
        };
        let cursor = resumed.or_else(|| self.owner.unpark());
        let cursor = if context.salvages() {
            let blacken = |place| self.painter.paint_black(&mut slot(place), context);
            self.losses.decode_past(&team, rows, cursor, &blacken)?
        } else {
            let wanted = rows.iter().map(|row| index.frames[row].rank).zip(0..).collect();
            team.decode(wanted, cursor)?
        };
        if let Some(cursor) = cursor.filter(Cursor::is_under_way) {
            output.suspend(self.owner.suspend(cursor));
        }
        Ok(())
    }

    fn count(&self, context: &Context) -> Result<usize> {
        Ok(self.video.index(context)?.frames.len())
    }

    /// Nothing is kept, so every group of pictures can be handed out at once.
    fn verify(&self, verification: &Verification<'_>) -> Result<Integrity> {
        let context = verification.context();
        let index = self.video.index(context)?;
        self.painter.check_size(context)?;
        let len = (self.painter.frame_len() as u64).saturating_mul(index.frames.len() as u64);
        context.check_streamed_bytes(len)?;
        let (coding, parser) = (&index.stream.coding, index.stream.parser()?);
        let wanted: Vec<_> = index.frames.iter().map(|frame| frame.rank).zip(0..).collect();
        let cursor = |backend| Ok(Cursor::new(backend, parser.clone()));
        let team = Team {
            index,
            open: &|| cursor(decode::open(coding, parser, self.builtin_only)?),
            paint: &|raster: &dyn Raster, _: &[usize]| self.painter.check(raster, context),
            context,
        };
        team.decode(wanted.clone(), None)?;
        if let Some(checker) = decode::checker(coding, parser, self.builtin_only) {
            let (open, paint) = (&|| cursor(checker()), &|_: &dyn Raster, _: &[usize]| Ok(()));
            Team { open, paint, ..team }.decode(wanted, None)?;
        }
        let is_checksummed = self.is_checksummed.load(Ordering::Relaxed);
        Ok(if is_checksummed { Integrity::Checksummed } else { Integrity::Decoded })
    }
}
