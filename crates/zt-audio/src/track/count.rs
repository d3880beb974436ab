//! Indexes the packets that a container lists.

use zt_core::{Context, Error, ErrorKind, Result, Source};

use crate::ahead::ReadAhead;
use crate::coder::{Coder, Counting, PacketDecoder};
use crate::index::Index;

/// The index of the packets of `lens` bytes in `data`, and the damage at which it ends early.
///
/// Salvage takes a packet that does not tell its length to be as long as the one before.
/// Otherwise no later position is known.
pub(super) fn count(
    coder: &dyn Coder,
    counting: Counting,
    data: &Source,
    lens: impl ExactSizeIterator<Item = u64>,
    is_cut: bool,
    context: &Context,
) -> Result<(Index, Option<Error>)> {
    let mut counter = Counter { coder, counting, carried: 0, decoder: None, block: Vec::new() };
    let (mut ahead, mut index) = (ReadAhead::new(data), Index::new());
    let (last, mut offset, mut samples) = (lens.len().saturating_sub(1), 0, 0);
    for (packet, len) in lens.enumerate() {
        if counting != Counting::Regular || packet == 0 || packet == last {
            match counter.packet_len(ahead.up_to(offset, len)?) {
                Ok(counted) => samples = counted,
                Err(error) if error.kind() != ErrorKind::Damaged => return Err(error),
                Err(error) if context.salvages() => {
                    context.salvage(error, "its length is taken from the packet before")?;
                }
                Err(error) => return Ok((index, Some(error))),
            }
        }
        index.push(len, samples, context)?;
        offset += len;
    }
    // What a decoder holds at a cut lacks its overlap with the next packet.
    if counting == Counting::Decoding && !is_cut {
        index.push(0, counter.packet_len(&[])?, context)?;
    }
    Ok((index, None))
}

struct Counter<'a> {
    coder: &'a dyn Coder,
    counting: Counting,
    carried: u64,
    decoder: Option<Box<dyn PacketDecoder>>,
    block: Vec<f32>,
}

impl Counter<'_> {
    fn packet_len(&mut self, packet: &[u8]) -> Result<u64> {
        if self.counting != Counting::Decoding {
            return self.coder.packet_len(packet, &mut self.carried);
        }
        // As in a read, a decoder that has failed is not used again.
        let mut decoder = self.decoder.take().map_or_else(|| self.coder.decoder(), Ok)?;
        decoder.decode(packet, &mut self.block)?;
        self.decoder = Some(decoder);
        Ok((self.block.len() / self.coder.spec().channels) as u64)
    }
}
