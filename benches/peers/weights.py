"""Rows for casting and dequantizing checkpoints."""

from __future__ import annotations

from typing import Any

from peers import data
from peers.arrays import BARE_READ, load_all
from peers.row import Row, use


def torch_bfloat16(path: str) -> dict[str, Any]:
    torch = use("torch")
    tensors = use("safetensors.torch").load_file(path)
    return {name: tensor.to(torch.bfloat16).view(torch.int16) for name, tensor in tensors.items()}


def our_bfloat16(path: str) -> dict[str, Any]:
    return {name: array.view("i2") for name, array in load_all(path, dtype="bfloat16").items()}


def gguf_values(path: str) -> dict[str, Any]:
    gguf = use("gguf")
    return {it.name: gguf.dequantize(it.data, it.tensor_type) for it in gguf.GGUFReader(path).tensors}


ROWS = {
    "cast-bfloat16": Row(
        "float32 safetensors as bfloat16, 512 MiB",
        data.CHECKPOINTS["safetensors"],
        our_bfloat16,
        {"safetensors with torch": torch_bfloat16},
        1.5,
        fresh=True,
        floor=BARE_READ,
    ),
    "cast-q4_k": Row(
        "q4_k GGUF as float32, 512 MiB",
        data.QUANTIZED,
        lambda path: load_all(path, dtype="float32"),
        {"gguf": gguf_values},
        6,
    ),
}
