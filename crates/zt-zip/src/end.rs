//! The records after the directory, and whatever follows them (APPNOTE 4.3.14 to 4.3.16).

use zt_core::{Context, Error, Result, Source};

use crate::record::{
    CENTRAL_SIGNATURE, END_SIGNATURE, LOCAL_SIGNATURE, LOCATOR_SIGNATURE, ZIP64_END_SIGNATURE,
};

const END_LEN: u64 = 22;
const LOCATOR_LEN: u64 = 20;
const ZIP64_END_LEN: u64 = 56;

/// How far into unread bytes the start of another zip file is looked for.
const MAX_SEARCHED: u64 = 64 << 10;

/// Accounts for everything from `position`, the end of the directory's last record, on.
pub(crate) fn check(source: &Source, mut position: u64, context: &Context) -> Result<()> {
    let mut record = source.array::<{ END_LEN as usize }>(position)?;
    if record.starts_with(CENTRAL_SIGNATURE) {
        return Err(Error::damaged("the zip directory holds more members than it counts"));
    }
    if record.starts_with(ZIP64_END_SIGNATURE) {
        // The stated size leaves out the signature and itself.
        let len = u64::from_le_bytes(source.array(position + 4)?);
        position = position.saturating_add(len).saturating_add(12 + LOCATOR_LEN);
        record = source.array(position)?;
    }
    if record.starts_with(END_SIGNATURE) {
        let [.., low, high] = record;
        position += END_LEN + u64::from(u16::from_le_bytes([low, high]));
    }
    let spare = source.size().saturating_sub(position);
    if spare == 0 {
        return Ok(());
    }
    let start = source.bytes(position, spare.min(MAX_SEARCHED))?;
    if start.windows(4).any(|bytes| bytes == LOCAL_SIGNATURE) || is_joined(source) {
        return Err(joined());
    }
    context.remark(format_args!("{spare} bytes follow the zip directory and are not read"));
    Ok(())
}

/// Whether `source` ends with a whole zip file that starts just where another ends.
pub(crate) fn is_joined(source: &Source) -> bool {
    let has = |offset: u64, signature| source.array::<4>(offset).is_ok_and(|at| at == signature);
    let word = |offset| source.array(offset).ok().map(|word| u64::from(u32::from_le_bytes(word)));
    let previous_end = || {
        let end = source.size().checked_sub(END_LEN).filter(|&end| has(end, END_SIGNATURE))?;
        // Offsets in the last file count from its own start, and so tell its length.
        let before_end = match end.checked_sub(LOCATOR_LEN) {
            Some(locator) if has(locator, LOCATOR_SIGNATURE) => {
                let zip64_end = u64::from_le_bytes(source.array(locator + 8).ok()?);
                zip64_end.checked_add(ZIP64_END_LEN + LOCATOR_LEN)?
            }
            _ => word(end + 12)? + word(end + 16)?,
        };
        end.checked_sub(before_end)?.checked_sub(END_LEN)
    };
    previous_end().is_some_and(|end| has(end, END_SIGNATURE))
}

pub(crate) fn joined() -> Error {
    Error::unsupported(
        "this is several zip files joined, as a shard of torch.distributed.checkpoint is; open the checkpoint's folder",
    )
}
