"""Compressed bytes, unpacked as a stream. Damage anywhere in them is an error."""

import gzip
import io
import lzma
import sys
from typing import IO, Any

import pyarrow as pa

# A zstd file may open with a frame that is to be skipped, as pzstd's do.
SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bz2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}

_LARGEST_WINDOW_BITS = 31


def decompressed(stream: IO[bytes], kind: str) -> Any:
    if kind == "gzip":
        return gzip.open(stream)
    if kind == "bz2":
        return pa.CompressedInputStream(stream, kind)
    if kind == "xz":
        return io.BufferedReader(_Members(stream, lzma.LZMADecompressor, lzma.LZMAError))
    if sys.version_info >= (3, 14):
        from compression import zstd
    else:
        from backports import zstd

    window: dict[int, int] = {zstd.DecompressionParameter.window_log_max: _LARGEST_WINDOW_BITS}
    members = _Members(stream, lambda: zstd.ZstdDecompressor(options=window), zstd.ZstdError)
    return io.BufferedReader(members)


class _Members(io.RawIOBase):
    """Streams laid end to end. `lzma.open` takes a damaged or padded one for the file's end."""

    def __init__(self, stream: IO[bytes], new_decoder: Any, damage: type[Exception]) -> None:
        self.stream, self.new_decoder, self.damage = stream, new_decoder, damage
        self.decoder = new_decoder()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        text = b""
        while not text:
            if self.decoder.eof:
                if not (data := self._next_member()):
                    return 0
                self.decoder = self.new_decoder()
            elif not self.decoder.needs_input:
                data = b""
            elif not (data := self.stream.read(1 << 17)):
                raise EOFError("it ends inside a compressed stream")
            try:
                text = self.decoder.decompress(data, len(buffer))
            except self.damage as error:
                raise OSError(str(error)) from error
        buffer[: len(text)] = text
        return len(text)

    def _next_member(self) -> bytes:
        """Its first bytes, past any padding."""
        data = self.decoder.unused_data.lstrip(b"\0")
        while not data and (more := self.stream.read(1 << 17)):
            data = more.lstrip(b"\0")
        return data
