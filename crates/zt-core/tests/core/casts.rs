//! Casts. Every pair of types is compared with NumPy and ml_dtypes in tests/interop.

use zt_core::codec::{Checksum, Decoder, Layout, Output};
use zt_core::{
    Archive, Axis, ByteOrder, Context, DType, Element, Entry, ErrorKind, Index, Result, Selection,
    Source, Tensor, bf16, f16,
};

fn entry<T: Element>(values: &[T]) -> Entry {
    Entry::from_tensor("", Tensor::from_vec(&[values.len()], values.to_vec()).unwrap())
}

fn cast<A: Element, B: Element>(values: &[A]) -> Result<Vec<B>> {
    Ok(entry(values).cast(B::DTYPE)?.read()?.as_slice()?.to_vec())
}

fn columns(positions: &[i64]) -> Selection {
    Selection::from_iter([Index::Ellipsis, Index::List(positions.to_vec())])
}

/// Blocks of four values: the first, then three steps of one.
fn ramps(shape: &[usize]) -> (Entry, Entry) {
    let firsts: Vec<u8> =
        (0..shape.iter().product::<usize>() / 4).map(|block| (block * 7 % 251) as u8).collect();
    let values =
        firsts.iter().flat_map(|&first| [0.0, 1.0, 2.0, 3.0].map(|n| f64::from(first) + n));
    let plain = Entry::from_tensor("", Tensor::from_vec(shape, values.collect()).unwrap());
    let layout = Layout::new(Source::from_bytes(firsts));
    let blocks = Entry::raw("", DType::block("ramp", 4, 1), shape, layout).unwrap();
    let decode = |firsts: &[u8], values: &mut [f32]| {
        for (position, value) in values.iter_mut().enumerate() {
            *value = f32::from(firsts[position / 4]) + (position % 4) as f32;
        }
    };
    (blocks.with_block_decoder(decode), plain)
}

#[test]
fn floats_round_once_to_the_nearest_with_ties_to_even() {
    let step = 2_f32.powi(-7);
    let values = [1.0 + step / 2.0, 1.0 + 1.5 * step, 1.0 + 0.51 * step, f32::MAX, -0.0];
    let rounded: Vec<u16> = cast(&values).unwrap().into_iter().map(bf16::to_bits).collect();
    assert_eq!(rounded, [0x3f80, 0x3f82, 0x3f81, 0x7f80, 0x8000]);
    assert!(cast::<f32, bf16>(&[f32::from_bits(0x7f80_0001)]).unwrap()[0].is_nan());
    // By way of the nearest float32, which is the tie itself, this would round down.
    let past_the_tie = 1.0 + 2_f64.powi(-11) + 2_f64.powi(-40);
    assert_eq!(cast::<f64, f16>(&[past_the_tie]).unwrap()[0].to_bits(), 0x3c01);
}

#[test]
fn every_finite_float_of_one_byte_survives_a_round_trip() {
    let codes: Vec<u8> = (0..=255).collect();
    for (dtype, largest) in [
        (DType::F8_E4M3FN, 448.0),
        (DType::F8_E4M3FNUZ, 240.0),
        (DType::F8_E5M2, 57344.0),
        (DType::F8_E5M2FNUZ, 57344.0),
    ] {
        let stored = Tensor::from_bytes(dtype.clone(), &[256], codes.clone()).unwrap();
        let wide = Entry::from_tensor("", stored).cast(DType::F32).unwrap();
        let (values, back) = (wide.read().unwrap(), wide.cast(dtype).unwrap().read().unwrap());
        let values = values.as_slice::<f32>().unwrap();
        let finite = || (0..256).filter(|&code| values[code].is_finite());
        assert_eq!(finite().map(|code| values[code]).fold(0.0, f32::max), largest);
        assert!(finite().all(|code| back.bytes()[code] == codes[code]));
    }
}

#[test]
fn a_value_that_does_not_fit_an_integer_is_an_error() {
    assert_eq!(cast::<f32, u8>(&[-0.9, 2.9, 255.9]).unwrap(), [0, 2, 255]);
    assert_eq!(cast::<u64, i8>(&[127]).unwrap(), [127]);
    assert_eq!(cast::<f64, i64>(&[i64::MIN as f64]).unwrap(), [i64::MIN]);
    let failures = [
        cast::<f32, u8>(&[256.0]).err(),
        cast::<f32, i32>(&[f32::NAN]).err(),
        cast::<f64, i64>(&[i64::MAX as f64]).err(),
        cast::<f64, u64>(&[-1.0]).err(),
        cast::<i8, u64>(&[-1]).err(),
        cast::<u64, i64>(&[1 << 63]).err(),
    ];
    assert!(failures.into_iter().all(|error| error.unwrap().kind() == ErrorKind::InvalidArgument));
}

#[test]
fn complex_numbers_widen_and_never_lose_a_part() {
    assert_eq!(cast::<i16, [f64; 2]>(&[3, -4]).unwrap(), [[3.0, 0.0], [-4.0, 0.0]]);
    assert_eq!(cast::<[f32; 2], [f64; 2]>(&[[1.5, -2.0]]).unwrap(), [[1.5, -2.0]]);
    assert_eq!(cast::<[f32; 2], f32>(&[[1.5, 0.0]]).unwrap_err().kind(), ErrorKind::Unsupported);
}

#[test]
fn any_selection_of_blocks_can_be_cast() {
    for shape in [[6, 12], [6, 10], [1200, 1000], [2, 600_002]] {
        let (blocks, plain) = ramps(&shape);
        let values = blocks.cast(DType::F64).unwrap();
        let slices = ["...", "1", "::-1, 1:", ":, 5", "1:, 4:8", "1, ::-3"];
        let slices = slices.into_iter().map(|text| text.parse().unwrap());
        for selection in slices.chain([columns(&[9, 0, 9, 3])]) {
            let got = values.select(selection.clone()).unwrap();
            let want = plain.select(selection.clone()).unwrap().read().unwrap();
            assert_eq!(got.read().unwrap(), want, "{shape:?} {selection:?}");
            let pieces: Vec<_> =
                got.pieces().unwrap().map(|piece| piece.unwrap().to_vec()).collect();
            assert!(pieces.concat() == **want.bytes(), "{shape:?} {selection:?}");
        }
    }
}

#[test]
fn whole_blocks_of_the_last_axis_stay_packed() {
    let (blocks, plain) = ramps(&[3, 12]);
    for selection in ["1:, 4:".parse().unwrap(), columns(&[8, 9, 10, 11, 0, 1, 2, 3])] {
        let packed = blocks.select(Selection::clone(&selection)).unwrap();
        assert_eq!(packed.read().unwrap().bytes().len(), packed.exact_shape().unwrap()[0] * 2);
        let want = plain.select(selection).unwrap().read().unwrap();
        assert_eq!(packed.cast(DType::F64).unwrap().read().unwrap(), want);
    }
    for selection in [":, 1:5", ":, :6", ":, 3", ":, 3::-1"] {
        assert_eq!(blocks.select(selection).unwrap_err().kind(), ErrorKind::Unsupported);
    }
}

#[test]
fn every_layout_is_cast_alike_and_answers_for_its_checksum() {
    const LEN: usize = 1_200_000;
    let values = || (0..LEN).map(|n| n as u32);
    let want = Tensor::from_vec(&[LEN], values().map(f64::from).collect()).unwrap();
    for order in [ByteOrder::Little, ByteOrder::Big] {
        let encode = if order == ByteOrder::Big { u32::to_be_bytes } else { u32::to_le_bytes };
        let bytes: Vec<u8> = [9].into_iter().chain(values().flat_map(encode)).collect();
        let read = |crc32| {
            let layout = Layout::new(Source::from_bytes(bytes.clone())).offset(1).byte_order(order);
            let layout = layout.checksum(Checksum::crc32(crc32));
            Entry::raw("", DType::U32, &[LEN], layout)?.cast(DType::F64)?.read()
        };
        assert_eq!(read(crc32fast::hash(&bytes)).unwrap(), want);
        assert_eq!(read(1).unwrap_err().kind(), ErrorKind::Damaged);
    }
}

#[test]
fn a_cast_keeps_the_axes_the_selection_and_an_unknown_length() {
    struct Rows;
    impl Decoder for Rows {
        fn decode(&self, output: &mut Output<'_>, _: &Context) -> Result<()> {
            let rows = output.rows().iter().map(|row| row as u8);
            output.adopt(rows.collect::<Vec<_>>())
        }

        fn count(&self, _: &Context) -> Result<usize> {
            Ok(5)
        }
    }
    let sound = Entry::counted("", DType::U8, &[], Rows).unwrap().with_axes(&[Axis::Sample]);
    assert_eq!(sound.cast(DType::F32).unwrap().shape().unwrap(), [None]);
    let tail = Entry::deferred("", move || sound.select(2..)).cast(DType::F32).unwrap();
    assert_eq!(tail.axes().unwrap(), [Axis::Sample]);
    assert_eq!(tail.select("::-2").unwrap().read().unwrap().as_slice::<f32>().unwrap(), [4.0, 2.0]);
}

#[test]
fn a_float_type_changes_only_the_floats_and_blocks_of_a_model_and_keeps_its_ties() {
    let weight = entry(&[0.5_f32]);
    let entries = [weight.clone(), entry(&[1_i64]), ramps(&[4]).0, weight, entry(&[0.5_f32])];
    let mut model = Archive::new();
    for (name, entry) in ["a", "b", "c", "d", "e"].into_iter().zip(entries) {
        model.push(entry.with_name(name)).unwrap();
    }
    let model = model.cast(DType::F16);
    let dtypes: Vec<_> =
        model.entries().iter().map(|entry| entry.dtype().unwrap().size()).collect();
    assert_eq!(dtypes, [2, 8, 2, 2, 2]);
    assert_eq!(model.tied_entries(), [["a", "d"]]);
}

#[test]
fn a_store_is_asked_only_for_siblings_inside_its_folder() {
    let source = Source::from_bytes(vec![0_u8])
        .with_siblings(|path| Ok(Source::from_bytes(vec![0_u8]).with_name(path)))
        .with_name("index");
    assert!(source.is_remote());
    assert_eq!(source.sibling("./a//b").unwrap().name().unwrap().to_str(), Some("a/b"));
    for path in ["../a", "a/../../b", "/a", "a\\b", "c:a", "", "."] {
        assert_eq!(source.sibling(path).unwrap_err().kind(), ErrorKind::Damaged, "{path}");
    }
}
