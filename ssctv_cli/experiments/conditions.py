"""From a config to conditions: the trials that all of its methods share."""

import logging
import re
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from ssctv_cli.datasets.catalog import (
    MOTION_SETS,
    UNION,
    ImageSet,
    dataset_name,
    load_images,
    own_data,
)
from ssctv_cli.datasets.damage import Damage, damage_kind
from ssctv_cli.datasets.own import as_image_set
from ssctv_cli.datasets.protocol import Trials, image_trials
from ssctv_cli.datasets.sequences import Sequence, SequenceTrials, load_sequences
from ssctv_cli.datasets.unions import Union, UnionTrials
from ssctv_cli.errors import InputError, located
from ssctv_cli.estimators.registry import method_class
from ssctv_cli.experiments.formats import TRACK_DAMAGE
from ssctv_cli.experiments.keys import ANY_SET, Config, ScoreEntry
from ssctv_cli.files.saved_arrays import content_digest
from ssctv_cli.inputs.collection import Reading
from ssctv_cli.inputs.opening import open_input
from ssctv_cli.inputs.truth import OWN_TRUTH, read_truth
from ssctv_cli.notation import spelled

TUNING_SEED = 1000  # added to the config's seed, so that `tune` never sees a reported trial
_TUNING_TRIALS = 3
_DIGEST_LENGTH = 12
_READING_KEYS = {"shape", "variable", "samples", "pixel_order", "label_column"}
_OWN_KEYS = {"name", "labels", *_READING_KEYS}
_IMAGE_KEYS = {"damage", "per_image", "max_side", "per_class"}
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Condition:
    """The trials of one data set, number of clusters, kind of damage and damaged share."""

    dataset: str
    n_clusters: int
    damage: str
    spa: float
    protocol: dict[str, Any]  # what else shaped the trials: the seed, `max_side`...
    trials: Trials
    shape: tuple[int, ...] = ()  # of the smallest trial; sequences of tracks have no one shape
    tuning: "Condition | None" = None  # the trials on which `tune` picks for these
    is_tuning: bool = False  # then only the clustering error is measured
    is_summary: bool = False  # the config chose this damage for the summary
    union: dict[str, Any] = field(default_factory=dict)  # the parameters of a synthetic set
    scores: tuple[ScoreEntry, ...] = ()

    @property
    def image_shape(self) -> tuple[int, ...]:
        """Of one sample; empty for vectors and tracks."""
        return self.shape[1:] if len(self.shape) > 2 else ()

    @property
    def own_scores(self) -> list[ScoreEntry]:
        """The scores that are functions of the user's."""
        return [score for score in self.scores if not score.is_builtin]

    def __str__(self) -> str:
        return f"{self.dataset}, L={self.n_clusters}, {self.damage}, spa={self.spa:g}"


# From a kind of damage, its share, the number of clusters, the seed and the number of trials.
Maker = Callable[[str, float, Any, int, int], Condition]


def conditions(config: Config, base: Path, data_dir: Path) -> list[Condition]:
    """Every condition of a config whose paths start at the folder `base`."""
    sources = [
        own_data(text, base) or (UNION if text.lower() == UNION else dataset_name(text))
        for text in config.dataset
    ]
    _refuse_idle_keys(config, sources)
    with located("scores"):
        for score in (score for score in config.scores if not score.is_builtin):
            method_class(score.score)
    found: list[Condition] = []
    for text, source in zip(config.dataset, sources, strict=True):
        if source in MOTION_SETS:
            found += _of_tracks(str(source), config, data_dir)
        elif source == UNION:
            for values in product(*dict(config.union).values()):
                maker = partial(_of_union, Union(*values), config, base)
                found += _under_each_damage(maker, "pixels", config, base)
        else:
            is_own = isinstance(source, Path)
            data = (
                _own_set(Path(source), config, base)
                if is_own
                else load_images(str(source), data_dir)
            )
            per_class = config.per_class.get(text, config.per_class.get(ANY_SET))
            usual = "pixels" if data.images.ndim == 2 else "blocks"
            found += _under_each_damage(
                _of_images(data, per_class, config, base, data_dir), usual, config, base
            )
    if config.summary.is_given and not any(each.is_summary for each in found):
        raise InputError("summary: give a `damage` and an `spa` that this config runs")
    return [replace(each, scores=tuple(config.scores)) for each in found]


def distinct_conditions(path: Path, config: Config, data_dir: Path) -> list[Condition]:
    """The conditions of the config in the file `path`, each once."""
    with located(path):
        return list({str(c): c for c in conditions(config, path.parent, data_dir)}.values())


def _refuse_idle_keys(config: Config, sources: list[Path | str]) -> None:
    own = [source for source in sources if isinstance(source, Path)]
    tracks = [source for source in sources if source in MOTION_SETS]
    idle = set() if own else set(_OWN_KEYS)
    if UNION in sources:
        idle -= {"name"}
    else:
        idle |= {"union"}
    if not tracks:
        idle |= {"gross_errors"}
    elif tracks == sources:
        idle |= {*_IMAGE_KEYS, "summary"}
    if sources == [UNION]:
        idle |= {"max_side", "per_class"}
    if given := idle & config.model_fields_set:
        only = ": it is only for data of your own" if min(given) in _OWN_KEYS else ""
        raise InputError(f"`{min(given)}` does not apply to {', '.join(config.dataset)}{only}")
    if len(own) + sources.count(UNION) > 1 and (
        config.name or config.labels.lower() not in OWN_TRUTH
    ):
        raise InputError("`name` and a file of `labels` are for one data set; write a config each")
    if strays := set(config.per_class) - {ANY_SET, *config.dataset}:
        raise InputError(f"per_class: {min(strays)!r} is not one of {', '.join(config.dataset)}")


def _under_each_damage(make: Maker, usual: str, config: Config, base: Path) -> Iterator[Condition]:
    """The conditions of one data set, whose damage is the `usual` kind unless others are named."""
    make, summary, kinds = cache(make), config.summary, config.damage or {usual: None}
    with located("summary"):
        summary_kind = damage_kind(summary.damage, base) if summary.damage else None
    for count, kind in product(config.n_clusters, kinds):
        with located("damage"):
            has_summary = damage_kind(kind, base) == (
                summary_kind or damage_kind(next(iter(kinds)), base)
            )
        for spa in kinds[kind] or config.spa:
            is_summary = has_summary and summary.is_given and summary.share(spa) == spa
            n_trials = (summary.trials if is_summary else None) or config.trials
            found = make(kind, spa, count, config.seed, n_trials)
            yield replace(
                found, is_summary=is_summary, tuning=_tuning(make, kind, spa, count, config)
            )
        if (available := len(found.trials.names)) < n_trials:
            log.info("%s has only %d set(s) of %s classes", found.dataset, available, count)


def _tuning(make: Maker, kind: str, spa: float, count: Any, config: Config) -> Condition | None:
    if not config.tunes:
        return None
    on, seed = config.tuning, config.seed + TUNING_SEED
    found = make(on.damage or kind, on.share(spa), count, seed, on.trials or _TUNING_TRIALS)
    return replace(found, is_tuning=True)


def _of_union(
    union: Union,
    config: Config,
    base: Path,
    kind: str,
    spa: float,
    count: Any,
    seed: int,
    n_trials: int,
) -> Condition:
    if count == "all":
        raise InputError("n_clusters: give a union its number of subspaces")
    with located("union"):
        union.check(count)
    with located("damage"):
        damage = Damage(spa, seed, config.per_image, kind=damage_kind(kind, base))
        trials = UnionTrials(union, count, damage, n_trials)
        masks = trials.digest[:_DIGEST_LENGTH]
    values = {k: v if v is None or v % 1 else int(v) for k, v in asdict(union).items()}
    swept = spelled({key: values[key] for key, listed in config.union if len(listed) > 1})
    name = (config.name or UNION) + (f" ({swept})" if swept else "")
    protocol = {
        "seed": seed,
        "per_image": config.per_image,
        "data": spelled(values),
        "masks": masks,
    }
    share = damage.share(trials.problem("0").missing)
    shape = count * union.points, union.ambient
    return Condition(name, count, damage.label, share, protocol, trials, shape, union=values)


def _of_images(
    data: ImageSet, per_class: int | None, config: Config, base: Path, data_dir: Path
) -> Maker:
    classes = np.unique(data.labels, return_inverse=True)[1]
    digest = content_digest([data.images, classes])[:_DIGEST_LENGTH]

    def condition(kind: str, spa: float, count: Any, seed: int, n_trials: int) -> Condition:
        with located("damage"):
            damage = Damage(spa, seed, config.per_image, config.max_side, damage_kind(kind, base))
        trials = image_trials(data, damage, count, n_trials, data_dir, per_class)
        protocol = {
            "seed": seed,
            "max_side": config.max_side,
            "per_image": config.per_image,
            "per_class": trials.data.per_class,
            "data": digest,
            "masks": trials.digest[:_DIGEST_LENGTH],
        }
        where = data.name, trials.n_clusters, damage.label, damage.share(trials.missing)
        sizes = np.sort(np.bincount(classes)).clip(1, trials.data.per_class)
        shape = int(sizes[: trials.n_clusters].sum()), *data.images.shape[1:]
        return Condition(*where, protocol, trials, shape)

    return condition


def _of_tracks(dataset: str, config: Config, data_dir: Path) -> Iterator[Condition]:
    """A trial is a sequence: all with a number of motions or, given `trials`, the first so many."""
    by_motions: dict[int, dict[str, Sequence]] = {}
    for name, sequence in load_sequences(data_dir, dataset).items():
        by_motions.setdefault(sequence.n_motions, {})[name] = sequence
    name = f"{dataset}_gross{100 * config.gross_errors:g}" if config.gross_errors else dataset
    most = config.trials if "trials" in config.model_fields_set else None

    def condition(kind: str, spa: float, count: int, seed: int, n_trials: int | None) -> Condition:
        trials = SequenceTrials(by_motions[count], spa, config.gross_errors, seed, n_trials)
        protocol = {"seed": seed, "masks": trials.digest[:_DIGEST_LENGTH]}
        return Condition(name, count, TRACK_DAMAGE, spa, protocol, trials)

    counts: list[Any] = sorted(by_motions) if "all" in config.n_clusters else config.n_clusters
    for count in counts:
        if count not in by_motions:
            present = " or ".join(map(str, sorted(by_motions)))
            raise InputError(f"n_clusters is {count}, but {dataset} has {present} motions")
        for spa in config.spa:
            found = condition(TRACK_DAMAGE, spa, count, config.seed, most)
            yield replace(found, tuning=_tuning(condition, TRACK_DAMAGE, spa, count, config))


def _own_set(path: Path, config: Config, base: Path) -> ImageSet:
    """The user's samples with their labels."""
    source = config.labels if config.labels.lower() in OWN_TRUTH else str(base / config.labels)
    try:
        collection = open_input(path, Reading(**config.model_dump(include=_READING_KEYS)))
    except InputError as error:
        raise InputError(_with_keys(str(error))) from error
    log.info(_with_keys("\n".join(collection.notes)))
    with located("labels"):
        labels = read_truth(source, path, collection.names, collection.labels)
    return replace(as_image_set(path, collection, config.name), labels=labels)


def _with_keys(message: str) -> str:
    """The readers advise an option, where a config needs its key."""
    for key in _READING_KEYS:
        option = f"--{key.replace('_', '-')}"
        message = re.sub(rf"{option} (\d+x\d+|rows|columns)\b", rf"`{key}: \1`", message)
        message = message.replace(option, f"key `{key}`")
    return message
