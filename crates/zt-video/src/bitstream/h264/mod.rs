//! The headers of H.264. Sections are those of the ITU-T recommendation.

pub(crate) mod parameters;
pub(crate) mod slice;
pub(crate) mod unit;

use zt_core::codec::Fields;
use zt_core::{Error, Result};

use self::parameters::{Counting, Parameters};
use self::slice::{Slice, Structure};
use self::unit::{IDR_SLICE, SEI, SLICE, kind};
use super::bits::Bits;
use super::header::{Access, Extent, Header, no_picture};
use super::nal::{check_slice, unescape, unwrap_count};

/// Types of supplemental information (section D.1.1).
const USER_DATA: u8 = 5;
const RECOVERY_POINT: usize = 6;

#[derive(Clone, Debug, Default)]
pub(super) struct H264 {
    pub(super) parameters: Parameters,
    /// A field whose partner is still to come.
    first_field: Option<Slice>,
    /// The number of the last reference picture, and the order count of its top field.
    reference: Option<(u32, i64)>,
    /// The number of the last picture, had numbers never wrapped.
    frames: i64,
    /// How often order counts have started again.
    period: u64,
}

impl H264 {
    /// Keeps a unit that later packets depend on, and tells whether it is one. The encoder's name
    /// counts, as libavcodec makes up for the faults of old versions of x264.
    pub(super) fn store(&mut self, unit: &[u8]) -> Result<bool> {
        Ok(self.parameters.store(unit)? || kind(unit) == SEI && unit.get(1) == Some(&USER_DATA))
    }

    pub(super) fn parse(&mut self, units: &[&[u8]], extent: Extent) -> Result<Header> {
        let mut header: Option<Header> = None;
        let (mut recovers, mut has_parameters, mut last) = (false, false, None::<Slice>);
        for unit in units {
            match kind(unit) {
                SLICE | IDR_SLICE => {}
                2..=4 => {
                    return Err(Error::unsupported("H.264 with data partitions; re-encode it"));
                }
                SEI => recovers |= recovers_at_once(&unescape(&unit[1..])).unwrap_or(false),
                _ => has_parameters |= self.parameters.store(unit)?,
            }
            if !matches!(kind(unit), SLICE | IDR_SLICE) {
                continue;
            }
            check_slice(unit)?;
            let slice = Slice::parse(unit, &self.parameters)?;
            if slice.is_redundant {
                continue;
            }
            if slice.first_macroblock > 0 {
                check_continues(last.as_ref(), &slice)?;
            } else {
                let picture = self.begin_picture(&slice, recovers);
                match &mut header {
                    None => header = Some(picture),
                    Some(first) if !picture.shows => {
                        first.is_disposable = !slice.is_reference && first.shows;
                    }
                    Some(_) => return Err(Error::damaged("a packet holds two frames")),
                }
            }
            last = Some(slice);
            if extent == Extent::Head {
                break;
            }
        }
        match header {
            Some(header) => {
                Ok(Header { is_disposable: header.is_disposable && !has_parameters, ..header })
            }
            None if !units.is_empty() && units.iter().all(|unit| matches!(kind(unit), 6..=12)) => {
                Ok(Header::HIDDEN)
            }
            None => Err(no_picture()),
        }
    }

    /// Follows the decoder's bookkeeping from one picture to the next, as far as order needs it.
    fn begin_picture(&mut self, slice: &Slice, recovers: bool) -> Header {
        let is_second_field = self.first_field.take().is_some_and(|first| slice.completes(&first));
        if slice.structure != Structure::Frame && !is_second_field {
            self.first_field = Some(slice.clone());
        }
        if slice.is_idr {
            (self.reference, self.frames) = (None, 0);
        }
        // Each reference picture adds one to the number of the frames after it (section 7.4.3).
        let step =
            |(last, _)| slice.frame_number.wrapping_sub(last) % (1 << slice.sps.frame_number_bits);
        let follows_gap = self.reference.map_or(0, step) > 1 && !slice.sps.allows_gaps;
        let (top, mut count) = self.count(slice);
        if slice.is_reference {
            self.reference = Some((slice.frame_number, top));
        }
        // After operation 5 the picture counts as number 0 with order count 0 (section 8.2.1).
        if slice.resets {
            (self.reference, self.frames, count) = (Some((0, top - count)), 0, 0);
        }
        self.period += u64::from(slice.is_idr || slice.resets);
        // Only an IDR picture or a recovery point promises that later ones need nothing earlier.
        let access = match slice.lists {
            _ if is_second_field => Access::No,
            _ if slice.is_idr => Access::Closed,
            0 if recovers => Access::Open,
            0 => Access::FirstOnly,
            _ => Access::No,
        };
        Header {
            shows: !is_second_field,
            access,
            is_disposable: !slice.is_reference && slice.structure == Structure::Frame,
            shared_len: None,
            follows_gap,
            order: (self.period, count),
        }
    }

    /// The order counts of a picture's first field and of the whole (section 8.2.1).
    fn count(&mut self, slice: &Slice) -> (i64, i64) {
        let number = i64::from(slice.frame_number);
        // `frame_num` wraps; this adds what section 8.2.1.2 calls FrameNumOffset.
        self.frames += (number - self.frames).rem_euclid(1 << slice.sps.frame_number_bits);
        let [delta, mut to_bottom] = slice.count_deltas;
        let top = match &slice.sps.counting {
            // Type 0: the high bits are those nearest to the last reference picture's.
            Counting::LowBits(bits) => {
                let earlier = self.reference.map_or(slice.count_low_bits.into(), |(_, top)| top);
                unwrap_count(slice.count_low_bits, *bits, earlier)
            }
            // Type 1: reference frames step through a cycle of offsets, and slices correct that.
            Counting::Cycle { non_reference, to_bottom: offset, steps, .. } => {
                let frames = (self.frames - i64::from(!slice.is_reference)).max(0) as usize;
                let cycles = frames.checked_div(steps.len()).unwrap_or(0) as i64;
                let rest = frames.checked_rem(steps.len()).unwrap_or(0);
                to_bottom += offset;
                // Counts of a valid stream fit 32 bits.
                let expected = i64::from(cycles.wrapping_mul(steps.iter().sum()) as i32)
                    + steps[..rest].iter().sum::<i64>();
                let own = if slice.is_reference { 0 } else { *non_reference };
                expected
                    + own
                    + delta
                    + if slice.structure == Structure::BottomField { *offset } else { 0 }
            }
            // Type 2: nothing is reordered.
            Counting::DecodingOrder => 2 * self.frames - i64::from(!slice.is_reference),
        };
        // A frame is shown at the earlier of its two fields.
        (top, if slice.structure == Structure::Frame { top + to_bottom.min(0) } else { top })
    }
}

fn check_continues(last: Option<&Slice>, slice: &Slice) -> Result<()> {
    let continues = |last: &Slice| {
        last.first_macroblock < slice.first_macroblock
            && (last.frame_number, last.structure) == (slice.frame_number, slice.structure)
    };
    if last.is_some_and(continues) {
        return Ok(());
    }
    Err(Error::damaged("a slice is missing or out of order"))
}

/// Whether supplemental information promises exact pictures from this one on (section D.2.8).
fn recovers_at_once(payload: &[u8]) -> Result<bool> {
    let number = |fields: &mut Fields<'_>| {
        let full = fields.0.iter().take_while(|&&byte| byte == 0xff).count();
        Ok::<_, Error>(255 * full + usize::from(fields.skip(full)?.u8()?))
    };
    let mut fields = Fields(payload);
    loop {
        let (kind, len) = (number(&mut fields)?, number(&mut fields)?);
        let mut bits = Bits::new(fields.take(len)?);
        if kind == RECOVERY_POINT {
            return Ok(bits.golomb()? == 0 && bits.flag()?);
        }
    }
}
