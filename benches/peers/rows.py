"""Every row, by name."""

from __future__ import annotations

from peers import arrays, media, pictures
from peers.row import Row

ROWS: dict[str, Row] = arrays.ROWS | pictures.ROWS | media.ROWS
