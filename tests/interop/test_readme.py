import re
import runpy
from pathlib import Path

import numpy as np
import pytest

README = (Path(__file__).parents[2] / "README.md").read_text()


@pytest.fixture
def target(fixtures, tmp_path, monkeypatch):
    """Stands in for a clone, and gives its target folder."""
    (tmp_path / "tests").symlink_to(fixtures.parent)
    (tmp_path / "target").mkdir()
    monkeypatch.chdir(tmp_path)
    return tmp_path / "target"


def test_the_commands_run(zt, target):
    for line in re.findall(r"^(?:\$ zt|cargo run -p zt-cli --) (.*)", README, re.M):
        zt(*line.split())
    assert np.load(target / "sample.npy").ndim == 3
    assert np.load(target / "batch.npy").shape[1:] == (224, 224, 3)


def test_the_python_sample_runs(target):
    (target / "sample.py").write_text(re.search(r"```python\n(.*?)```", README, re.S)[1])
    runpy.run_path(str(target / "sample.py"))
    assert np.load(target / "frames.npz")["frames"].shape == (3, 48, 64, 3)
