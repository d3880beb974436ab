//! Puts a store in a zip file, whose members are stored since chunks are compressed already.

use std::sync::{Mutex, PoisonError};

use zt_core::codec::Sink;
use zt_core::{Archive, Context, Result};

use super::tree::store;

pub(crate) fn zip(
    archive: &Archive,
    chunks: Option<&[usize]>,
    sink: &mut Sink<'_>,
    context: &Context,
) -> Result<()> {
    let writer = Mutex::new(zt_zip::Writer::new(sink, false, context));
    let put = |key: &str, bytes: &[u8]| {
        let mut writer = writer.lock().unwrap_or_else(PoisonError::into_inner);
        writer.add(key.to_owned(), bytes.len() as u64, &|output| Ok(output.write_all(bytes)?))
    };
    store(archive, chunks, &put, true, context)?;
    writer.into_inner().unwrap_or_else(PoisonError::into_inner).finish()
}
