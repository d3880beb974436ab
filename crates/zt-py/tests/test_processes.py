"""The GIL, signals, forks, torch and the examples."""

import doctest
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import zt

EXAMPLES = Path(__file__).parents[1] / "examples"

needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork and POSIX signals")


def run_example(name, folder):
    return subprocess.run(
        [sys.executable, EXAMPLES / name, folder], capture_output=True, text=True, timeout=240
    )


@pytest.fixture
def classes(tmp_path, noise):
    for name in ("cat/0.png", "cat/1.jpg", "dog/0.png"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        zt.save(tmp_path / name, noise(20, 30, 3))
    return tmp_path


@needs_fork
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_from_another_thread_stops_a_batch(run_script, threads):
    # The batch would take many minutes, and the timer's thread runs only if the GIL is released.
    script = """
        import os, signal, sys, threading, numpy as np, zt
        signal.signal(signal.SIGINT, signal.default_int_handler)
        png = zt.encode(np.zeros((2000, 2000, 3), "u1"), "png")
        sources = [png] * 300_000
        try:
            threading.Timer(1, os.kill, (os.getpid(), signal.SIGINT)).start()
            zt.load_batch(sources, (2, 2), on_error="skip", threads=int(sys.argv[1]))
        except KeyboardInterrupt:
            print("interrupted", zt.load(png).shape)
    """
    assert run_script(script, threads) == "interrupted (2000, 2000, 3)"


@needs_fork
def test_forked_workers_use_threads_and_the_parents_files(run_script, tmp_path):
    script = """
        import multiprocessing, sys, numpy as np, zt
        rows = np.arange(3 << 20).reshape(768, -1)
        zt.save(sys.argv[1], rows)
        entries = [zt.open(source, threads=2)["data"] for source in (sys.argv[1], open(sys.argv[1], "rb"))]
        pngs = [zt.encode(np.full((9, 9), level, "u1"), "png") for level in range(8)]

        def work(_):
            levels = zt.load_batch(pngs, (2, 2), threads=2).array[:, 0, 0, 0].tolist()
            whole = all(np.array_equal(entry[...], rows) for entry in entries)
            parts = all(entry[row][0] == rows[row, 0] for entry in entries for row in range(768))
            return levels == list(range(8)) and whole and parts

        assert work(0)
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map(work, range(4)))
    """
    assert run_script(script, tmp_path / "a.npy") == str([True] * 4)


def test_importing_needs_only_numpy(run_script):
    script = "import sys, zt; print({'torch', 'ray', 'ml_dtypes', 'PIL'} & set(sys.modules))"
    assert run_script(script) == "set()"


def test_torch_shares_the_result():
    torch = pytest.importorskip("torch")
    result = zt.load(zt.encode(np.zeros(2, "f4"), "npy"))
    torch.from_numpy(result)[0] = 1
    torch.from_dlpack(result)[1] = 2
    assert result.tolist() == [1, 2]
    assert zt.load(zt.encode(torch.arange(4)[::2], "npy")).tolist() == [0, 2]


def test_the_dataset_example_loads_in_workers_and_passes_errors_on(classes):
    pytest.importorskip("torch")
    assert run_example("torch_dataset.py", classes).stdout == "(3, 3, 224, 224) torch.uint8 [0, 0, 1]\n"
    (classes / "dog" / "1.png").write_bytes(b"junk")
    assert "DamagedError: Caught DamagedError" in run_example("torch_dataset.py", classes).stderr


def test_the_audit_example_finds_the_bad_file(classes):
    (classes / "cut.png").write_bytes((classes / "dog" / "0.png").read_bytes()[:200])
    (classes / "notes.txt").write_text("notes")
    done = run_example("audit_folder.py", classes)
    assert done.returncode == 1 and "cut.png" in done.stderr
    assert done.stdout.split() == "1 bad 1 jpeg 1 other 2 png".split()


def test_the_package_docstring_runs():
    assert tuple(doctest.testmod(zt)) == (0, 4)


def test_the_package_runs_the_command(classes):
    def run(*arguments):
        return subprocess.run(
            [sys.executable, "-m", "zt", *arguments], capture_output=True, text=True, timeout=240
        )

    done = run("info", "--json", classes / "cat" / "0.png")
    assert (done.returncode, json.loads(done.stdout)["entries"][0]["shape"]) == (0, [20, 30, 3])
    assert (run("verify", classes / "gone.png").returncode, run("--no-such-flag").returncode) == (1, 2)
