//! Every way of reading a selection must agree with a naive model of NumPy's indexing.

use std::io::{Cursor, Read};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use zt_core::codec::{Compressed, Decoder, Indices, Layout, Output};
use zt_core::{
    ByteOrder, Context, DType, Entry, ErrorKind, Index, ReadAt, Result, Selection, Source, Tensor,
};

/// Every element is its own position in C order.
#[derive(Clone, Debug)]
struct Model {
    shape: Vec<usize>,
    values: Vec<u32>,
}

impl Model {
    fn new(shape: &[usize]) -> Self {
        Self {
            shape: shape.to_vec(),
            values: (0..shape.iter().product::<usize>() as u32).collect(),
        }
    }

    fn select(mut self, indices: &[Index]) -> Option<Self> {
        if indices.len() > self.shape.len() {
            return None;
        }
        for (axis, index) in indices.iter().enumerate().rev() {
            let len = self.shape[axis];
            let positions = positions(index, len as i64)?;
            let inner: usize = self.shape[axis + 1..].iter().product();
            let rows = (0..self.shape[..axis].iter().product()).flat_map(|outer: usize| {
                positions.iter().map(move |&position| outer * len + position as usize)
            });
            self.values =
                rows.flat_map(|row| self.values[row * inner..][..inner].to_vec()).collect();
            self.shape[axis] = positions.len();
            if matches!(index, Index::At(_)) {
                self.shape.remove(axis);
            }
        }
        Some(self)
    }
}

/// As the Python reference describes `s[i:j:k]`, by walking.
fn positions(index: &Index, len: i64) -> Option<Vec<i64>> {
    let wrap = |position: i64| if position < 0 { position + len } else { position };
    let one = |&position: &i64| Some(wrap(position)).filter(|found| (0..len).contains(found));
    match *index {
        Index::At(position) => Some(vec![one(&position)?]),
        Index::List(ref positions) => positions.iter().map(one).collect(),
        Index::Slice { start, stop, step } if step > 0 => Some(
            (start.map_or(0, wrap).max(0)..stop.map_or(len, wrap).min(len))
                .step_by(step as usize)
                .collect(),
        ),
        Index::Slice { start, stop, step } => {
            let range = (stop.map_or(-1, wrap) + 1).max(0)..=start.map_or(len, wrap).min(len - 1);
            Some(range.rev().step_by(-step as usize).collect())
        }
        _ => None,
    }
}

pub(crate) struct Opaque(pub(crate) Vec<u8>);

impl ReadAt for Opaque {
    fn size(&self) -> u64 {
        self.0.len() as u64
    }

    fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        buffer.copy_from_slice(&self.0[offset as usize..][..buffer.len()]);
        Ok(())
    }
}

impl Compressed for Opaque {
    fn open(&self) -> Result<Box<dyn Read + Send>> {
        Ok(Box::new(Cursor::new(self.0.clone())))
    }
}

struct Counting {
    shape: Vec<usize>,
    selectable: usize,
}

impl Decoder for Counting {
    fn selectable_axes(&self) -> usize {
        self.selectable
    }

    fn decode(&self, output: &mut Output<'_>, _: &Context) -> Result<()> {
        let mut values = vec![0_u32];
        for (axis, (wanted, &len)) in output.axes().iter().zip(&self.shape).enumerate() {
            assert!(!wanted.is_empty() && wanted.iter().is_sorted_by(|a, b| a < b));
            assert!(axis < self.selectable || Indices::as_range(wanted) == Some(0..len));
            values = values
                .iter()
                .flat_map(|outer| wanted.iter().map(move |at| outer * len as u32 + at as u32))
                .collect();
        }
        output.adopt(values)
    }

    fn count(&self, _: &Context) -> Result<usize> {
        Ok(self.shape[0])
    }
}

/// The same array, stored in every way that an entry can be.
fn entries(shape: &[usize]) -> Vec<Entry> {
    let values = Model::new(shape).values;
    let strides: Vec<u64> =
        (0..shape.len()).map(|axis| 4 * shape[..axis].iter().product::<usize>() as u64).collect();
    let mut fortran = vec![0; 3 + 4 * values.len()];
    for &value in &values {
        let (mut rest, mut offset) = (value as usize, 3);
        for (len, stride) in shape.iter().zip(&strides).rev() {
            offset += rest % len * *stride as usize;
            rest /= len;
        }
        fortran[offset..offset + 4].copy_from_slice(&value.to_be_bytes());
    }
    let plain: Vec<u8> = values.iter().flat_map(|value| value.to_le_bytes()).collect();
    let storages = |bytes: &Vec<u8>| {
        [
            Layout::new(Source::from_bytes(bytes.clone())),
            Layout::new(Source::from_reader(Opaque(bytes.clone()))),
            Layout::compressed(Opaque(bytes.clone()), bytes.len() as u64),
        ]
    };
    let turned = storages(&fortran)
        .map(|layout| layout.offset(3).strides(strides.clone()).byte_order(ByteOrder::Big));
    let raw = storages(&plain)
        .into_iter()
        .chain(turned)
        .map(|layout| Entry::raw("raw", DType::U32, shape, layout));
    let decoder = |selectable| Counting { shape: shape.to_vec(), selectable };
    let decoded = (0..=shape.len())
        .map(|selectable| Entry::decoded("decoded", DType::U32, shape, decoder(selectable)));
    let counted = shape.get(1..).map(|row| Entry::counted("counted", DType::U32, row, decoder(1)));
    raw.chain(decoded).chain(counted).map(Result::unwrap).collect()
}

fn check_reads(entry: &Entry, model: &Model, batch: usize) {
    let expected = Tensor::from_vec(&model.shape, model.values.clone()).unwrap();
    assert_eq!(entry.read().unwrap(), expected);

    let mut values = vec![u32::MAX; model.values.len()];
    entry.read_into(&mut values).unwrap();
    assert!(values == model.values);

    let pieces: Vec<u8> =
        entry.pieces().unwrap().flat_map(|piece| piece.unwrap().to_vec()).collect();
    assert!(pieces == **expected.bytes());

    if !model.shape.is_empty() {
        let batches = entry.batches(batch).unwrap().flat_map(|rows| rows.unwrap().bytes().to_vec());
        assert!(batches.collect::<Vec<u8>>() == **expected.bytes());
    }
}

fn selection() -> impl Strategy<Value = Vec<Index>> {
    let bound = || proptest::option::of(-8_i64..8);
    let step = prop_oneof![Just(1_i64), -3_i64..0, 1_i64..4];
    let slice =
        (bound(), bound(), step).prop_map(|(start, stop, step)| Index::Slice { start, stop, step });
    let plain =
        prop_oneof![4 => slice, 2 => Just(Index::from(..)), 1 => (-3_i64..3).prop_map(Index::At)];
    let first = prop_oneof![2 => plain.clone(), 1 => prop::collection::vec(-4_i64..4, 0..9).prop_map(Index::List)];
    let listed_later = prop::collection::vec(-3_i64..3, 0..5)
        .prop_map(|list| vec![Index::from(..), Index::List(list)]);
    let leading = (first, prop::collection::vec(plain, 0..3))
        .prop_map(|(first, rest)| [vec![first], rest].concat());
    prop_oneof![5 => leading, 1 => listed_later]
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 3000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn chained_selections_agree_with_the_model(
        shape in prop::collection::vec(prop_oneof![1 => 0_usize..2, 9 => 3_usize..8], 0..5),
        selections in prop::collection::vec(selection(), 0..3),
        batch in 1_usize..4,
    ) {
        let model = selections.iter().try_fold(Model::new(&shape), |model, indices| model.select(indices));
        for entry in entries(&shape) {
            let select = |entry: Entry, indices: &Vec<Index>| entry.select(Selection::from_iter(indices.clone()));
            match (selections.iter().try_fold(entry, select), &model) {
                (Ok(entry), Some(model)) => check_reads(&entry, model, batch),
                (Err(error), None) => prop_assert_eq!(error.kind(), ErrorKind::OutOfRange),
                (found, _) => prop_assert!(false, "{found:?} against {model:?}"),
            }
        }
    }
}

#[test]
fn arrays_larger_than_every_internal_buffer_agree_with_the_model() {
    let shape = [7, 1100, 700];
    let slice = |start, step| Index::Slice { start, stop: None, step };
    let selections = [
        vec![],
        vec![slice(None, -1), slice(Some(5), 400)],
        vec![vec![6, 0, 6, 3].into(), (..).into(), (3..5).into()],
    ];
    let entries = entries(&shape);
    for indices in selections {
        let model = Model::new(&shape).select(&indices).unwrap();
        for entry in &entries {
            check_reads(&entry.select(Selection::from_iter(indices.clone())).unwrap(), &model, 4);
        }
    }
}

fn grid() -> Entry {
    Entry::from_tensor("grid", Tensor::from_vec(&[2, 3, 4], Model::new(&[2, 3, 4]).values).unwrap())
}

#[test]
fn an_ellipsis_stands_for_the_axes_between() {
    assert_eq!(
        grid().select("1, ..., -1").unwrap().read().unwrap().as_slice::<u32>().unwrap(),
        [15, 19, 23]
    );
}

#[test]
fn extreme_bounds_and_steps_are_clipped() {
    let text = format!("{}:{}:{}", i64::MAX, i64::MIN, i64::MIN);
    assert_eq!(grid().select(text.as_str()).unwrap().exact_shape().unwrap(), [1, 3, 4]);
}

#[test]
fn malformed_selections_are_refused() {
    for text in ["", "a", "1:2:0", "1:2:3:4", "1.5", "..., ..."] {
        assert_eq!(grid().select(text).unwrap_err().kind(), ErrorKind::InvalidArgument, "{text}");
    }
}

#[test]
fn lists_that_numpy_would_pair_up_or_move_are_refused() {
    let list = || Index::List(vec![0, 1]);
    for indices in [vec![list(), list()], vec![Index::At(0), (..).into(), list()]] {
        assert_eq!(
            grid().select(Selection::from_iter(indices)).unwrap_err().kind(),
            ErrorKind::InvalidArgument
        );
    }
}

#[test]
fn quantized_rows_can_be_selected_but_blocks_cannot_be_split() {
    let dtype = DType::block("q", 4, 3);
    let entry = Entry::from_tensor(
        "q",
        Tensor::from_bytes(dtype, &[2, 8], (0..12).collect::<Vec<u8>>()).unwrap(),
    );
    assert_eq!(**entry.select(1).unwrap().read().unwrap().bytes(), [6, 7, 8, 9, 10, 11]);
    assert_eq!(entry.select(":, 1:").unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn a_fortran_array_larger_than_a_tile_reads_in_c_order() {
    let shape = [37, 3, 70];
    let value = |[i, j, k]: [usize; 3]| (i + 37 * (j + 3 * k)) as u16;
    let stored: Vec<u8> = (0..37 * 3 * 70_u16).flat_map(u16::to_le_bytes).collect();
    let layout = Layout::new(Source::from_bytes(stored)).fortran_order();
    let entry = Entry::raw("", DType::U16, &shape, layout).unwrap();
    let part = entry.select("2:, ::-1, 1::2").unwrap().read().unwrap();
    let expected = (2..37).flat_map(|i| {
        (0..3).rev().flat_map(move |j| (1..70).step_by(2).map(move |k| value([i, j, k])))
    });
    assert!(part.as_slice::<u16>().unwrap().iter().copied().eq(expected));
}
