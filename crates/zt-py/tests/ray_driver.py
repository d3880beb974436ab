"""Reads a folder on a local Ray instance and pickles the rows: ray_driver.py FOLDER OUTPUT."""

import importlib.util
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


def collect_shards(folder):
    shards = [folder / "a.tar", folder / "b.zip", folder / "cut.tar"]
    small = {"tensor": True, "resize": (4, 6), "on_error": "skip"}
    rows = {"members": zt.ray.read(shards, members=True, on_error="skip").take_all()}
    samples = zt.ray.read(shards, members="png", **small).materialize()
    rows["batches"] = list(samples.iter_batches(batch_size=100))
    # Ray's torch batches import Ray Train, which needs pydantic.
    if importlib.util.find_spec("torch") and importlib.util.find_spec("pydantic"):
        tensors = samples.select_columns(["array"]).iter_torch_batches(batch_size=100)
        rows["torch"] = [batch["array"].numpy() for batch in tensors]
    samples.write_parquet(str(folder / "written"))
    rows["parquet"] = ray.data.read_parquet(str(folder / "written")).take_all()
    table = ray.data.read_parquet(str(folder / "files.parquet")).materialize()
    rows["decoded"] = zt.ray.decode(table, "image", **small).take_all()
    rows["objects"] = zt.ray.decode(table, "image", on_error="skip").take_all()
    rows["sound"] = zt.ray.read(folder / "sound", "audio", tensor=True, override_num_blocks=1).take_all()
    return rows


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
    rows.update(collect_shards(folder.parent))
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
