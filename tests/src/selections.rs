//! In every format, a part equals that part of the whole, however it is read.

use zt::{Context, Entry, Index, OpenOptions, Result, Selection, Tensor};

use crate::fixtures::{self, Random};

fn random_selection(shape: &[usize], random: &mut Random) -> Selection {
    let index = |(axis, &len): (usize, &usize)| match random.below(4) {
        0 if axis == 0 && len > 0 => {
            Index::List((0..4).map(|_| random.below(len) as i64).collect())
        }
        1 => Index::Slice { start: None, stop: None, step: [-1, 3, -2][random.below(3)] },
        _ => {
            Index::from(random.below(len / 2 + 1) as i64..(len - random.below(len / 2 + 1)) as i64)
        }
    };
    shape.iter().take(2).enumerate().map(index).collect()
}

fn agrees(entry: &Entry, whole: Tensor, random: &mut Random) -> Result<bool> {
    let mut dirty = vec![0xa5; whole.bytes().len()];
    entry.read_into_bytes(&mut dirty)?;
    let mut same = dirty == **whole.bytes();
    if let Some(rows) = whole.shape().first().filter(|_| whole.dtype().block_len() == 1) {
        let batches = entry.batches(rows / 3 + 1)?.map(|batch| Ok(batch?.bytes().to_vec()));
        same &= batches.collect::<Result<Vec<_>>>()?.concat() == **whole.bytes();
        for _ in 0..3 {
            let selection = random_selection(whole.shape(), random);
            let expected =
                Entry::from_tensor("whole", whole.clone()).select(selection.clone())?.read()?;
            same &= entry.select(selection)?.read()? == expected;
        }
    }
    Ok(same)
}

#[test]
fn parts_equal_the_whole_from_several_threads_at_once() {
    fixtures::check_each(|path| {
        let archive =
            OpenOptions::new().context(Context::new().with_threads(3)).open(path).unwrap();
        let entries = fixtures::readable(&archive).map_err(|error| error.to_string())?;
        let check = |seed| {
            entries.iter().try_for_each(|(entry, whole)| {
                match agrees(entry, whole.clone(), &mut Random(seed)) {
                    Ok(true) => Ok(()),
                    outcome => Err(format!("{:?} with seed {seed}: {outcome:?}", entry.name())),
                }
            })
        };
        std::thread::scope(|scope| {
            [1, 2]
                .map(|seed| scope.spawn(move || check(seed)))
                .into_iter()
                .try_for_each(|thread| thread.join().unwrap())
        })
    });
}

#[test]
fn one_thread_reads_what_several_do() {
    fixtures::check_each(|path| {
        let [one, several] = [1, 3].map(|threads| -> Result<Vec<Tensor>> {
            let options = OpenOptions::new().context(Context::new().with_threads(threads));
            let archive = options.open(path)?;
            Ok(fixtures::readable(&archive)?.into_iter().map(|(_, tensor)| tensor).collect())
        });
        if one.unwrap() == several.unwrap() { Ok(()) } else { Err("the arrays differ".into()) }
    });
}
