"""The figures of docs/video.md, through the command itself. Run with `make video-study`.

The folder that SSCTV_MIRROR names must hold `bikes.mp4` and, in `clips/`, `tennis.zip`,
`shop.avi` and `escalator.avi`.
"""

import json
import sys
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import av
import cv2
import numpy as np
from PIL import Image
from skimage import data as photographs

from parts import MIRROR, SSCTV, Row, measure, run_parts, unit
from ssctv_cli.core.metrics import psnr
from ssctv_cli.core.registration import dense_flow, warped
from ssctv_cli.core.types import Array
from ssctv_cli.files.video import open_video

ONE_THREAD = {"OPENCV_FOR_THREADS_NUM": "1"}
COPY = """
import sys, av
from ssctv_cli.files.images import picture, png
with av.open(sys.argv[1]) as source, av.open(sys.argv[2], "w") as output:
    video = source.streams.video[0]
    settings = {"preset": "veryfast", "crf": "16"}
    stream = output.add_stream("libx264", 25, settings, width=video.width, height=video.height)
    for frame in source.decode(video):
        frame.pict_type = 0
        output.mux(stream.encode(frame))
        if sys.argv[3] == "folder":
            pixels = frame.to_ndarray(format="rgb24")
            open(sys.argv[2] + ".png", "wb").write(png.encode(picture.Picture(pixels, 255)))
    output.mux(stream.encode())
"""


def tennis() -> Array:
    with zipfile.ZipFile(MIRROR / "clips/tennis.zip") as files:
        return np.array([Image.open(files.open(f"tennis/{t:05}.png")) for t in range(70)])


def frames_of(path: Path, size: tuple[int, int] | None = None) -> Array:
    return np.array([frame.pixels for frame in open_video(path).frames(size)])


def write(path: Path, frames: Iterable[Array], *, lossless: bool) -> Path:
    frames = iter(frames)
    first = next(frames)
    codec, layout = ("ffv1", "bgr0") if lossless else ("libx264", "yuv420p")
    settings = {} if lossless else {"preset": "veryfast"}
    with av.open(str(path), "w") as file:
        size = {"height": first.shape[0], "width": first.shape[1]}
        stream = file.add_stream(codec, 25, settings, pix_fmt=layout, **size)
        for part in ([first], frames):
            for pixels in part:
                file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        file.mux(stream.encode())
    return path


def logo(height: int, width: int, share: float = 1 / 7) -> Array:
    mask = np.zeros((height, width), bool)
    mask[height // 10 :, 3 * width // 4 :][: int(share * height), : int(share * width)] = True
    return mask


def overlays(count: int, height: int, width: int) -> Array:
    """A logo and a subtitle, which stay in place."""
    mask = logo(height, width)
    mask[4 * height // 5 :, width // 4 :][: height // 14, : width // 2] = True
    return np.array([mask] * count)


def ellipse(count: int, height: int, width: int) -> Array:
    """It crosses the frame on a wavy path."""
    t, (y, x) = np.linspace(0, 1, count)[:, None, None], np.ogrid[:height, :width]
    down, across = y - height * (0.5 + 0.15 * np.sin(6 * t)), x - width * (0.2 + 0.6 * t)
    return np.hypot(down / (3 / 16), across / (1 / 8)) < height


def for_a_while(count: int, height: int, width: int) -> Array:
    """The overlays, in the middle third of the clip."""
    return overlays(count, height, width) & (3 * np.arange(count) // count == 1)[:, None, None]


def footage() -> dict[str, Array]:
    still = cv2.resize(photographs.coffee(), (240, 160), interpolation=cv2.INTER_AREA)
    grain = np.random.default_rng(0).normal(0, 2, (40, *still.shape))
    return {
        "tennis": tennis()[:50],
        "bikes": frames_of(MIRROR / "bikes.mp4", (184, 432))[140:187],
        "shop": frames_of(MIRROR / "clips/shop.avi")[:60],
        "escalator": frames_of(MIRROR / "clips/escalator.avi")[:60],
        "a still scene": np.rint(still + grain).clip(0, 255).astype(np.uint8),
    }


def cases() -> Iterator[tuple[str, str, Array, Array]]:
    for name, frames in (clips := footage()).items():
        for draw in (overlays, ellipse, for_a_while):
            yield name, draw.__name__, frames, draw(*frames.shape[:3])
    held = clips["tennis"].repeat(2, axis=0)
    yield "tennis, each frame twice", "overlays", held, overlays(*held.shape[:3])


def flicker(truth: Array, frames: Array, holes: Array) -> float:
    """The mean change in the holes from frame to frame, in levels, along the true motion."""
    grey, changes = truth.mean(axis=3).astype(np.uint8), []
    for t in range(len(frames) - 1):
        following = warped(frames[t + 1], dense_flow(grey[t], grey[t + 1], finest=0))
        changes.append(cv2.absdiff(frames[t], following)[holes[t]])
    return float(np.concatenate(changes).mean())


def quality() -> Iterator[Row]:
    """Lossless clips, repaired with the default options."""
    for name, damage, truth, holes in cases():
        with TemporaryDirectory() as temporary:
            folder = Path(temporary)
            clip = write(folder / "a.mkv", truth * ~holes[..., None], lossless=True)
            np.save(mask := folder / "mask.npy", holes)
            out = folder / "out"
            usage, _ = measure(*SSCTV, "repair", clip, "--mask", mask, "--out", out, **ONE_THREAD)
            restored = frames_of(out / "restored.mkv")
            expected = json.loads((out / "summary.json").read_text())["expected_psnr"]
        pairs = zip(truth, holes.view(np.uint8), strict=True)
        telea = np.array([cv2.inpaint(*pair, 3, cv2.INPAINT_TELEA) for pair in pairs])
        yield {
            "clip": name,
            "holes": damage,
            "psnr": psnr(truth, restored, holes, 255),
            "expected": expected,
            "telea": psnr(truth, telea, holes, 255),
            "flicker": flicker(truth, restored, holes),
            "flicker_truth": flicker(truth, truth, holes),
            "flicker_telea": flicker(truth, telea, holes),
            "seconds_a_frame": usage["cpu_seconds"] / len(truth),
            "G_a_frame": usage["cpu_seconds"] / unit() / len(truth),
        }


def burst(name: str, seed: int) -> tuple[Array, Array, Array]:
    """Five shots with perspective jitter: empty, with two passers-by each, and where those are."""
    rng, photo = np.random.default_rng(seed), getattr(photographs, name)()
    height, width = np.subtract(photo.shape[:2], 24).tolist()
    corners = np.array([[0, 0], [width, 0], [0, height], [width, height]], np.float32)
    (y, x), shots = np.ogrid[:height, :width], []
    for _ in range(5):
        moved = (corners + 12 + rng.uniform(-5, 5, (4, 2))).astype(np.float32)
        view = cv2.getPerspectiveTransform(moved, corners)
        shot = cv2.warpPerspective(photo, view, (width, height), flags=cv2.INTER_CUBIC)
        shot = shot * rng.uniform(0.92, 1) + rng.normal(0, 1.5, shot.shape)
        shots.append(np.rint(shot).clip(0, 255).astype(np.uint8))
    empty, busy = np.array(shots), np.array(shots)
    people = np.zeros(empty.shape[:3], bool)
    for shot in 2 * list(range(5)):
        down, across = rng.uniform(0.15, 0.85, 2) * (height, width)
        body = np.hypot((y - down) / 0.13, (x - across) / 0.05) < height
        clothes = np.roll(photographs.immunohistochemistry(), rng.integers(512, size=3), (0, 1, 2))
        busy[shot][body] = (cv2.resize(clothes, (width, height)) * rng.uniform(0.2, 1, 3))[body]
        people[shot] |= body
    return empty, busy, people


def bursts() -> Iterator[Row]:
    """`--find-holes` on imitated handheld bursts."""
    for name in ("astronaut", "chelsea", "coffee"):
        empty, busy, people = burst(name, 0)
        with TemporaryDirectory() as temporary:
            folder = Path(temporary)
            np.save(folder / "shots.npy", busy)
            measure(*SSCTV, "repair", folder / "shots.npy", "--find-holes", "--out", folder / "out")
            restored = np.load(folder / "out/restored.npy")
        yield {
            "scene": name,
            "psnr_before": psnr(empty, busy, people, 255),
            "psnr": psnr(empty, restored, people, 255),
            "psnr_elsewhere": psnr(empty, restored, ~people, 255),
        }


def with_logo(count: int, size: tuple[int, int], output: str, shown: int | None = None) -> Row:
    """`tennis`, back and forth as H.264, beside only decoding it and writing the same output.

    The logo is `shown` in so many of the frames, or in all.
    """
    frames = tennis()
    frames = np.concatenate([frames, frames[-2:0:-1]])
    with TemporaryDirectory() as temporary:
        folder = Path(temporary)
        played = (cv2.resize(frames[t % len(frames)], size[::-1]) for t in range(count))
        clip = write(folder / "a.mp4", played, lossless=False)
        hole = Image.fromarray(logo(*size, share=1 / 14))
        hole.save(mask := folder / "mask.png")
        if shown:
            masks = (np.array(hole.convert("RGB")) * (t < shown) for t in range(count))
            mask = write(folder / "mask.mkv", masks, lossless=True)
        copy, _ = measure(sys.executable, "-c", COPY, clip, folder / "copy.mp4", output)
        usage, _ = measure(*SSCTV, "repair", clip, "--mask", mask, "--out", folder / output)
    row = {"frames": count, "height": size[0], "width": size[1], "out": output}
    return row | usage | {"times_a_copy": usage["cpu_seconds"] / copy["cpu_seconds"]}


def full_hd() -> Iterator[Row]:
    """Five seconds, with the frames and the report, and as a clip alone."""
    for output in ("folder", "clip.mp4"):
        yield with_logo(125, (1080, 1920), output)


def length() -> Iterator[Row]:
    """One minute and ten, with the logo in the first 16 seconds."""
    for count in (1500, 15_000):
        yield with_logo(count, (144, 256), "clip.mp4", shown=400)


if __name__ == "__main__":
    run_parts(Path("results/video"), quality, bursts, full_hd, length)
