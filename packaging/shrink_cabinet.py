#!/usr/bin/env python3
"""Compresses a cabinet of one MSZIP folder again, in place: shrink_cabinet.py FILE

wixl compresses each 32 KiB block by itself. [MS-MCI] lets a block refer to the one before it, which
makes the installer as small as the zip. The layout is that of [MS-CAB].
"""

import struct
import sys
import zlib
from pathlib import Path

SIZE_OFFSET = 8
# The numbers of folders and of files, the flags, and past the set's two numbers the one folder:
# where its blocks begin, how many there are, and their compression.
LAYOUT = struct.Struct("<26xHHH4xIHH")
# A checksum, which may be zero, and the block's packed and plain sizes.
BLOCK = struct.Struct("<IHH")
MSZIP = 1
SIGNATURE = b"CK"
RAW_DEFLATE = -15


def shrunk(cabinet: bytes) -> bytearray:
    folders, _, flags, place, blocks, compression = LAYOUT.unpack_from(cabinet)
    if (folders, flags, compression) != (1, 0, MSZIP):
        raise ValueError("the cabinet is not one plain folder of MSZIP")

    result = bytearray(cabinet[:place])
    history = b""
    for _ in range(blocks):
        _, size, _ = BLOCK.unpack_from(cabinet, place)
        place += BLOCK.size + size
        deflated = cabinet[place - size + len(SIGNATURE) : place]
        plain = zlib.decompressobj(RAW_DEFLATE, history).decompress(deflated)

        packer = zlib.compressobj(zlib.Z_BEST_COMPRESSION, wbits=RAW_DEFLATE, zdict=history)
        packed = SIGNATURE + packer.compress(plain) + packer.flush()
        result += BLOCK.pack(0, len(packed), len(plain)) + packed
        history = plain
    struct.pack_into("<I", result, SIZE_OFFSET, len(result))
    return result


if __name__ == "__main__":
    file = Path(sys.argv[1])
    file.write_bytes(shrunk(file.read_bytes()))
