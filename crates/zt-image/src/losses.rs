//! The parts of a picture in strips or tiles that damage has cost.

use std::ops::Range;

use zt_core::{Context, Error, ErrorKind, Result};

/// A warning is one line.
const MAX_NAMED_AREAS: usize = 12;

/// A rectangle of a picture.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Area {
    pub(crate) rows: Range<usize>,
    pub(crate) columns: Range<usize>,
}

/// What is lost of a window, and the first reason.
pub(crate) struct Losses {
    window: Area,
    areas: Vec<Area>,
    cause: Option<Error>,
}

impl Losses {
    pub(crate) fn within(window: Area) -> Self {
        Self { window, areas: Vec::new(), cause: None }
    }

    /// Notes that `error` has cost `area`, which lies in the window. Any other failure than damage
    /// is returned.
    pub(crate) fn add(&mut self, area: Area, error: Error) -> Result<()> {
        if error.kind() != ErrorKind::Damaged || error.is_panic() {
            return Err(error);
        }
        if !area.rows.is_empty() && !area.columns.is_empty() {
            self.areas.push(area);
            self.cause.get_or_insert(error);
        }
        Ok(())
    }

    /// Takes in those of a later part of the window.
    pub(crate) fn append(&mut self, later: Self) {
        self.areas.extend(later.areas);
        self.cause = self.cause.take().or(later.cause);
    }

    /// Fails if anything is lost.
    pub(crate) fn into_result(self) -> Result<()> {
        self.cause.map_or(Ok(()), Err)
    }

    /// Zeroes what is lost of `pixels`, which are the window's.
    pub(crate) fn erase(&self, pixels: &mut [u8]) {
        let Area { rows, columns } = &self.window;
        let pixel_len = pixels.len() / rows.len() / columns.len();
        for area in &self.areas {
            for row in area.rows.clone() {
                let first = (row - rows.start) * columns.len() + area.columns.start - columns.start;
                pixels[first * pixel_len..][..area.columns.len() * pixel_len].fill(0);
            }
        }
    }

    /// Fails if anything is lost, unless `context` salvages: then that part of `pixels` becomes
    /// zeros, and a warning names it. `page` is the picture's position in a stack.
    pub(crate) fn salvage(
        &self,
        pixels: &mut [u8],
        page: Option<usize>,
        context: &Context,
    ) -> Result<()> {
        let Some(error) = self.cause.clone() else { return Ok(()) };
        let areas = self.merged();
        let mut names: Vec<_> = areas.iter().take(MAX_NAMED_AREAS).map(|a| self.name(a)).collect();
        if areas.len() > MAX_NAMED_AREAS {
            names.push(format!("{} further areas", areas.len() - MAX_NAMED_AREAS));
        }
        let place = page.map_or(String::new(), |page| format!("in page {page}, "));
        context.salvage(error, format_args!("{place}{} are zeros", names.join(" and ")))?;
        self.erase(pixels);
        Ok(())
    }

    /// As [`salvage`](Self::salvage), for a decoder that reports its `intact` rows. Its caller
    /// knows which rows are wanted, and deals with a loss of all from some row on.
    pub(crate) fn report_rows(
        &self,
        pixels: &mut [u8],
        intact: &mut Range<usize>,
        context: &Context,
    ) -> Result<()> {
        let Some(error) = self.cause.clone() else { return Ok(()) };
        let areas = self.merged();
        let top = areas[0].rows.start;
        let rest = Area { rows: top..self.window.rows.end, ..self.window.clone() };
        if context.salvages() && areas != [rest] {
            return self.salvage(pixels, None, context);
        }
        *intact = 0..top - self.window.rows.start;
        Err(error)
    }

    /// The areas from the top down, joined with their neighbours: first across, then down.
    fn merged(&self) -> Vec<Area> {
        let mut areas = self.areas.clone();
        areas.sort_by_key(|area| (area.rows.start, area.rows.end, area.columns.start));
        areas.dedup_by(|next, kept| {
            next.rows == kept.rows && join(&mut kept.columns, &next.columns)
        });
        areas.sort_by_key(|area| (area.columns.start, area.columns.end, area.rows.start));
        areas.dedup_by(|next, kept| {
            next.columns == kept.columns && join(&mut kept.rows, &next.rows)
        });
        areas.sort_by_key(|area| (area.rows.start, area.columns.start));
        areas
    }

    fn name(&self, Area { rows, columns }: &Area) -> String {
        let rows = format!("rows {} to {}", rows.start, rows.end - 1);
        if *columns == self.window.columns {
            return rows;
        }
        format!("columns {} to {} of {rows}", columns.start, columns.end - 1)
    }
}

/// Extends `kept` by `next`, which starts no earlier, if they touch.
fn join(kept: &mut Range<usize>, next: &Range<usize>) -> bool {
    let touches = next.start <= kept.end;
    if touches {
        kept.end = kept.end.max(next.end);
    }
    touches
}
