//! Writes one array, as chunks compressed with zstd.

use zstd::bulk::Compressor;
use zt_chunks::Grid;
use zt_core::{Attributes, ByteOrder, Context, DType, Entry, Error, Kind, Result, Tensor, Value};

use crate::block;
use crate::metadata::KeyEncoding;

const CHUNK_BYTES: usize = 2 << 20;

/// About how much of the array is read at a time, and how much of that one thread takes.
const BATCH_BYTES: usize = 32 << 20;
const TASK_BYTES: usize = 1 << 20;

const ZSTD_LEVEL: i32 = 3;

const KEYS: KeyEncoding = KeyEncoding { has_prefix: true, separator: "/" };

/// Stores a value under its key, from any thread.
pub(super) type Put<'a> = dyn Fn(&str, &[u8]) -> Result<()> + Sync + 'a;

pub(super) struct Writer<'a> {
    pub(super) chunks: Option<&'a [usize]>,
    pub(super) put: &'a Put<'a>,
    pub(super) is_ordered: bool,
    pub(super) context: &'a Context,
}

impl Writer<'_> {
    /// Writes the chunks, and returns the fields of the array's metadata.
    pub(super) fn write(
        &self,
        entry: &Entry,
        prefix: &str,
        attributes: &Attributes,
    ) -> Result<Vec<(&'static str, Value)>> {
        let (dtype, shape) = (entry.dtype()?, entry.exact_shape()?);
        let (data_type, fill_value) = describe(dtype)?;
        // Batches are not held to the limit on streaming, as pieces are.
        entry.pieces()?;
        let steps = match self.chunks.filter(|chunks| chunks.len() == shape.len()) {
            Some(chunks) => chunks.to_vec(),
            None => default_chunks(&shape, dtype.size()),
        };
        let grid =
            Grid::new(&shape, &steps, dtype.size()).map_err(|it| Error::invalid(it.message()))?;

        let is_name = |name: &Value| matches!(name, Value::Text(_) | Value::Null);
        let names = attributes.get("dimension_names").filter(|names| {
            names.as_list().is_some_and(|it| it.len() == shape.len() && it.iter().all(is_name))
        });
        let others =
            attributes.iter().filter(|(key, _)| names.is_none() || *key != "dimension_names");
        let endian = if ByteOrder::NATIVE == ByteOrder::Big { "big" } else { "little" };
        let codecs = vec![
            extension("bytes", [("endian", endian.into())]),
            extension("zstd", [("level", ZSTD_LEVEL.into()), ("checksum", true.into())]),
        ];
        let fields = vec![
            ("node_type", "array".into()),
            ("shape", shape.clone().into()),
            ("data_type", data_type),
            ("chunk_grid", extension("regular", [("chunk_shape", steps.clone().into())])),
            ("chunk_key_encoding", extension("default", [("separator", KEYS.separator.into())])),
            ("fill_value", fill_value),
            ("codecs", codecs.into()),
            ("attributes", Value::Map(others.map(|(key, it)| (key, it.clone())).collect())),
            ("dimension_names", names.cloned().unwrap_or(Value::Null)),
        ];
        self.write_chunks(entry, &grid, prefix).map(|()| fields)
    }

    fn write_chunks(&self, entry: &Entry, grid: &Grid, prefix: &str) -> Result<()> {
        let Some(rows) = grid.axes.first() else {
            return self.write_batch(&entry.read()?, 0..1, grid, prefix);
        };
        if grid.chunk_count() == 0 {
            return Ok(());
        }
        let bands = (BATCH_BYTES / rows.number_stride.saturating_mul(grid.chunk_len)).max(1);
        for (index, batch) in entry.batches(bands * rows.step)?.enumerate() {
            let [start, end] = [index, index + 1].map(|at| (at * bands).min(rows.count));
            let numbers = start * rows.number_stride..end * rows.number_stride;
            self.write_batch(&batch?, numbers, grid, prefix)?;
        }
        Ok(())
    }

    /// `batch` holds the rows of the chunks with these `numbers`.
    fn write_batch(
        &self,
        batch: &Tensor,
        numbers: std::ops::Range<usize>,
        grid: &Grid,
        prefix: &str,
    ) -> Result<()> {
        let size = grid.element_len;
        let steps: Vec<usize> = grid.axes.iter().map(|axis| axis.step).collect();
        let (from, to) = (block::strides(batch.shape(), size), block::strides(&steps, size));
        let put = |number, bytes: &[u8]| {
            (self.put)(&(prefix.to_owned() + &KEYS.key(grid, number)), bytes)
        };
        let task_len = TASK_BYTES.div_ceil(grid.chunk_len);
        let held = self.context.map(numbers.clone().step_by(task_len), |first| {
            let mut compressor = Compressor::new(ZSTD_LEVEL)?;
            compressor.include_checksum(true)?;
            let (mut chunk, mut held) = (self.context.allocate(grid.chunk_len)?, Vec::new());
            for number in first..numbers.end.min(first + task_len) {
                self.context.check_interrupt()?;
                let (mut start, mut shape) = (0, Vec::new());
                for ((axis, len), stride) in grid.axes.iter().zip(batch.shape()).zip(&from) {
                    let corner = axis.span(number).start - axis.span(numbers.start).start;
                    start += corner * stride;
                    shape.push(axis.step.min(len - corner));
                }
                if shape != steps {
                    chunk.fill(0);
                }
                block::copy(&shape, size, (&batch.bytes()[start..], &from), (&mut chunk, &to));
                let bytes = compressor.compress(&chunk)?;
                if self.is_ordered { held.push((number, bytes)) } else { put(number, &bytes)? }
            }
            Ok(held)
        })?;
        held.iter().flatten().try_for_each(|(number, bytes)| put(*number, bytes))
    }
}

/// Whole last axes, so that a chunk lies in one piece in memory.
fn default_chunks(shape: &[usize], size: usize) -> Vec<usize> {
    let mut room = (CHUNK_BYTES / size).max(1);
    let mut steps = vec![1; shape.len()];
    for (step, len) in steps.iter_mut().zip(shape).rev() {
        let len = (*len).max(1);
        *step = len.div_ceil(len.div_ceil(room));
        room = (room / len).max(1);
    }
    steps
}

fn extension<const N: usize>(name: &str, settings: [(&str, Value); N]) -> Value {
    let settings = Value::Map(settings.into_iter().collect());
    Value::Map([("name", name.into()), ("configuration", settings)].into_iter().collect())
}

/// A type's name, and its zero, for the types that zarr-python reads.
fn describe(dtype: &DType) -> Result<(Value, Value)> {
    let name = Value::from(dtype.to_string());
    let sized = |name| extension(name, [("length_bytes", dtype.size().into())]);
    Ok(match dtype.kind() {
        Kind::Bool => (name, false.into()),
        Kind::Int | Kind::Uint => (name, 0.into()),
        _ if matches!(*dtype, DType::F16 | DType::F32 | DType::F64) => (name, 0.into()),
        _ if matches!(*dtype, DType::C64 | DType::C128) => (name, vec![0, 0].into()),
        Kind::Unicode if dtype.size() > 0 => (sized("fixed_length_utf32"), "".into()),
        Kind::Bytes if dtype.size() > 0 => (sized("null_terminated_bytes"), "".into()),
        kind @ (Kind::DateTime | Kind::TimeDelta) => {
            let whole = dtype.time_unit().unwrap_or_default();
            let unit = whole.trim_start_matches(|it: char| it.is_ascii_digit());
            let scale: usize = whole[..whole.len() - unit.len()].parse().unwrap_or(1);
            let unit = if unit.is_empty() { "generic" } else { unit };
            let name =
                if kind == Kind::DateTime { "numpy.datetime64" } else { "numpy.timedelta64" };
            (extension(name, [("unit", unit.into()), ("scale_factor", scale.into())]), 0.into())
        }
        kind => {
            let advice = if kind == Kind::Record { "" } else { "; cast it with dtype (--dtype)" };
            return Err(Error::unsupported(format!(
                "Zarr has no standard type for {dtype}{advice}"
            )));
        }
    })
}
