"""The table, as Markdown."""

from __future__ import annotations

import importlib.metadata
import os
import platform
from pathlib import Path

from peers.measure import Measurement, Outcome

HEADER = "| work | zt | fastest peer | ratio | notes |\n|---|---|---|---|---|"

PEERS = """
numpy pillow imagecodecs simplejpeg numcodecs safetensors ztensor soundfile torchvision torchcodec decord
opencv-python-headless pillow-heif soxr webdataset gguf kornia-rs pyvips tifffile nibabel pydicom
SimpleITK zarr tensorstore
"""


def version(package: str) -> str:
    try:
        return f"{package} {importlib.metadata.version(package)}"
    except importlib.metadata.PackageNotFoundError:
        return f"{package} missing"


def environment() -> str:
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    processor = next(
        (line.split(": ")[1] for line in lines if line.startswith("model name")), platform.machine()
    )
    versions = ", ".join(map(version, PEERS.split()))
    return f"{processor}, {os.cpu_count()} cores; Python {platform.python_version()}, {versions}"


def duration(seconds: float) -> str:
    factor, unit = (1e6, "µs") if seconds < 0.9995e-3 else (1e3, "ms") if seconds < 0.9995 else (1, "s")
    return f"{seconds * factor:.3g} {unit}"


def cost(measurement: Measurement) -> str:
    return f"{duration(measurement.seconds)}, {measurement.peak / 2**20:.0f} MiB"


def misses(outcomes: list[Outcome]) -> str:
    """The rows below their targets, which are for whoever tunes zt and not part of the table."""
    found = [(it.row.title, it.ratio, it.row.target) for it in outcomes]
    return "".join(
        f"\nbelow its target of {target:g}: {title}, at {ratio:.2f}"
        for title, ratio, target in found
        if ratio and target and ratio < target
    )


def line(outcome: Outcome) -> str:
    fastest, ratio = outcome.fastest, outcome.ratio
    others = [f"{name} {duration(found.seconds)}" for name, found in outcome.peers.items() if name != fastest]
    if outcome.row.floor and outcome.floor_seconds:
        others.append(f"{outcome.row.floor[0]} {duration(outcome.floor_seconds)}")
    cells = [
        outcome.row.title,
        cost(outcome.ours),
        f"{fastest}: {cost(outcome.peers[fastest])}" if fastest else "",
        f"{ratio:.2f}" if ratio else "",
        "; ".join([f"**{problem}**" for problem in outcome.problems] + outcome.notes + others),
    ]
    return f"| {' | '.join(cells)} |"
