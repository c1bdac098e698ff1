"""Zstandard, which the standard library has from Python 3.14."""

import sys

if sys.version_info >= (3, 14):
    import zipfile

    from compression.zstd import ZstdError, compress, decompress
else:
    from backports.zstd import ZstdError, compress, decompress, zipfile

__all__ = ["ZstdError", "compress", "decompress", "zipfile"]
