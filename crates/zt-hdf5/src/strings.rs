//! Datasets with strings of variable length, which become as wide as their longest.

use std::ops::Range;

use zt_chunks::TextWidth;
use zt_core::codec::{Decoder, Output};
use zt_core::{Bytes, Context, DType, Entry, Error, Field, Result};

use crate::datatype::{Class, Datatype, Element};
use crate::fields::until_zero;
use crate::metadata::{File, Metadata};
use crate::structure::global_heap::GlobalHeap;

/// A stretch of a stored element.
#[derive(Clone)]
struct Slot {
    range: Range<usize>,
    /// For a string, which member of the type it is: the items of an array share one width.
    column: Option<usize>,
}

struct Strings {
    stored: Bytes,
    stored_size: usize,
    /// The elements in a position on axis 0.
    row_len: usize,
    has_rows: bool,
    slots: Vec<Slot>,
    widths: Vec<TextWidth>,
    /// All strings, and where each starts, with the end of the last.
    text: Vec<u8>,
    starts: Vec<usize>,
}

/// `stored` has the dataset's elements of `shape`, with where each string lies in its place. Only
/// the strings tell how wide they are, so they are read once the entry's type is first needed.
pub(crate) fn resolve(
    stored: Entry,
    datatype: Datatype,
    shape: Vec<usize>,
    file: File,
    context: Context,
) -> Entry {
    Entry::deferred("", move || {
        let mut metadata = Metadata::new(&file, &context);
        let stored_shape = stored.exact_shape()?;
        metadata.reserve(stored.dtype()?.byte_len(&stored_shape)?)?;
        let bound = zt_chunks::bind((&stored).into(), "hdf5", None, file.source.size(), &context)?;
        let stored = bound.primary()?.read()?.into_bytes();

        let (mut slots, mut widths) = (Vec::new(), Vec::new());
        list_slots(&datatype, 0, &mut slots, &mut widths, &mut metadata)?;
        let (mut heap, mut text, mut starts) = (GlobalHeap::default(), Vec::new(), vec![0]);
        for element in stored.chunks_exact(datatype.size) {
            context.check_interrupt()?;
            for Slot { range, column } in &slots {
                let Some(column) = *column else { continue };
                let string = heap.items(&mut metadata, &element[range.clone()], 1)?;
                widths[column].include(until_zero(&string));
                text.extend(until_zero(&string));
                starts.push(text.len());
            }
        }
        let (dtype, _) = widen(&datatype, &mut widths.iter())?;
        let (stored_size, has_rows) = (datatype.size, !shape.is_empty());
        let row_len = shape.iter().skip(1).fold(1_usize, |len, &more| len.saturating_mul(more));
        let strings =
            Strings { stored, stored_size, row_len, has_rows, slots, widths, text, starts };
        Entry::decoded("", dtype, &stored_shape, strings)
    })
}

/// Adds the slots of a type that starts at `offset`, and a width for each of its columns.
fn list_slots(
    datatype: &Datatype,
    offset: usize,
    slots: &mut Vec<Slot>,
    widths: &mut Vec<TextWidth>,
    metadata: &mut Metadata<'_>,
) -> Result<()> {
    let range = offset..offset + datatype.size;
    match &datatype.class {
        _ if !datatype.has_variable_strings() => slots.push(Slot { range, column: None }),
        Class::Compound(members) => {
            for member in members {
                list_slots(&member.datatype, offset + member.offset, slots, widths, metadata)?;
            }
        }
        Class::Array(_, item) => {
            let start = slots.len();
            list_slots(item, offset, slots, widths, metadata)?;
            let first = slots[start..].to_vec();
            for shift in (item.size..datatype.size).step_by(item.size) {
                metadata.reserve(size_of_val(&first[..]))?;
                slots.extend(first.iter().map(|Slot { range, column }| Slot {
                    range: range.start + shift..range.end + shift,
                    column: *column,
                }));
            }
        }
        _ => {
            slots.push(Slot { range, column: Some(widths.len()) });
            widths.push(TextWidth::default());
        }
    }
    Ok(())
}

/// The type that the slots make up side by side, and the axes that an array type adds.
fn widen(
    datatype: &Datatype,
    widths: &mut std::slice::Iter<'_, TextWidth>,
) -> Result<(DType, Vec<usize>)> {
    Ok(match &datatype.class {
        _ if !datatype.has_variable_strings() => {
            Element::new(datatype).map(|element| (element.dtype, element.shape))?
        }
        Class::Compound(members) => {
            let (mut fields, mut size) = (Vec::new(), 0);
            for member in members {
                let (dtype, shape) = widen(&member.datatype, widths)?;
                let field = Field::new(&member.name, dtype, size).with_shape(&shape);
                size = field.range().end;
                fields.push(field);
            }
            (DType::record(fields, size)?, Vec::new())
        }
        Class::Array(shape, item) => {
            widen(item, widths).map(|(dtype, inner)| (dtype, [&shape[..], &inner].concat()))?
        }
        _ => (widths.next().copied().unwrap_or_default().dtype(), Vec::new()),
    })
}

impl Decoder for Strings {
    fn selectable_axes(&self) -> usize {
        self.has_rows.into()
    }

    fn decode(&self, output: &mut Output<'_>, _: &Context) -> Result<()> {
        let rows: Vec<usize> = if self.has_rows { output.rows().iter().collect() } else { vec![0] };
        let per_element = self.slots.iter().filter(|slot| slot.column.is_some()).count();
        let misfit = || Error::damaged("a string does not fit its element");
        let mut rest = output.bytes()?;
        for number in rows.into_iter().flat_map(|row| row * self.row_len..(row + 1) * self.row_len)
        {
            let element = &self.stored[number * self.stored_size..];
            let mut strings = self.starts[number * per_element..].windows(2);
            for Slot { range, column } in &self.slots {
                let width = column.map(|column| self.widths[column]);
                let len = width.map_or(range.len(), |width| width.dtype().size());
                let target = rest.split_off_mut(..len).ok_or_else(misfit)?;
                let Some(width) = width else {
                    target.copy_from_slice(&element[range.clone()]);
                    continue;
                };
                let string = strings.next().map(|ends| &self.text[ends[0]..ends[1]]);
                string.and_then(|string| width.write(string, target)).ok_or_else(misfit)?;
            }
        }
        Ok(())
    }
}
