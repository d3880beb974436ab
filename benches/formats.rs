//! `cargo bench -p zt-benches [FILTER]`: every reader and writer, on one thread.
//!
//! The `written` and `arrays` groups make their own data. The `files` and `h264` groups read the
//! full-size files that `cargo xtask bench` has made with the reference libraries, if it has.

use std::path::{Path, PathBuf};
use std::time::Duration;

use criterion::{Criterion, Throughput};
use zt::{Archive, Context, Format, IntoSource, OpenOptions, Result, SaveOptions, Source, Tensor};

fn context() -> Context {
    Context::new().with_threads(1)
}

fn open(input: impl IntoSource) -> Result<Archive> {
    OpenOptions::new().context(context()).open(input)
}

/// Reads every entry, and gives the number of bytes decoded.
fn read_all(input: impl IntoSource) -> Result<u64> {
    open(input)?.entries().iter().map(|entry| Ok(entry.read()?.bytes().len() as u64)).sum()
}

/// Times `work`, once it has been seen to succeed and has said how many bytes it handles.
fn time(
    criterion: &mut Criterion,
    group: &str,
    name: &str,
    work: impl Fn() -> Result<u64>,
) -> Result<()> {
    let mut group = criterion.benchmark_group(group);
    group
        .throughput(Throughput::Bytes(work()?))
        .bench_function(name, |bencher| bencher.iter(&work));
    Ok(())
}

fn noise(index: usize) -> f32 {
    (index.wrapping_mul(0x9e37_79b9) >> 13 & 0xff) as f32 / 255.0 - 0.5
}

fn written(criterion: &mut Criterion) -> Result<()> {
    let picture = |shape: &[usize]| {
        let level = |at: usize| (128.0 + 100.0 * (at as f32 / 997.0).sin() + 8.0 * noise(at)) as u8;
        Tensor::from_vec(shape, (0..shape.iter().product()).map(level).collect())
    };
    let samples = (0..180 * 44_100 * 2)
        .map(|at| (9000.0 * ((at / 2 % 44_100) as f32 / 16.0).sin() + 200.0 * noise(at)) as i16);
    let sound = Tensor::from_vec(&[180 * 44_100, 2], samples.collect())?;
    for format in OpenOptions::new().registry().formats().filter(|format| format.can_write()) {
        let options = SaveOptions::new().context(context()).format(format.name());
        let (tensor, options) = match format.name() {
            "wav" | "flac" => (sound.clone(), options.sample_rate(44_100)),
            "apng" => (picture(&[8, 256, 256, 3])?, options),
            "gif" => (picture(&[768, 1024])?, options),
            "ico" => (picture(&[256, 256, 4])?, options),
            "xbm" => (
                Tensor::from_vec(
                    &[768, 1024],
                    (0..768 * 1024).map(|at| noise(at) > 0.0).collect(),
                )?,
                options,
            ),
            _ => (picture(&[768, 1024, 3])?, options),
        };
        let source = Source::from_bytes(options.encode(&tensor)?)
            .with_name(format!("a.{}", format.extensions()[0]));
        let len = tensor.bytes().len() as u64;
        time(criterion, "written/encode", format.name(), || options.encode(&tensor).map(|_| len))?;
        time(criterion, "written/decode", format.name(), || read_all(&source))?;
    }
    Ok(())
}

fn arrays(criterion: &mut Criterion) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [npy, npz, small] = ["a.npy", "a.npz", "small.npy"].map(|name| folder.path().join(name));
    let array = Tensor::from_vec(&[1 << 17, 1024], (0..1 << 27).map(noise).collect())?;
    zt::save(&npy, &array)?;
    zt::save(&npz, array)?;
    zt::save(&small, Tensor::from_vec(&[16], vec![1.0_f32; 16])?)?;
    time(criterion, "arrays", "npy, 512 MiB", || read_all(&npy))?;
    time(criterion, "arrays", "npy, 64 bytes", || read_all(&small))?;
    time(criterion, "arrays", "npz, 512 MiB", || read_all(&npz))?;
    time(criterion, "arrays", "npz, 100 rows", || {
        Ok(open(&npz)?.primary()?.select(5000..5100)?.read()?.bytes().len() as u64)
    })
}

fn files(criterion: &mut Criterion, folder: &Path) -> Result<()> {
    let mut paths =
        folder.read_dir()?.map(|item| Ok(item?.path())).collect::<Result<Vec<PathBuf>>>()?;
    paths.retain(|path| path.is_file());
    paths.sort();
    for path in paths {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        // The size on disk stands in, so that a filter spares the time of decoding the others.
        let len = path.metadata()?.len();
        let mut group = criterion.benchmark_group("files");
        group.throughput(Throughput::Bytes(len));
        group.bench_function(&*name, |bencher| {
            bencher.iter(|| read_all(&path).expect("a readable file"))
        });
    }
    Ok(())
}

fn h264(criterion: &mut Criterion, clip: &Path) -> Result<()> {
    for decoder in ["built in"].into_iter().chain(cfg!(feature = "ffmpeg").then_some("ffmpeg")) {
        let format = zt::video::Mp4::new().builtin_only(decoder == "built in");
        let source = Source::open(clip)?;
        for (name, selection) in [("all frames", ":"), ("16 spaced frames", "::19")] {
            let read = || format.open(&source, &context())?.primary()?.select(selection)?.read();
            let name = format!("h264/{decoder}, {name}");
            criterion
                .bench_function(&name, |bencher| bencher.iter(|| read().expect("a readable clip")));
        }
    }
    Ok(())
}

fn main() -> Result<()> {
    let brief = Criterion::default().sample_size(10).warm_up_time(Duration::from_millis(200));
    let criterion = &mut brief.measurement_time(Duration::from_secs(1)).configure_from_args();
    written(criterion)?;
    arrays(criterion)?;
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).with_file_name("bench/data/x1");
    if folder.join("clip.mp4").exists() {
        h264(criterion, &folder.join("clip.mp4"))?;
    }
    if folder.exists() {
        files(criterion, &folder)?;
    } else {
        eprintln!(
            "for the formats that zt does not write, run `cargo xtask bench` first: it makes their files"
        );
    }
    criterion.final_summary();
    Ok(())
}
