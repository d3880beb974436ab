//! The scans of a frame in memory, and what lies between and after them (B.2.1).

use std::io::Cursor;

use zt_core::{Context, Error, Result};

use super::header::{Coding, Frame, Header, Next, Scan};

/// An end marker and one byte of a scan: the least that zeros must replace to cost a value.
const MIN_ZERO_FILL: usize = 3;

/// How the data of a scan ended.
#[derive(Clone, Copy)]
pub(super) struct ScanEnd {
    /// Its bytes, up to the next marker.
    pub(super) len: usize,
    /// Whether its last block was followed by nothing but filling.
    pub(super) is_exact: bool,
}

/// What the decoder of a scan wants next.
pub(super) enum Step {
    /// The frame lacks values that later scans hold.
    Continue(ScanEnd),
    /// The frame is complete, so only the end marker is due.
    Finish(ScanEnd),
    /// Nothing that follows is wanted.
    Stop,
}

/// A stream whose headers have been read up to its first scan.
#[derive(Debug)]
pub(super) struct Scans<'a> {
    pub(super) data: &'a [u8],
    pub(super) frame: Frame,
    pub(super) header: Header,
    /// Whether untidiness is remarked on. A container pads its streams as it likes.
    pub(super) is_file: bool,
    first_scan: Scan,
    first_scan_offset: usize,
}

impl<'a> Scans<'a> {
    /// `header` holds the tables that an abbreviated stream leaves out (B.4).
    pub(super) fn new(mut header: Header, data: &'a [u8]) -> Result<Self> {
        let mut input = Cursor::new(data);
        let (frame, first_scan) = header.read_to_first_scan(&mut input)?;
        let first_scan_offset = input.position() as usize;
        Ok(Self { data, frame, header, is_file: false, first_scan, first_scan_offset })
    }

    /// Whether the first scan holds all there is, so that rows are done as they are decoded.
    pub(super) fn is_single(&self) -> bool {
        self.frame.coding == Coding::Sequential
            && self.first_scan.components.len() == self.frame.components.len()
    }

    /// Calls `decode` with each scan and the bytes from its data on.
    pub(super) fn for_each(
        &self,
        context: &Context,
        mut decode: impl FnMut(&Header, &Scan, &'a [u8]) -> Result<Step>,
    ) -> Result<()> {
        let (mut header, mut scan) = (self.header.clone(), self.first_scan.clone());
        let data = without_zero_fill(self.data);
        let mut input = Cursor::new(data);
        input.set_position(self.first_scan_offset as u64);
        let remark = |remark: &dyn std::fmt::Display| {
            if self.is_file {
                context.remark(remark);
            }
        };
        let mut has_stray_bytes = false;
        loop {
            let start = data.len().min(input.position() as usize);
            let (end, is_complete) = match decode(&header, &scan, &data[start..])? {
                Step::Continue(end) => (end, false),
                Step::Finish(end) => (end, true),
                Step::Stop => return Ok(()),
            };
            has_stray_bytes |= !end.is_exact && self.frame.coding != Coding::Arithmetic;
            input.set_position((start + end.len) as u64);
            match header.read_next(&mut input) {
                Ok(Next::Scan(next)) => {
                    scan = next;
                    continue;
                }
                Ok(Next::EndMarker) if is_complete => {
                    let trailing = self.data.len() as u64 - input.position();
                    if trailing > 0 {
                        remark(&format_args!(
                            "{trailing} bytes follow the end marker, and are not read"
                        ));
                    }
                }
                // Only a scan that ends with its last block shows by itself that it is whole.
                _ if is_complete && end.is_exact => remark(&"the end marker is missing"),
                Ok(_) if is_complete => {
                    return Err(Error::damaged("cut short: the end marker is missing"));
                }
                Ok(_) => return Err(Error::damaged("cut short: some of its scans are missing")),
                Err(error) => return Err(error),
            }
            if has_stray_bytes || header.has_stray_bytes {
                remark(&"there are stray bytes between its segments");
            }
            return Ok(());
        }
    }
}

/// A download that stopped may leave zeros for the rest, and zeros are valid codes. So a stream
/// that ends in them, and thus not in its end marker, is taken to stop before them.
fn without_zero_fill(data: &[u8]) -> &[u8] {
    let len = data.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    match data[..len] {
        _ if data.len() - len < MIN_ZERO_FILL => data,
        // B.1.1.5: the zero after FF is stuffing, without which that byte would not count.
        [.., 0xFF] => &data[..=len],
        _ => &data[..len],
    }
}
