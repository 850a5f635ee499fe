"""Random streams that depend on what they are for, never on the order in which they are made."""

import hashlib

import numpy as np


def stream(*purpose: object) -> np.random.Generator:
    """A generator seeded by the SHA-256 of `purpose` as text."""
    digest = hashlib.sha256("/".join(map(str, purpose)).encode()).digest()
    return np.random.default_rng(int.from_bytes(digest))
