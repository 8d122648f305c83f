"""Writes the test stacks with tifffile and imagecodecs, so that the reader is checked against another's writer."""

import numpy as np
from tifffile import TiffWriter, imwrite

t, c, y, x = np.ogrid[:2, :3, :18, :20]
level = 100 * t + 30 * c + 2 * y + x * x % 7 + x // 4
grey, planes, colour = level[:, 0], level, np.moveaxis(level, 1, -1)


def write(name, data, **options):
    imwrite(name + ".tif", data, **({"photometric": "minisblack", "metadata": None} | options))


write("8-packbits", grey.astype("u1"), compression="packbits", rowsperstrip=5)
write("8-jpeg", grey.astype("u1"), compression="jpeg", compressionargs={"level": 100})
write("8-inverted", 255 - grey.astype("u1"), photometric="miniswhite", compression="zstd")
write("8-palette", 255 - grey.astype("u1"), photometric="palette", colormap=np.tile(257 * np.arange(255, -1, -1, dtype="u2"), (3, 1)), compression="zlib")
write("8-rgb-lzw", colour.astype("u1"), photometric="rgb", compression="lzw", predictor=True)
write("12-packed", 16 * grey.astype("u2"), bitspersample=12)
write("16-big-endian-lzw", 257 * grey.astype("u2"), byteorder=">", compression="lzw", predictor=True, rowsperstrip=7)
write("16-bigtiff-tiles", 257 * grey.astype("u2"), bigtiff=True, tile=(16, 16), compression="zlib", predictor=True)
write("16-rgb-planes", 257 * planes.astype("u2"), photometric="rgb", planarconfig="separate", compression="zlib", rowsperstrip=8)
write("signed", (-100 * grey).astype("i2"), compression="zlib", predictor=True)
write("float-predicted", (grey / 8).astype("f4"), compression="zlib", predictor=True, tile=(16, 16))
write("float64-rgb", colour / 8, photometric="rgb", byteorder=">", compression="lzw", predictor=True)
write("imagej-contiguous", 257 * grey.astype("u2"), imagej=True, truncate=True, metadata={"axes": "TYX", "finterval": 40, "tunit": "ms"})
write("imagej-channels", planes.astype("u1"), imagej=True, compression="zlib", metadata={"axes": "TCYX", "finterval": 0.04})
rainbow = (32767 * (1 + np.cos(np.linspace(0, 6, 256) + np.arange(3)[:, None] * 2))).astype("u2")
write("imagej-rainbow", grey.astype("u1"), imagej=True, compression="zlib", photometric="palette", colormap=rainbow, metadata={"axes": "TYX"})
jumbled = np.tile(257 * (np.arange(256, dtype="u2") * 171 % 256), (3, 1))  # 171 undoes a factor of 3
write("imagej-palette", 3 * grey.astype("u1"), imagej=True, compression="zlib", photometric="palette", colormap=jumbled, metadata={"axes": "TYX"})
write("imagej-depths", planes.astype("u1"), imagej=True, compression="zlib", metadata={"axes": "TZYX"})
write("ome-channels", planes.swapaxes(0, 1).astype("u1"), ome=True, compression="zlib", metadata={"axes": "CTYX", "TimeIncrement": 0.04})
write("shaped-channels", planes.astype("u1"), compression="zlib", metadata={})
with TiffWriter("8-thumbnail.tif") as file:
    file.write(np.zeros((2, 2), "u1"), subfiletype=1, metadata=None)
    for frame in grey.astype("u1"):
        file.write(frame, compression="zlib", metadata=None)
