"""The installed wheel brings its own FFmpeg, and keeps it apart from any other."""

import importlib.util
import subprocess
import sys
from pathlib import Path

import pytest

PACKAGE = importlib.util.find_spec("zt")
LIBRARIES = Path(PACKAGE.origin).resolve().parent / "zt-ffmpeg" if PACKAGE and PACKAGE.origin else None

pytestmark = pytest.mark.skipif(
    not (LIBRARIES and LIBRARIES.exists()), reason="zt is not from the default wheel"
)

# PyAV's FFmpeg is made global, where a symbol of the same name and version would win over zt's own.
PROGRAM = """
import os, sys
import numpy as np
flags = sys.getdlopenflags()
sys.setdlopenflags(flags | os.RTLD_GLOBAL)
import av
sys.setdlopenflags(flags)
import zt

def mapped():
    return {line.split(None, 5)[-1].strip() for line in open("/proc/self/maps")}

assert not any("zt-ffmpeg" in path for path in mapped())
for path in sys.argv[1:]:
    with av.open(path) as movie:
        theirs = np.stack([frame.to_ndarray(format="rgb24") for frame in movie.decode(video=0)])
    assert np.abs(zt.load(path).astype(int) - theirs).mean() < 2
print(*{os.path.dirname(path) for path in mapped() if "-zt.so" in path})
"""


def test_it_loads_its_own_libraries_late_and_beside_pyav(fixtures):
    clips = [fixtures / "video" / f"needs_ffmpeg_{codec}.mp4" for codec in ("hevc", "av1")]
    done = subprocess.run(
        [sys.executable, "-c", PROGRAM, *clips], capture_output=True, text=True, timeout=120
    )
    assert (done.stderr, done.stdout.strip()) == ("", str(LIBRARIES))


def test_it_has_the_licences_and_the_recipe():
    assert "GNU LESSER GENERAL PUBLIC LICENSE" in (LIBRARIES / "FFmpeg-LGPL-2.1.txt").read_text()
    assert "--enable-gpl" not in (LIBRARIES / "recipe.sh").read_text()
    (notices,) = LIBRARIES.parents[1].glob("zt_io-*.dist-info/licenses/THIRD-PARTY.txt")
    assert "Cisco Systems" in notices.read_text()


def test_it_installs_the_command(fixtures):
    command = [Path(sys.executable).with_name("zt"), "verify", fixtures / "video" / "needs_ffmpeg_vp9.webm"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert done.returncode == 0, done.stderr
