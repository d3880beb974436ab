//! The command, as a user runs it.
#![cfg(test)]

mod audits;
#[cfg(target_os = "linux")]
mod bombs;
mod convert;
mod pictures;
mod reports;
#[cfg(target_os = "linux")]
mod streams;

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use zt::{Archive, Entry, Tensor};

/// A folder to run the command in.
struct Desk(tempfile::TempDir);

struct Run {
    status: i32,
    out: String,
    err: String,
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Self {
            status: output.status.code().unwrap_or(-1),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }
}

impl Desk {
    fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn save(&self, name: &str, data: impl Into<Archive>) {
        zt::save(self.path(name), data).unwrap();
    }

    fn write(&self, name: impl AsRef<Path>, bytes: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), bytes).unwrap();
    }

    fn copy(&self, fixture_name: &str, name: &str) {
        std::fs::copy(fixture(fixture_name), self.path(name)).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    fn load(&self, name: &str) -> Tensor {
        zt::load(self.path(name)).unwrap()
    }

    fn files(&self) -> usize {
        std::fs::read_dir(&self.0).unwrap().count()
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_zt"));
        command.current_dir(&self.0).args(line.split(' '));
        command
    }

    /// Runs the command after the shell has set `limits`. The status is -1 if a signal ends it.
    #[cfg(unix)]
    fn run_limited(&self, limits: &str, line: &str) -> Run {
        let script = format!("{limits}; exec \"$0\" {line}");
        let mut shell = Command::new("sh");
        shell.current_dir(&self.0).args(["-c", &script, env!("CARGO_BIN_EXE_zt")]);
        shell.output().unwrap().into()
    }

    #[track_caller]
    fn run(&self, line: &str, status: i32) -> Run {
        let run = Run::from(self.command(line).output().unwrap());
        assert_eq!(run.status, status, "zt {line}: {}{}", run.out, run.err);
        run
    }
}

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures").join(name)
}

fn bytes(shape: &[usize], values: impl IntoIterator<Item = u8>) -> Tensor {
    Tensor::from_vec(shape, values.into_iter().collect()).unwrap()
}

fn archive<const N: usize>(arrays: [(&str, Tensor); N]) -> Archive {
    let mut archive = Archive::new();
    arrays
        .into_iter()
        .for_each(|(name, tensor)| archive.push(Entry::from_tensor(name, tensor)).unwrap());
    archive
}
