//! Makes an entry of an array.

use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};

use zt_chunks::{Scratch, TextWidth};
use zt_core::codec::Layout;
use zt_core::{Context, DType, Entry, Error, Kind, Result, Source};

use crate::array::Array;
use crate::chain::{Chain, Job};
use crate::keys::Keys;
use crate::metadata::Metadata;

pub(crate) fn new(name: &str, metadata: Metadata, keys: Keys, context: &Context) -> Result<Entry> {
    let Metadata { shape, element, chain, fill, .. } = metadata;
    let (dtype, keys, chain) = (element.dtype, Arc::new(keys), Arc::new(chain));
    if dtype.byte_len(&shape)? == 0 {
        return Entry::raw(name, dtype, &shape, Layout::new(Source::from_bytes(Vec::<u8>::new())));
    }
    if !chain.holds_strings() {
        let array = Array::new(&shape, keys, chain, fill, TextWidth::default())?;
        return Entry::decoded(name, dtype, &shape, array);
    }
    // Only the strings themselves tell how wide an element is.
    let context = context.clone();
    Ok(Entry::deferred(name, move || {
        let width = measure(&dtype, &fill, &keys, &chain, &context)?;
        let mut element = context.allocate(width.dtype().size())?.to_vec();
        width
            .write(&fill, &mut element)
            .ok_or_else(|| Error::damaged("the fill value is not text"))?;
        let array = Array::new(&shape, keys.clone(), chain.clone(), element, width)?;
        Entry::decoded("", width.dtype(), &shape, array)
    }))
}

fn measure(
    dtype: &DType,
    fill: &[u8],
    keys: &Keys,
    chain: &Chain,
    context: &Context,
) -> Result<TextWidth> {
    let is_binary = dtype.kind() == Kind::Bytes;
    let widest = Mutex::new(if is_binary { TextWidth::BINARY } else { TextWidth::default() });
    let lock = || widest.lock().unwrap_or_else(PoisonError::into_inner);
    let include = |width: &mut TextWidth, string: &[u8]| {
        if string.ends_with(&[0]) {
            return Err(Error::unsupported("a string ends in a zero, which padding would hide"));
        }
        width.include(string);
        Ok(())
    };
    include(&mut lock(), fill)?;
    // The index of a shard may list the same bytes for every chunk, and so on through shards in
    // shards. Each string takes at least the four bytes of its length.
    let numbers = keys.stored(context)?;
    let strings = numbers.len().saturating_mul(keys.grid.chunk_len) as u64;
    context.check_streamed_bytes(strings.saturating_mul(4))?;
    context.for_each(numbers, |number| {
        let key = &keys.key(number);
        let Some(stored) = keys.store.get(key, context)? else { return Ok(()) };
        let (mut width, is_unchecked) = (*lock(), &AtomicBool::new(false));
        let job = Job { key, fill, width, is_unchecked, context };
        chain.each_string(&stored, &mut Scratch::default(), &job, &mut |it| {
            include(&mut width, it)
        })?;
        lock().merge(width);
        Ok(())
    })?;
    let width = *lock();
    if !is_binary && width.dtype().kind() == Kind::Bytes {
        return Err(Error::damaged("a string is not valid UTF-8"));
    }
    Ok(width)
}
