"""A clip comes back as it plays."""

from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence
from skimage import data as photos

from ssctv_cli.core.repair.full_size import rounds
from ssctv_cli.files.clips.frames import VideoFrames
from ssctv_cli.files.clips.rewriting import _is_lossless
from ssctv_cli.files.images import png
from ssctv_cli.files.video import open_video

FRAMES = np.array([photos.astronaut()[::4, ::4][:64, 20 + t : 100 + t] for t in range(6)])
HOLES = np.zeros(FRAMES.shape[:3], bool)
for t, hole in enumerate(HOLES):
    hole[8:16, 6 * t : 6 * t + 8] = True
PAINTED = np.where(HOLES[..., None], np.uint8([0, 255, 0]), FRAMES)
STAMPS = [0, 1, 2, 3, 10, 17]


def encode(path, frames, codec, layout, options=None, stamps=None, prepare=None, sound=None):
    with av.open(str(path), "w") as file:
        height, width = frames.shape[1:3]
        stream = file.add_stream(codec, 25, options, height=height, width=width, pix_fmt=layout)
        if prepare:
            prepare(stream)
        audio = sound and file.add_stream(sound, 48000, layout="mono")
        given = {3: "rgb24", 4: "rgba"}[frames.shape[3]]
        for stamp, pixels in zip(stamps or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(pixels), given)
            frame.pts, frame.time_base = stamp, Fraction(1, 25)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
        if audio:
            tone = av.AudioFrame.from_ndarray(np.sin(np.float32([range(9600)])), "fltp", "mono")
            tone.sample_rate, tone.pts = 48000, 0
            file.mux([*audio.encode(tone), *audio.encode()])
    return path


def decode(path):
    with av.open(str(path)) as file:
        return list(file.decode(video=0))


def packets(path, kind, delay=0):
    with av.open(str(path)) as file:
        found = file.demux(getattr(file.streams, kind)[0])
        return [(bytes(p), round(float(p.pts * p.time_base) - delay, 3)) for p in found if p.size]


def rgb(path):
    return np.array([frame.to_ndarray(format="rgb24") for frame in decode(path)], float)


@pytest.fixture(autouse=True)
def one_trial(monkeypatch):
    monkeypatch.setattr(rounds, "_TRIALS", 1)
    monkeypatch.setattr(rounds, "_INVISIBLE", 1e9)


@pytest.fixture
def repair(ssctv, tmp_path):
    def run(source, *options, holes=HOLES):
        np.save(tmp_path / "mask.npy", holes)
        done = ssctv(
            "repair", source, "--mask", tmp_path / "mask.npy", "--out", tmp_path / "out", *options
        )
        assert done.exit_code == 0, done.output
        return tmp_path / "out" / f"restored{source.suffix}"

    return run


@pytest.mark.parametrize(
    ("name", "codec", "layout", "sound"),
    [
        ("a.mp4", "libx264", "yuv420p", "aac"),
        ("a.mov", "libx265", "yuv420p10le", "aac"),
        ("a.mov", "prores", "yuv422p10le", "pcm_s16le"),
        ("a.webm", "libvpx-vp9", "yuv420p", "libopus"),
        ("a.avi", "mpeg4", "yuv420p", "pcm_s16le"),
        ("a.avi", "mjpeg", "yuvj420p", "pcm_s16le"),
        ("a.ts", "mpeg2video", "yuv420p", "mp2"),
    ],
)
def test_codec_times_and_sound_are_kept(repair, tmp_path, name, codec, layout, sound):
    source = encode(tmp_path / name, PAINTED, codec, layout, stamps=STAMPS, sound=sound)
    before, after = decode(source), decode(written := repair(source, "--grow", 2))
    delay = after[0].time - before[0].time  # a transport stream cannot start before its decoding
    assert [f.time - delay for f in after] == pytest.approx([f.time for f in before])
    assert packets(written, "audio", delay) == packets(source, "audio")
    assert after[0].format.name == layout and (not delay or name == "a.ts")
    assert not _is_lossless(open_video(source))
    assert np.abs(rgb(written) - rgb(source))[:, 20:].mean() < 4
    assert np.abs(rgb(written) - FRAMES)[HOLES].mean() < 22


@pytest.mark.parametrize(
    ("name", "codec", "layout", "options"),
    [
        ("a.mkv", "ffv1", "yuv420p", None),
        ("a.mkv", "ffv1", "gray10le", None),
        ("a.mkv", "ffv1", "gbrp12le", None),
        ("a.mov", "png", "rgb48be", None),
        ("a.avi", "rawvideo", "bgr24", None),
        ("a.y4m", "wrapped_avframe", "yuv420p", None),
        ("a.mp4", "libx264", "yuv420p", {"qp": "0"}),
        ("a.mp4", "libx264", "yuv420p10le", {"qp": "0"}),
        ("a.mp4", "libx264rgb", "rgb24", {"qp": "0"}),
        ("a.mp4", "libx265", "yuv444p", {"x265-params": "lossless=1"}),
        ("a.webm", "libvpx-vp9", "yuv420p", {"lossless": "1"}),
    ],
)
def test_lossless_stays_lossless(repair, tmp_path, name, codec, layout, options):
    source = encode(tmp_path / name, PAINTED, codec, layout, options)
    written = repair(source)
    assert decode(written)[0].format.name == decode(source)[0].format.name
    before, after = (
        np.array([f.to_ndarray(format="rgb48le") for f in decode(path)], float) / 257
        for path in (source, written)
    )
    np.testing.assert_array_equal(after[:, 20:], before[:, 20:])
    frames = [png.decode(p.read_bytes()) for p in sorted((tmp_path / "out/restored").iterdir())]
    shown = np.array([frame.pixels * (255 / frame.white) for frame in frames])
    assert np.abs(after - shown)[HOLES].mean() < 5 and np.abs(after - before)[HOLES].mean() > 30


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
@pytest.mark.parametrize(("turns", "mirrored"), [(0, True), (1, False), (3, False), (1, True)])
def test_orientation_aspect_and_colours_are_kept(repair, tmp_path, name, turns, mirrored):
    def prepare(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)
        codec = stream.codec_context
        codec.sample_aspect_ratio = Fraction(4, 3)
        codec.colorspace, codec.color_primaries, codec.color_trc, codec.color_range = 9, 9, 18, 2

    def shown(frames):
        return np.rot90(frames, turns, (1, 2))[:, :, :: -1 if mirrored else 1]

    def traits(path):
        frame = decode(path)[0]
        with av.open(str(path)) as file:
            aspect = file.streams.video[0].sample_aspect_ratio
        colours = frame.colorspace, frame.color_primaries, frame.color_trc, frame.color_range
        return aspect, colours, bytes(frame.side_data["DISPLAYMATRIX"])

    source = encode(tmp_path / name, PAINTED, "libx264", "yuv444p", {"qp": "0"}, prepare=prepare)
    written = repair(source, holes=shown(HOLES))
    assert traits(written) == traits(source)
    frames = sorted((tmp_path / "out/restored").iterdir())
    np.testing.assert_allclose([Image.open(p) for p in frames], shown(rgb(written)), atol=3)
    assert np.abs(rgb(written) - FRAMES)[HOLES].mean() < 22
    assert b"cICP\x09\x12" in frames[0].read_bytes()


def test_subtitles_are_kept(repair, tmp_path):
    (text := tmp_path / "a.srt").write_text("1\n00:00:00,040 --> 00:00:00,200\nHello\n")
    plain, source = encode(tmp_path / "b.mkv", PAINTED, "ffv1", "bgr0"), tmp_path / "a.mkv"
    with av.open(str(source), "w") as file, av.open(str(plain)) as a, av.open(str(text)) as b:
        for part, stream in [(p, file.add_stream_from_template(p.streams[0])) for p in (a, b)]:
            for packet in (packet for packet in part.demux() if packet.size):
                packet.stream = stream
                file.mux(packet)
    assert packets(repair(source, "--no-frames"), "subtitles") == [(b"Hello", 0.04)]
    assert not (tmp_path / "out/restored").exists()


def test_alpha_marks_holes_and_the_clip_can_be_named(ssctv, tmp_path):
    rgba = np.concatenate([PAINTED, np.uint8(255) * ~HOLES[..., None]], axis=3)
    source, out = encode(tmp_path / "a.mov", rgba, "png", "rgba"), tmp_path / "new/b.mkv"
    ssctv("repair", source, "--out", out)
    assert list(out.parent.iterdir()) == [out]
    assert np.abs(rgb(out) - FRAMES)[HOLES].mean() < 15
    assert all(frame.to_ndarray(format="rgba")[..., 3].all() for frame in decode(out))
    assert "exists" in ssctv("repair", source, "--out", source).output
    for command in ("cluster", "video"):
        assert "folder" in ssctv(command, source, "--out", tmp_path / "c.mp4").output


@pytest.mark.parametrize("name", ["a.gif", "a.png", "a.webp"])
def test_an_animation_is_a_clip(repair, tmp_path, name):
    def played(path):
        with Image.open(path) as image:
            frames = [(f.convert("RGB"), f.info["duration"]) for f in ImageSequence.Iterator(image)]
            return (
                np.array([f for f, _ in frames], float),
                [d for _, d in frames],
                image.info["loop"],
            )

    first, *rest = (Image.fromarray(frame // 32 * 32) for frame in PAINTED)
    options = {"duration": [40, 40, 80, 40, 200, 60], "loop": 3, "lossless": True}
    first.save(source := tmp_path / name, save_all=True, append_images=rest, **options)
    (before, *timing), (after, *new_timing) = played(source), played(repair(source))
    assert new_timing == timing
    np.testing.assert_array_equal(after[~HOLES], before[~HOLES])
    assert np.abs(after - FRAMES // 32 * 32)[HOLES].mean() < 20


@pytest.mark.parametrize(
    ("name", "codec"), [("a.mp4", "libx264"), ("a.ts", "libx264"), ("a.avi", "mpeg4")]
)
def test_frames_can_be_read_in_any_order(tmp_path, name, codec):
    frames = np.array([photos.astronaut()[t : t + 16, 200:216] for t in range(300)])
    source = encode(tmp_path / name, frames, codec, "yuv420p", {"g": "25", "bf": "2"})
    clip, in_order = VideoFrames(source), rgb(source)
    for index in np.random.default_rng(0).integers(300, size=25):
        np.testing.assert_array_equal(clip.picture(index).pixels, in_order[index])
