"""Small files that really inflate to gigabytes are refused, with 2 GiB of address space."""

import io
import struct
import sys
import zlib

import numpy as np
import pytest

BLOCK = 1 << 24
LOAD = """
    import resource, sys, zt
    resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (2, 2))  # up to one of these seconds goes on imports
    try:
        zt.load(sys.argv[1])
    except zt.Error as error:
        print(error)
"""


def deflated(head, blocks):
    """A raw deflate stream of `head` and that many blocks of zeros."""
    coder = zlib.compressobj(wbits=-15)
    parts = [coder.compress(part) + coder.flush(zlib.Z_FULL_FLUSH) for part in (head, bytes(BLOCK))]
    return parts[0] + parts[1] * blocks + coder.flush()


def npz(blocks):
    head = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        head, {"descr": "|u1", "fortran_order": False, "shape": (blocks * BLOCK,)}
    )
    data = deflated(head.getvalue(), blocks)
    name = b"a.npy" + struct.pack("<HHQQ", 1, 16, head.tell() + blocks * BLOCK, len(data))
    fields = struct.pack("<5H3I2H", 45, 0, 8, 0, 33, 0, 0xFFFFFFFF, 0xFFFFFFFF, 5, 20)
    member = b"PK\3\4" + fields + name + data
    directory = b"PK\1\2\x2d\0" + fields + bytes(14) + name
    return member + directory + struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, 1, 1, len(directory), len(member), 0)


def png(blocks):
    chunks = [
        b"IHDR" + struct.pack(">II5B", 65535, blocks * BLOCK // 65536, 8, 0, 0, 0, 0),
        b"IDAT\x78\x9c" + deflated(b"", blocks) + struct.pack(">HH", blocks * BLOCK % 65521, 1),
        b"IEND",
    ]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems ignore the cap")
@pytest.mark.parametrize("make", [npz, png])
@pytest.mark.parametrize(("gib", "reason"), [(5, "max_decoded_bytes"), (3, "out of memory")])
def test_a_compression_bomb_is_refused(make, gib, reason, tmp_path, run_script):
    (tmp_path / "bomb").write_bytes(make((gib << 30) // BLOCK))
    assert reason in run_script(LOAD, tmp_path / "bomb")
