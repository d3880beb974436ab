//! The dataspace message (specification, IV.A.2.b).

use zt_core::Result;

use crate::fields::Widths;

const HAS_MAXIMUM: u8 = 1;
const NULL: u8 = 2;
const MAX_AXES: usize = 32;

pub(crate) struct Dataspace {
    pub(crate) shape: Vec<usize>,
    /// How long each axis may grow; `None` if without limit.
    pub(crate) maximum: Vec<Option<u64>>,
}

impl Dataspace {
    /// `None` for the null dataspace, which has neither a shape nor elements.
    pub(crate) fn parse(body: &[u8], widths: Widths) -> Result<Option<Self>> {
        let mut fields = widths.fields(body, "the dataspace");
        let (version, rank, flags) = (fields.version(1..=2)?, fields.size(1)?, fields.u8()?);
        if version == 1 {
            fields.skip(5)?;
        } else if fields.u8()? == NULL {
            return Ok(None);
        }
        if rank > MAX_AXES {
            return Err(fields.damaged("has too many axes"));
        }
        let shape = (0..rank).map(|_| fields.size(widths.length)).collect::<Result<Vec<_>>>()?;
        let mut maximum = Vec::with_capacity(rank);
        for len in shape.iter().map(|&len| len as u64) {
            let most = if flags & HAS_MAXIMUM == 0 {
                Some(len)
            } else {
                fields.optional(widths.length)?
            };
            if most.is_some_and(|most| most < len) {
                return Err(fields.damaged("is larger than its maximum"));
            }
            maximum.push(most);
        }
        Ok(Some(Self { shape, maximum }))
    }
}
