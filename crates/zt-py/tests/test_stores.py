"""Zarr stores, and paths that start at the root."""

import numpy as np
import pytest
import zt

GRID = np.arange(120).reshape(12, 10)


@pytest.mark.parametrize(("name", "end"), [("a.zarr", ""), ("plain", "/")])
def test_a_store_opens_by_an_fsspec_url(tmp_path, name, end):
    zt.save(tmp_path / name, {"in/grid": GRID}, format="zarr", chunks=(6, 10))
    (tmp_path / name / "in/grid/c/1/0").unlink()
    assert np.array_equal(zt.load(f"file://{tmp_path}/{name}{end}"), np.where(GRID < 60, GRID, 0))


def test_a_name_may_start_at_the_root(tmp_path):
    zt.save(tmp_path / "a.zarr", {"in/grid": GRID, "other": [1]})
    store = zt.open(tmp_path / "a.zarr")
    assert "/in/grid" in store and np.array_equal(store["/in/grid"][2:4], GRID[2:4])
    assert np.array_equal(zt.load(tmp_path / "a.zarr", "/in/grid"), GRID)
    assert list(zt.load_all(tmp_path / "a.zarr", names="/in")) == ["in/grid"]
