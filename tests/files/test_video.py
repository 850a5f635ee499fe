import subprocess
from fractions import Fraction
from shutil import which

import av
import numpy as np
import pytest

from footage import write_lossless
from ssctv_cli.errors import InputError
from ssctv_cli.files.video import open_video, write_video

RAMP = np.broadcast_to(np.arange(0, 240, 4, dtype=np.uint8)[:, None, None, None], (60, 32, 48, 3))


def pixels(path, *size):
    return np.array([frame.pixels for frame in open_video(path).frames(*size)])


def encode(path, frames, codec="h264", stamps=None, rotation=0, title="", **options):
    with av.open(str(path), "w", options=options) as file:
        file.metadata["title"] = title
        stream = file.add_stream(codec, 25, height=frames.shape[1], width=frames.shape[2])
        if rotation:
            stream.set_display_rotation(rotation)
        for stamp, picture in zip(stamps or range(len(frames)), frames, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts, frame.time_base = stamp, Fraction(1, 25)
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return path


@pytest.mark.parametrize("shape", [(5, 21, 33), (5, 21, 33, 3)])
def test_lossless_frames_come_back_the_same(tmp_path, shape):
    frames = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    write_lossless(tmp_path / "a.mkv", frames, 10)
    video = open_video(tmp_path / "a.mkv")
    assert (video.height, video.width, video.rate, video.stated_frames) == (21, 33, 10, 5)
    np.testing.assert_array_equal([f.pixels for f in video.frames(grey=len(shape) == 3)], frames)


def test_odd_sides_can_be_written_for_players(tmp_path):
    write_video(tmp_path / "a.mp4", RAMP[:, :31, :47], Fraction(30000, 1001))
    np.testing.assert_allclose(pixels(tmp_path / "a.mp4").astype(int), RAMP, atol=4)


@pytest.mark.parametrize("turns", [1, 2, 3])
def test_frames_are_upright_at_any_size(tmp_path, turns):
    shown = np.zeros((3, 32, 48, 3), np.uint8)
    shown[:, :16, :16] = 255
    path = encode(tmp_path / "a.mp4", np.rot90(shown, -turns, (1, 2)), rotation=90 * turns)
    np.testing.assert_array_equal(pixels(path) > 128, shown > 128)
    np.testing.assert_array_equal(pixels(path, (4, 6)) > 128, shown[:, ::8, ::8] > 128)


def test_times_follow_a_variable_rate_from_the_first_frame(tmp_path, caplog):
    stamps = [*range(50, 80), *range(80, 200, 4)]
    frames = open_video(encode(tmp_path / "a.mp4", RAMP, stamps=stamps)).frames()
    np.testing.assert_allclose([f.start for f in frames], (np.array(stamps) - 50) / 25, atol=1e-6)
    assert not caplog.text


def test_a_title_in_an_old_encoding(tmp_path):
    path = encode(tmp_path / "a.avi", RAMP, "mpeg4", title="Fjord_X")
    path.write_bytes(path.read_bytes().replace(b"Fjord_X", b"Fjord_\xf8"))
    assert len(pixels(path)) == 60


@pytest.mark.parametrize(("place", "fewest"), [(20, 59), (58, 40)])  # the decoder's threads stop
def test_frames_lost_to_a_bad_packet_are_counted(tmp_path, caplog, place, fewest):
    path = encode(tmp_path / "a.mp4", RAMP)
    with av.open(str(path)) as file:
        at, size = [(packet.pos, packet.size) for packet in file.demux(video=0)][place]
    raw = bytearray(path.read_bytes())
    raw[at : at + size] = bytes(size)
    path.write_bytes(raw)
    assert fewest <= (kept := len(pixels(path))) < 60
    assert f"left out {60 - kept} damaged frame" in caplog.text


@pytest.mark.parametrize("name", ["a.mkv", "a.avi"])
def test_a_cut_off_file_is_named(tmp_path, caplog, name):
    noise = np.random.default_rng(0).integers(0, 256, RAMP.shape, np.uint8)
    path = encode(tmp_path / name, noise, "mpeg4")
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    assert 10 < len(pixels(path)) < 50
    assert "cut off" in caplog.text


@pytest.mark.skipif(not which("ffmpeg"), reason="needs ffmpeg")
def test_a_trimmed_file_is_whole(tmp_path, caplog):
    whole, part = encode(tmp_path / "a.mp4", RAMP), tmp_path / "b.mp4"
    subprocess.run(["ffmpeg", "-v", "error", "-ss", "1", "-i", whole, "-c", "copy", part])
    np.testing.assert_array_equal(pixels(part), pixels(whole)[25:])
    assert not caplog.text


def test_what_is_no_video_is_refused(tmp_path):
    (tmp_path / "a.mp4").write_text("not a video")
    with pytest.raises(InputError, match="not a video"):
        open_video(tmp_path / "a.mp4")
