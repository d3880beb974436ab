//! Python environments under the target folder.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::shell::{self, Result, command, run};

const PACKERS: [&str; 2] = ["maturin>=1.9,<2", "wheel>=0.45"];

/// PyPI's torch brings CUDA, and its torchcodec needs an FFmpeg to match.
const TORCH_PEERS: &str =
    "python=3.11 pip ffmpeg pytorch-cpu torchvision torchcodec libtorch=*=cpu*";

pub(crate) struct Environment(PathBuf);

impl Environment {
    fn virtual_at(folder: PathBuf) -> Result<Self> {
        let environment = Self(folder);
        if !environment.python().exists() {
            run(command("python3", "-m venv").arg(&environment.0))?;
        }
        Ok(environment)
    }

    pub(crate) fn for_wheels() -> Result<Self> {
        let environment = Self::virtual_at(shell::target().join("venv"))?;
        run(environment.module("pip install -q").args(PACKERS))?;
        Ok(environment)
    }

    pub(crate) fn for_tests() -> Result<Self> {
        let environment = Self::for_wheels()?;
        run(&mut environment.module("pip install -q -r tests/requirements.txt"))?;
        Ok(environment)
    }

    /// With the torch peers if micromamba can bring them; a run reports the peers that it lacks.
    pub(crate) fn for_benchmarks() -> Result<Self> {
        let folder = shell::target().join("bench/env");
        if !folder.exists() {
            let mut create =
                command("micromamba", &format!("create -q -y -c conda-forge {TORCH_PEERS} -p"));
            if let Err(error) = run(create.arg(&folder)) {
                eprintln!("xtask: going on without the torch peers: {error}");
            }
        }
        let environment = Self::virtual_at(folder)?;
        let requirements =
            fs::read_to_string(shell::root().join("benches/peers/requirements.txt"))?;
        if run(&mut environment.module("pip install -q -r benches/peers/requirements.txt")).is_err()
        {
            for peer in
                requirements.lines().filter(|line| !line.is_empty() && !line.starts_with('#'))
            {
                if let Err(error) = run(environment.module("pip install -q").arg(peer)) {
                    eprintln!("xtask: going on without {peer}: {error}");
                }
            }
        }
        Ok(environment)
    }

    fn python(&self) -> PathBuf {
        self.0.join(if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" })
    }

    pub(crate) fn module(&self, arguments: &str) -> Command {
        command(self.python(), &format!("-m {arguments}"))
    }

    pub(crate) fn install_wheel(&self, wheel: &Path) -> Result {
        run(self.module("pip install -q --force-reinstall --no-deps").arg(wheel))
    }
}
