//! The format, and telling its containers apart.

use zt_core::codec::Confidence;
use zt_core::{Archive, Context, Error, Format, Result, Source};
use zt_pickle::Listing;

use crate::{legacy, zip};

/// The name of the first member of the tar files that PyTorch wrote before 0.1.10.
const TAR_START: &[u8] = b"sys_info\0";

/// How much tells the containers apart.
const HEAD_LEN: u64 = 32;

/// A PyTorch checkpoint. It can be read but not written.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Torch;

impl Torch {
    /// The format, which has no options.
    pub fn new() -> Self {
        Self
    }
}

impl Format for Torch {
    fn name(&self) -> &'static str {
        "torch"
    }

    fn extensions(&self) -> &'static [&'static str] {
        &["pt", "pth", "ckpt"]
    }

    fn sniff(&self, head: &[u8], source: &Source) -> Confidence {
        if legacy::matches(head) || zip::matches(head, source) || head.starts_with(TAR_START) {
            return Confidence::Certain;
        }
        Confidence::IfNamed.when(is_pickle(head))
    }

    fn parse(&self, source: &Source, context: &Context) -> Result<Archive> {
        let head = source.bytes(0, source.size().min(HEAD_LEN))?;
        if legacy::matches(&head) {
            legacy::parse(source, context)
        } else if head.starts_with(TAR_START) {
            Err(Error::unsupported(
                "this is the tar format of PyTorch before 0.1.10; load and save it again with torch",
            ))
        } else if is_pickle(&head) {
            Err(Error::unsupported("this is a plain pickle; save its contents with torch.save"))
        } else {
            let mut listing = Listing::new(context);
            zip::list(source, None, &mut listing, context)?;
            Ok(listing.into_archive())
        }
    }
}

fn is_pickle(head: &[u8]) -> bool {
    matches!(head, [0x80, 2..=5, ..])
}
