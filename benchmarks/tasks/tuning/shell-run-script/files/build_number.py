import zlib

RELEASE = b"autumn-release"

print("build", zlib.crc32(RELEASE) % 900 + 100)
