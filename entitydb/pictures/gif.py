"""Write a GIF a frame at a time. Pillow's own writer holds every frame in memory."""

import struct
from collections.abc import Iterable
from typing import IO

from PIL import GifImagePlugin, Image, ImageChops

_LOOP_FOREVER = b"!\xff\x0bNETSCAPE2.0\x03\x01\x00\x00\x00"
_KEEP_FRAME = 1


def write_gif(file: IO[bytes], frames: Iterable[Image.Image], fps: int) -> None:
    """Write RGB frames of one size as an endless loop. Each stores only the pixels that changed."""
    before = None
    for number, frame in enumerate(frames):
        if before is None:
            file.write(b"GIF89a" + struct.pack("<HHBBB", *frame.size, 0x70, 0, 0) + _LOOP_FOREVER)
        patch, corner, clear = _patch(frame, before)
        # Delays are in hundredths of a second; rounding the running total keeps the rate true.
        delay = round(100 * (number + 1) / fps) - round(100 * number / fps)
        options = {"duration": 10 * delay, "disposal": _KEEP_FRAME, "include_color_table": True}
        if before is not None:
            options["transparency"] = clear
        blocks = GifImagePlugin.getdata(patch, corner, **options)
        file.writelines(blocks)
        blocks.clear()  # Pillow keeps the list on a class, which only a full collection frees
        before = frame
    file.write(b";")


def _patch(
    frame: Image.Image, before: Image.Image | None
) -> tuple[Image.Image, tuple[int, int], int]:
    """Give the part of a frame that changed, its corner, and its see-through palette entry."""
    if before is None:
        return _quantized(frame), (0, 0), 0
    red, green, blue = ImageChops.difference(frame, before).split()
    change = ImageChops.lighter(ImageChops.lighter(red, green), blue)
    box = change.getbbox() or (0, 0, 1, 1)
    patch = _quantized(frame.crop(box))
    palette = patch.getpalette() or []
    clear = len(palette) // 3
    patch.putpalette([*palette, 0, 0, 0])
    patch.paste(clear, mask=change.crop(box).point([255] + [0] * 255))
    return patch, box[:2], clear


def _quantized(image: Image.Image) -> Image.Image:
    # Median cut gives a colour that fills a large area an entry of its own, so what a moving
    # shape uncovers matches the background around it.
    return image.quantize(255, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE)
