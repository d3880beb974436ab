"""Every row, by name."""

from __future__ import annotations

from peers import arrays, jobs, media, pictures, science, volumes, weights
from peers.row import Row

ROWS: dict[str, Row] = (
    jobs.ROWS | arrays.ROWS | weights.ROWS | pictures.ROWS | media.ROWS | volumes.ROWS | science.ROWS
)
