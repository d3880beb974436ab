"""zt reads what the `gguf` package writes."""

import hashlib
import json

import gguf
import numpy as np

PLAIN = {
    "F16": "float16",
    "BF16": "bfloat16",
    "F32": "float32",
    "F64": "float64",
    "I8": "int8",
    "I16": "int16",
    "I32": "int32",
    "I64": "int64",
}


def test_every_ggml_type_keeps_its_blocks(zt, tmp_path):
    rng = np.random.default_rng(0)
    writer = gguf.GGUFWriter(tmp_path / "all.gguf", "llama")
    wanted = []
    for kind, (elements, size) in gguf.GGML_QUANT_SIZES.items():
        blocks = rng.integers(0, 256, (3, 5 * size), "u1")
        writer.add_tensor(kind.name, blocks, raw_dtype=kind)
        dtype = PLAIN.get(kind.name, kind.name.lower())
        wanted.append((kind.name, dtype, [3, 5 * elements], hashlib.sha256(blocks).hexdigest()))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()

    entries = json.loads(zt("info", "--json", "--sha256", tmp_path / "all.gguf"))["entries"]
    assert [(e["name"], e["dtype"], e["shape"], e["sha256"]) for e in entries] == wanted
