//! Streams that follow one another in a file (RFC 3533, section 4), read as one.

use std::sync::Arc;

use zt_core::{Context, Error, ErrorKind, Result, Source};

use super::headers::Headers;
use super::link;
use super::packets::{End, Place};
use crate::chain::Chain;
use crate::codec::configure;
use crate::codec::setup::Setup;
use crate::coder::Coder;
use crate::mono::Mono;
use crate::stream::{Cut, Opened, Spec, Stream};
use crate::tags::Tags;

/// Each may hold megabytes of codebooks. The links of a broadcast all share one or a few.
const MAX_SETUPS: usize = 64;

/// The first link, and the way to all of them.
pub(super) struct Links {
    pub(super) source: Source,
    pub(super) setup: Setup,
    pub(super) coder: Arc<dyn Coder>,
    pub(super) audio: Place,
    /// Whether each link's channels are averaged, so that their number may change.
    pub(super) mixes: bool,
}

impl Links {
    pub(super) fn spec(&self) -> Spec {
        let spec = self.coder.spec().clone();
        Spec { channels: if self.mixes { 1 } else { spec.channels }, ..spec }
    }

    pub(super) fn open(&self, context: &Context) -> Result<Opened> {
        let (first, mut end) = self.link(&self.coder, self.audio.clone(), 0, context)?;
        let mut chain = Chain::new(first, self.spec().channels);
        let mut coders = vec![(self.setup.config.clone(), self.coder.clone())];
        let mut count = 1;
        while let Some(offset) = end.next_link {
            if let Some(error) = end.damage.take_if(|_| context.salvages()) {
                let at = chain.len();
                context.salvage(error, format_args!("some samples are left out at sample {at}"))?;
            }
            if end.damage.is_some() {
                break;
            }
            count += 1;
            context.limits().check_header_bytes(count << 10)?;
            let Headers { setup, audio, .. } =
                match Headers::read(&self.source, offset, &mut Tags::default(), context) {
                    Err(error) if error.kind() == ErrorKind::Damaged => {
                        end.damage = Some(error);
                        break;
                    }
                    headers => headers?,
                };
            let known = coders.iter().position(|(config, _)| *config == setup.config);
            let coder = match known {
                Some(known) => coders[known].1.clone(),
                None if coders.len() == MAX_SETUPS => {
                    return Err(Error::unsupported(format!(
                        "the chain has streams of over {MAX_SETUPS} configurations; split the file first"
                    )));
                }
                None => coders.push_mut((setup.config.clone(), configure(&setup)?)).1.clone(),
            };
            let link;
            (link, end) = self.link(&coder, audio, chain.len(), context)?;
            chain.push(link);
        }
        let cut = end.damage.map(|error| Cut { error, declared: None });
        Ok(Opened { stream: Arc::new(chain), cut })
    }

    fn link(
        &self,
        coder: &Arc<dyn Coder>,
        audio: Place,
        origin: u64,
        context: &Context,
    ) -> Result<(Arc<dyn Stream>, End)> {
        let (first, spec) = (self.coder.spec(), coder.spec());
        if spec.rate != first.rate || (spec.channels != first.channels && !self.mixes) {
            return Err(Error::unsupported(format!(
                "one array cannot hold a chain that changes from {} channels at {} Hz to {} at {} Hz, at sample {origin}",
                first.channels, first.rate, spec.channels, spec.rate
            )));
        }
        let (stream, end) = link::open(coder, audio, origin, &self.source, context)?;
        let needs_mixing = self.mixes && spec.channels > 1;
        Ok((if needs_mixing { Arc::new(Mono::new(stream, spec.channels)) } else { stream }, end))
    }
}
