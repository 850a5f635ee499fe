"""The figures of docs/motion-and-video.md that no config gives. Run with `make motion-study`.

`shots` needs PySceneDetect, and bikes.mp4 in the folder that SSCTV_MIRROR names or in data/.
"""

import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import numpy as np
from scipy.optimize import minimize
from threadpoolctl import threadpool_limits

from parts import DATA, MIRROR, SSCTV, Row, measure, run_parts, unit
from ssctv_cli import MotionClustering
from ssctv_cli.core.metrics import clustering_error
from ssctv_cli.core.motion.gaps import repair_tracks
from ssctv_cli.core.motion.judge import WEIGHTS, log_odds
from ssctv_cli.core.motion.pairs import FEWEST_POINTS
from ssctv_cli.core.motion.segmentation import normalised, start_search
from ssctv_cli.core.shots.splitting import find_shots
from ssctv_cli.core.types import Array
from ssctv_cli.datasets.sequences import load_sequences
from ssctv_cli.datasets.streets import street_tracks
from ssctv_cli.inputs.frames import read_video_frames

BIKES, BIKES_STARTS = "bikes.mp4", [0, 30, 76, 137, 187, 242]  # model-labelled
RIDGE = 0.01
LONG_FIT = """
import sys, time
from threadpoolctl import threadpool_limits
from ssctv_cli import MotionClustering
from ssctv_cli.datasets.streets import street_tracks
threadpool_limits(1)
MotionClustering().fit(street_tracks(2, 0, background=50)[0])
frames = int(sys.argv[1])
tracks = street_tracks(3, 0, frames, background=1500, life=frames // 2)[0][:1676]
start = time.process_time()
MotionClustering().fit(tracks)
print(len(tracks), time.process_time() - start)
"""


def clips(dataset: str) -> list[tuple[Array, Array]]:
    """Tracks and labels in a shuffled order, since the files list one motion after another."""
    rng, found = np.random.default_rng(0), []
    for sequence in load_sequences(DATA, dataset).values():
        order = rng.permutation(len(sequence.labels))
        found.append((sequence.tracks[order], sequence.labels[order]))
    return found


def alone(tracks: Array, labels: Array) -> tuple[Array, Array]:
    """The largest motion by itself."""
    is_kept = labels == np.bincount(labels).argmax()
    return tracks[is_kept], labels[is_kept]


def labelled_sets(first_seed: int) -> dict[str, list[tuple[Array, Array]]]:
    """Real clips, their largest motions alone, and streets rendered from this seed on."""
    hopkins, driving = clips("hopkins155"), clips("kt3dmoseg")
    return {
        "Hopkins 155": hopkins,
        "KT3DMoSeg": driving,
        "Hopkins 155, one motion": [alone(*clip) for clip in hopkins[::5]],
        "KT3DMoSeg, one motion": [alone(*clip) for clip in driving],
        "streets": [
            street_tracks(1 + s % 4, first_seed + s, 30, scattered=s >= 12) for s in range(24)
        ],
    }


class Partition(NamedTuple):
    """The best split of a clip into some number of groups."""

    features: Array  # (pairs of groups, features)
    groups: int


Searched = tuple[int, list[Partition]]  # a clip's number of motions, and its partitions


def partitions(tracks: Array, truth: Array) -> list[Partition]:
    """Into 2, 3, ... groups, up to two more than there are motions."""
    filled, seen = repair_tracks(normalised(tracks)[0])
    most = len(set(truth)) + 2
    search, found = start_search(filled, seen, most, 1000, quick=False), []
    for count in range(2, most + 1):
        search.explore(count)
    for count in range(2, most + 1):
        if np.bincount(labels := search.best(count)).min() >= FEWEST_POINTS:
            pairs = search.judge.pair_features(labels)
            found.append(Partition(np.array([*pairs.values()]), count))
    return found


def fitted_weights(sets: list[list[Searched]]) -> Array:
    """Logistic regression: a partition's least distinct pair tells whether it has too many groups.

    A set counts by the root of its number of clips.
    """
    cases = [(p, motions, len(each) ** -0.5) for each in sets for motions, ps in each for p in ps]
    features = np.vstack([p.features for p, _, _ in cases])
    starts = np.cumsum([0, *(len(p.features) for p, _, _ in cases[:-1])])
    signs = np.array([1 if p.groups <= motions else -1 for p, motions, _ in cases])
    shares = np.array([share for _, _, share in cases])

    def loss(weights: Array) -> float:
        odds = np.minimum.reduceat(log_odds(features * weights), starts)
        return shares @ np.logaddexp(0, -signs * odds) / shares.mean() + RIDGE * weights @ weights

    return minimize(loss, np.sign(WEIGHTS)).x


def weights() -> Iterator[Row]:
    """The judge's weights fitted afresh, and the share of clips that they count right.

    The rows "without" a source score its sets by weights that were fitted to the other sources.
    """
    sets = {
        name: [(len(set(truth)), partitions(tracks, truth)) for tracks, truth in problems]
        for name, problems in labelled_sets(1000).items()
    }
    fits = {"in use": np.array(WEIGHTS), "fitted": fitted_weights(list(sets.values()))}
    for source in ("Hopkins 155", "KT3DMoSeg", "streets"):
        others = [each for name, each in sets.items() if not name.startswith(source)]
        fits[f"without {source}"] = fitted_weights(others)
    for fit, found in fits.items():
        row: Row = {"weights": fit, "values": " ".join(f"{weight:.2f}" for weight in found)}
        for name, each in sets.items():
            counted = [
                max((p.groups for p in ps if log_odds(p.features * found).min() > 0), default=1)
                for _, ps in each
            ]
            row[name] = np.equal(counted, [motions for motions, _ in each]).mean()
        yield row


def counts() -> Iterator[Row]:
    """How often the estimate is right, and the confidence of right and wrong tracks."""
    for name, problems in labelled_sets(0).items():
        right, errors, confidence = np.zeros((3, len(problems)))
        for i, (tracks, truth) in enumerate(problems):
            model = MotionClustering().fit(tracks)
            right[i] = model.n_clusters_ == len(set(truth))
            errors[i] = clustering_error(truth, model.labels_)
            confidence[i] = model.confidence_.mean()
        yield {
            "set": name,
            "clips": len(problems),
            "count_right": right.mean(),
            "sce_without_k": errors.mean(),
            "confidence_when_right": confidence[right == 1].mean(),
            "confidence_when_wrong": np.nan if right.all() else confidence[right == 0].mean(),
        }


def cost() -> Iterator[Row]:
    """Time on one thread: Hopkins 155 with k given, and ever longer clips without."""
    hopkins = clips("hopkins155")
    MotionClustering().fit(hopkins[0][0])
    start = time.process_time()
    for tracks, truth in hopkins:
        MotionClustering(len(set(truth))).fit(tracks)
    yield {"input": "Hopkins 155", "G": (time.process_time() - start) / unit()}
    for frames in (75, 300, 1200):
        usage, (line,) = measure(sys.executable, "-c", LONG_FIT, frames)
        n, seconds = line.split()
        yield {"input": f"{n} x {frames}", "G": float(seconds) / unit(), "GiB": usage["GiB"]}


def transitions() -> Iterator[Row]:
    """Each two of the five long shots of bikes.mp4, joined gradually."""
    frames = read_video_frames(MIRROR / BIKES).pixels
    shots = np.split(frames.astype(float), BIKES_STARTS[1:])[:-1]

    def mixed(first: Array, second: Array, length: int) -> Array:
        share = np.linspace(0, 1, length)[:, None, None, None]
        middle = (1 - share) * first[-length:] + share * second[:length]
        return np.concatenate([first[:-length], middle, second[length:]])

    for kind in ("dissolve", "fade"):
        for length in (6, 12, 24):
            found = []
            for a, b in ((a, b) for a in shots for b in shots if a is not b):
                black = np.zeros_like(a[:length])
                halves = [mixed(a, black, length), mixed(black, b, length)]
                clip = mixed(a, b, length) if kind == "dissolve" else np.concatenate(halves)
                starts = find_shots(np.rint(clip).astype(np.uint8), None).starts
                found.append(len(starts) == 2 and abs(starts[1] - len(a)) <= length)
            yield {"kind": kind, "frames": length, "pairs": len(found), "found": np.mean(found)}


def looped(source: Path, times: int, path: Path) -> Path:
    """The same packets again and again, without encoding them anew."""
    with av.open(str(path), "w") as output:
        stream = None
        for turn in range(times):
            with av.open(str(source)) as clip:
                video = clip.streams.video[0]
                stream = stream or output.add_stream_from_template(video)
                for packet in (packet for packet in clip.demux(video) if packet.size):
                    packet.pts += turn * video.duration
                    packet.dts += turn * video.duration
                    packet.stream = stream
                    output.mux(packet)
    return path


def shots() -> Iterator[Row]:
    """Whole processes on all cores, taking turns: the medians of a few runs."""
    with TemporaryDirectory() as folder:
        out, long = Path(folder, "out"), looped(MIRROR / BIKES, 60, Path(folder, "long.mp4"))
        for name, clip, runs in (("10 s", MIRROR / BIKES, 5), ("10 min", long, 1)):
            peer = (sys.executable, "-m", "scenedetect", "-q", "-i", clip, "-o", folder)
            commands = {
                "ssctv": (*SSCTV, "video", clip, "--out", out),
                "PySceneDetect": (*peer, "detect-adaptive", "list-scenes", "-s", "-f", "peer.csv"),
            }
            usages = [{k: measure(*c)[0] for k, c in commands.items()} for _ in range(runs)]
            tables = {"ssctv": out / "segments.csv", "PySceneDetect": Path(folder, "peer.csv")}
            for tool, table in tables.items():
                medians = {k: np.median([u[tool][k] for u in usages]) for k in usages[0][tool]}
                found = len(table.read_text().splitlines()) - 1
                yield {"clip": name, "tool": tool, "shots": found} | medians


if __name__ == "__main__":
    with threadpool_limits(1):
        run_parts(Path("results/motion"), weights, counts, cost, transitions, shots)
