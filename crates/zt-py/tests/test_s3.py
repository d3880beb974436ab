"""`s3://` URLs against a real server on loopback. Skipped without s3fs and the `minio` command."""

import os
import shutil
import socket
import subprocess
import time

import numpy as np
import pytest
import zt

s3fs = pytest.importorskip("s3fs")

pytestmark = pytest.mark.skipif(not shutil.which("minio"), reason="needs the minio command")


@pytest.fixture
def storage_options(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.lower().endswith("_proxy") or name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    # Neither the client nor the server may ask any other host for credentials or for updates.
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("HOME", str(tmp_path))
    settings = {
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_ROOT_USER": "tester",
        "MINIO_ROOT_PASSWORD": "password",
    }
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    options = {"key": "tester", "secret": "password", "endpoint_url": f"http://{address}"}
    command = ["minio", "server", "--quiet", "--address", address, tmp_path / "store"]
    with subprocess.Popen(command, env={**os.environ, **settings}) as server:
        try:
            for attempts_left in reversed(range(20)):
                try:
                    s3fs.S3FileSystem(**options).mkdir("models")
                    break
                except Exception:
                    if not attempts_left or server.poll() is not None:
                        raise
                    time.sleep(1)
            yield options
        finally:
            server.kill()


def test_a_sharded_model_is_read_from_a_bucket(tmp_path, storage_options):
    weights = {
        f"layer{number}": np.arange(3 << 20, dtype="f4").reshape(768, -1) + number for number in range(3)
    }
    (tmp_path / "model").mkdir()
    zt.save(tmp_path / "model" / "model.safetensors", weights, max_shard_bytes=16 << 20)
    for path in (tmp_path / "model").iterdir():
        s3fs.S3FileSystem(**storage_options).put_file(str(path), f"models/a b/{path.name}")
    url = "s3://models/a b/model.safetensors.index.json"

    loaded = zt.load_all(url, threads=2, storage_options=storage_options)
    assert list(loaded) == list(weights) and all(
        np.array_equal(loaded[name], weights[name]) for name in weights
    )
    part = zt.open(url, dtype="f8", storage_options=storage_options)["layer2"][500, :3]
    assert part.tolist() == weights["layer2"][500, :3].tolist()
    with pytest.raises(zt.NotFoundError):
        zt.load("s3://models/gone.npy", storage_options=storage_options)
    with pytest.raises(zt.AccessError):
        zt.load(url, "layer0", storage_options={**storage_options, "secret": "wrong"})
