"""The CPU's own work on a full frame before its first send, against one copy of the image."""

import statistics

from .harness import TARGET, Targets, run, scratch, shared_memory

IMAGE = "4096x4096"
FRAMES = 5


def main() -> None:
    """Draws a small cube of fog that fills the picture, on two ranks."""
    folder, targets = scratch("readback"), Targets()
    volume = folder / "fog_8x8x8_uint8.raw"
    volume.write_bytes(bytes([200]) * 8**3)
    example = TARGET / "release/examples/first_send"
    job = [example, volume, IMAGE, FRAMES, 1, "gpu"]
    printed = run([*shared_memory(2, "--bind-to none"), *job], folder)
    frames = [[float(ms) for ms in line.split()] for line in printed.splitlines()]
    rendering, posting, memcpy = (statistics.median(own) for own in zip(*frames, strict=True))
    detail = f"rendering {rendering:.2f} ms, posting {posting:.2f} ms, memcpy {memcpy:.1f} ms"
    targets.at_most(f"{IMAGE}, CPU / memcpy", (rendering + posting) / memcpy, 0.25, detail)
    targets.finish()


main()
