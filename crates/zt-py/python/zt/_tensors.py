"""torch's tensors and NumPy's arrays over the same memory. Only `to_tensor` imports torch."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from zt._errors import ArgumentTypeError, UnsupportedError


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def to_tensor(array: NDArray[Any] | np.generic, device: Any) -> Any:
    import torch

    array = np.asarray(array)
    dtype = getattr(torch, array.dtype.name, None)
    if not isinstance(dtype, torch.dtype):
        raise UnsupportedError(f"torch has no dtype for {array.dtype}; zt.load reads it as a NumPy array")
    # A view of a mapped file may be laid out in ways that a tensor cannot.
    if not array.dtype.isnative or not array.flags.aligned or any(step < 0 for step in array.strides):
        array = array.astype(array.dtype.newbyteorder("=") if not array.dtype.isnative else array.dtype, "C")
    # torch does not know the types of ml_dtypes, but gives its own the same names and bits.
    bits = array.view(f"i{array.itemsize}") if _is_extension(array.dtype.name) else array
    tensor = torch.from_numpy(bits).view(dtype)
    return tensor if device is None else tensor.to(device)


def to_array(tensor: Any) -> NDArray[Any]:
    torch = sys.modules["torch"]
    if tensor.is_meta:
        raise ArgumentTypeError("a tensor on the meta device has no values to save")
    if tensor.is_quantized or tensor.layout != torch.strided:
        way_out = "dequantize()" if tensor.is_quantized else "to_dense()"
        raise ArgumentTypeError(f"only plain tensors are saved; call {way_out} first")
    tensor = tensor.detach().cpu().resolve_conj().resolve_neg()
    name = str(tensor.dtype).removeprefix("torch.")
    try:
        if not _is_extension(name):
            return np.asarray(tensor.numpy())
        import ml_dtypes

        bits = tensor.view(getattr(torch, f"int{8 * tensor.element_size()}"))
        return np.asarray(bits.numpy().view(getattr(ml_dtypes, name)))
    except (AttributeError, TypeError) as error:
        raise UnsupportedError(f"tensors of {tensor.dtype} cannot be saved") from error


def place_of(tensor: Any) -> tuple[Any, ...]:
    """Equal for tensors that are the very same elements, as tied weights are."""
    return tensor.device, tensor.data_ptr(), tensor.dtype, tensor.shape, tensor.stride()


def _is_extension(name: str) -> bool:
    return name.startswith(("bfloat16", "float8_", "complex32"))
