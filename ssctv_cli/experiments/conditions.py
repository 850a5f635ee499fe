"""From a config to conditions: the trials that all of its methods share."""

import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ssctv_cli.datasets.catalog import MOTION_SETS, ImageSet, dataset_name, load_images, own_data
from ssctv_cli.datasets.damage import Damage, damage_kind
from ssctv_cli.datasets.own import as_image_set
from ssctv_cli.datasets.protocol import Trials, image_trials
from ssctv_cli.datasets.sequences import Sequence, SequenceTrials, load_sequences
from ssctv_cli.errors import InputError, located
from ssctv_cli.experiments.config import ANY_SET, Config
from ssctv_cli.experiments.formats import TRACK_DAMAGE
from ssctv_cli.files.saved_arrays import content_digest
from ssctv_cli.inputs.collection import Reading
from ssctv_cli.inputs.opening import open_input
from ssctv_cli.inputs.truth import OWN_TRUTH, read_truth

TUNING_SEED = 1000  # added to the config's seed, so that `tune` never sees a reported trial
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

    @property
    def image_shape(self) -> tuple[int, ...]:
        """Of one sample; empty for vectors and tracks."""
        return self.shape[1:] if len(self.shape) > 2 else ()

    def __str__(self) -> str:
        return f"{self.dataset}, L={self.n_clusters}, {self.damage}, spa={self.spa:g}"


def conditions(config: Config, base: Path, data_dir: Path) -> list[Condition]:
    """Every condition of a config whose paths start at the folder `base`."""
    sources = [own_data(text, base) or dataset_name(text) for text in config.dataset]
    _refuse_idle_keys(config, sources)
    found: list[Condition] = []
    for text, source in zip(config.dataset, sources, strict=True):
        if source in MOTION_SETS:
            found += _of_tracks(str(source), config, data_dir)
            continue
        is_own = isinstance(source, Path)
        data = (
            _own_set(Path(source), config, base) if is_own else load_images(str(source), data_dir)
        )
        per_class = config.per_class.get(text, config.per_class.get(ANY_SET))
        found += _of_images(data, per_class, config, base, data_dir)
    return found


def distinct_conditions(path: Path, config: Config, data_dir: Path) -> list[Condition]:
    """The conditions of the config in the file `path`, each once."""
    with located(path):
        return list({str(c): c for c in conditions(config, path.parent, data_dir)}.values())


def _refuse_idle_keys(config: Config, sources: list[Path | str]) -> None:
    own = [source for source in sources if isinstance(source, Path)]
    tracks = [source for source in sources if source in MOTION_SETS]
    idle = set() if own else set(_OWN_KEYS)
    idle |= set() if tracks else {"gross_errors"}
    idle |= _IMAGE_KEYS if tracks == sources else set()
    if given := idle & config.model_fields_set:
        only = ": it is only for data of your own" * (min(given) in _OWN_KEYS)
        raise InputError(f"`{min(given)}` does not apply to {', '.join(config.dataset)}{only}")
    if len(own) > 1 and (config.name or config.labels.lower() not in OWN_TRUTH):
        raise InputError("`name` and a file of `labels` are for one data set; write a config each")
    if strays := set(config.per_class) - {ANY_SET, *config.dataset}:
        raise InputError(f"per_class: {min(strays)!r} is not one of {', '.join(config.dataset)}")


def _of_images(
    data: ImageSet, per_class: int | None, config: Config, base: Path, data_dir: Path
) -> Iterator[Condition]:
    usual = "pixels" if data.images.ndim == 2 else "blocks"
    classes = np.unique(data.labels, return_inverse=True)[1]
    digest = content_digest([data.images, classes])[:_DIGEST_LENGTH]

    @cache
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
        where = data.name, trials.n_clusters, damage.label, trials.spa
        sizes = np.sort(np.bincount(classes)).clip(1, trials.data.per_class)
        shape = int(sizes[: trials.n_clusters].sum()), *data.images.shape[1:]
        return Condition(*where, protocol, trials, shape)

    for count in config.n_clusters:
        for kind, shares in (config.damage or {usual: None}).items():
            for spa in shares or config.spa:
                found = condition(kind, spa, count, config.seed, config.trials)
                if config.tunes:
                    on, seed = config.tuning, config.seed + TUNING_SEED
                    tuning = condition(on.damage or kind, on.share(spa), count, seed, on.trials)
                    found = replace(found, tuning=tuning)
                yield found
        if (available := len(found.trials.names)) < config.trials:
            log.info("%s has only %d set(s) of %s classes", data.name, available, count)


def _of_tracks(dataset: str, config: Config, data_dir: Path) -> Iterator[Condition]:
    """A trial is a sequence: all with a number of motions or, given `trials`, the first so many."""
    by_motions: dict[int, dict[str, Sequence]] = {}
    for name, sequence in load_sequences(data_dir, dataset).items():
        by_motions.setdefault(sequence.n_motions, {})[name] = sequence
    name = dataset + f"_gross{100 * config.gross_errors:g}" * bool(config.gross_errors)
    most = config.trials if "trials" in config.model_fields_set else None

    def condition(count: int, spa: float, seed: int, n_trials: int | None) -> Condition:
        trials = SequenceTrials(by_motions[count], spa, config.gross_errors, seed, n_trials)
        protocol = {"seed": seed, "masks": trials.digest[:_DIGEST_LENGTH]}
        return Condition(name, count, TRACK_DAMAGE, spa, protocol, trials)

    counts: list[Any] = sorted(by_motions) if "all" in config.n_clusters else config.n_clusters
    for count in counts:
        if count not in by_motions:
            present = " or ".join(map(str, sorted(by_motions)))
            raise InputError(f"n_clusters is {count}, but {dataset} has {present} motions")
        for spa in config.spa:
            on, seed = config.tuning, config.seed + TUNING_SEED
            tuning = condition(count, on.share(spa), seed, on.trials) if config.tunes else None
            yield replace(condition(count, spa, config.seed, most), tuning=tuning)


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
