"""Tests in this folder pass files between the `zt` command and the reference libraries."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="session")
def zt():
    """Runs the command that ZT_BINARY names, checks its exit status and returns what it printed."""
    binary = os.environ.get("ZT_BINARY", ROOT / "target" / "debug" / "zt")

    def run(*args, status=0):
        done = subprocess.run([binary, *map(str, args)], capture_output=True, text=True, timeout=300)
        assert done.returncode == status, done.stderr
        return done.stdout if status == 0 else done.stdout + done.stderr

    return run


@pytest.fixture(scope="session")
def fixtures():
    return ROOT / "tests" / "fixtures"
