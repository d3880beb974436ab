//! Every fixture, cut short and mutated.

use std::fs;

use zt::Entry;

use crate::fixtures::{self, Random};

#[test]
fn a_file_cut_short_fails_or_loses_nothing() {
    fixtures::check_each(|path| {
        let bytes = fs::read(path).unwrap();
        let Ok(original) = fixtures::open_as(path, &bytes) else { return Ok(()) };
        let wholes = fixtures::readable(&original).map_err(|error| error.to_string())?;
        let mut random = Random(bytes.len() as u64);
        let ends =
            [1, 2, 3, 5, 9].into_iter().flat_map(|near| [near, bytes.len().saturating_sub(near)]);
        for len in ends
            .chain((0..12).map(|_| random.below(bytes.len())))
            .filter(|len| (1..bytes.len()).contains(len))
        {
            let opened = fixtures::open_as(path, &bytes[..len]);
            if let Some(panic) = crate::exercise(opened.clone()) {
                return Err(format!("cut to {len} bytes: {panic}"));
            }
            let Ok(cut) = opened else { continue };
            let passes = cut.verify().is_ok();
            for (entry, whole) in &wholes {
                let is_right = match cut.entry(entry.name()).and_then(Entry::read) {
                    Ok(found) if found == *whole => true,
                    // With no salvage, only a file that states no length may end early, and says so.
                    Ok(found) if !found.warnings().is_empty() => {
                        !passes && whole.bytes().starts_with(found.bytes())
                    }
                    Ok(found) => fixtures::is_a_whole_shorter_stream(path, &found, whole),
                    Err(_) => !passes,
                };
                if !is_right {
                    return Err(format!(
                        "cut to {len} of {} bytes, {:?} changes unnoticed",
                        bytes.len(),
                        entry.name()
                    ));
                }
            }
        }
        Ok(())
    });
}

#[test]
fn a_mutated_file_causes_no_panic() {
    let rounds = std::env::var("ZT_MUTATIONS").map_or(24, |rounds| rounds.parse().unwrap());
    fixtures::check_each(|path| {
        let original = fs::read(path).unwrap();
        (0..rounds).try_for_each(|seed| {
            let (mut bytes, mut random) = (original.clone(), Random(seed));
            for _ in 0..=random.below(3) {
                // Headers and indexes, where a byte matters most, are at the ends.
                let near = random.below(bytes.len().min(256));
                let at = [near, bytes.len() - 1 - near, random.below(bytes.len())][random.below(3)];
                let value =
                    [0, 0xff, 0x7f, 0x80, bytes[at] ^ 1 << random.below(8)][random.below(5)];
                bytes[at..]
                    .iter_mut()
                    .take([1, 1, 2, 4, 8][random.below(5)])
                    .for_each(|byte| *byte = value);
            }
            crate::exercise(fixtures::open_as(path, &bytes))
                .map_or(Ok(()), |panic| Err(format!("seed {seed}: {panic}")))
        })
    });
}
