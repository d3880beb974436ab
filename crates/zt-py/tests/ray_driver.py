"""Reads a folder on a local Ray instance and pickles the rows: ray_driver.py FOLDER OUTPUT."""

import os
import pickle
import sys
import time
from pathlib import Path

import fsspec.implementations.dirfs
import ray
import zt


def with_worker(row):
    time.sleep(0.3)
    return {"path": row["path"], "worker": os.getpid()}


def collect(folder):
    rooted = fsspec.implementations.dirfs.DirFileSystem(str(folder.parent), fsspec.filesystem("file"))
    skipping = {"on_error": "skip", "override_num_blocks": 4}
    rows = {
        mode: zt.ray.read(folder, mode=mode, **skipping).take_all() for mode in ("load", "probe", "verify")
    }
    rows["fsspec"] = zt.ray.read([folder.name, "missing.png"], filesystem=rooted, **skipping).take_all()
    rows["options"] = zt.ray.read([(folder / "a.png").as_uri()], color="gray", resize=(2, 3)).take_all()
    rows["workers"] = zt.ray.read(folder, **skipping).map(with_worker).take_all()
    try:
        zt.ray.read(folder / "cut.png").take_all()
    except zt.Error as error:
        rows["raised"] = str(error)
    rows["addresses"] = [node["NodeManagerAddress"] for node in ray.nodes()]
    return rows


if __name__ == "__main__":
    # Ray asks a cloud's metadata service about any accelerator that it finds.
    ray.init(
        address="local",
        num_cpus=2,
        num_gpus=0,
        resources={"TPU": 0},
        include_dashboard=False,
        object_store_memory=200 << 20,
    )
    try:
        Path(sys.argv[2]).write_bytes(pickle.dumps(collect(Path(sys.argv[1]))))
    finally:
        ray.shutdown()
