//! Spares the memory of pictures that are far larger than what is wanted of them.

use zt_core::{Context, Result};

use crate::convert::{Bands, Conversion};

/// Takes the next whole rows of a picture.
pub type PutRows<'a> = dyn FnMut(&[u8]) -> Result<()> + 'a;

impl Conversion {
    /// The bands in which a huge frame is converted once it is decoded, if otherwise its colours
    /// would be expanded, or weighed by their opacity, into a second one.
    pub(crate) fn bands_after_decoding(&self, context: &Context) -> Result<Option<Bands<'_>>> {
        let stored = self.stored();
        let is_copied = stored.model.has_alpha() || stored.model.channels() != self.shape()[2];
        if self.is_huge() && is_copied { Bands::new(self, context) } else { Ok(None) }
    }

    /// As [`apply`](Self::apply), in bands if that spares much memory.
    pub(crate) fn apply_sparingly(
        &self,
        input: &[u8],
        output: &mut [u8],
        context: &Context,
    ) -> Result<()> {
        let Some(mut bands) = self.bands_after_decoding(context)? else {
            return self.apply(input, output, context);
        };
        bands.push(input, context)?;
        bands.finish(output, context)
    }
}
