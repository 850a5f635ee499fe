"""Rendered footage whose shots and motions are known."""

import av
import cv2
import numpy as np
from scipy import ndimage


def pan(length, seed, speed=1.0):
    """(length, 32, 48, 1) frames of a camera that pans over the landscape of this seed."""
    scene = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(32, 600)), 2)
    frames = [
        ndimage.shift(scene[:, int(x) : int(x) + 50], (0, -(x % 1)), order=1)[:, :48]
        for x in speed * np.arange(length)
    ]
    return (128 + 280 * np.array(frames)).clip(0, 255).astype(np.uint8)[..., None]


def pans(lengths):
    """One landscape after another."""
    return np.concatenate([pan(length, seed) for seed, length in enumerate(lengths)])


def dissolve(first, second, length):
    """Mix the last `length` frames of one clip into the first of the next."""
    share = np.linspace(0, 1, length + 2)[1:-1, None, None, None]
    mixed = np.rint((1 - share) * first[-length:] + share * second[:length]).astype(np.uint8)
    return np.concatenate([first[:-length], mixed, second[length:]])


def sprites(velocities, camera=(0.0, 0.0), length=30, seed=0, spin=0.0):
    """(length, 180, 320) frames of textured squares that move over a landscape, and who is where.

    The second array holds 0 for the landscape and k for square k, from 1.
    """
    rng = np.random.default_rng(seed)
    textures = [
        (128 + 330 * ndimage.gaussian_filter(rng.normal(size=shape), 1.8)).clip(0, 255)
        for shape in [(500, 700)] + [(60, 60)] * len(velocities)
    ]
    starts = [(70, 55), (240, 120), (200, 45)]
    frames, owners = np.zeros((2, length, 180, 320))
    for t in range(length):
        shift = np.c_[np.eye(2), -150 + t * np.array(camera)]
        frames[t] = cv2.warpAffine(textures[0], shift, (320, 180))
        for k, velocity in enumerate(velocities, start=1):
            pose = cv2.getRotationMatrix2D((30, 30), spin * t * (-1) ** k, 1)
            pose[:, 2] += np.array(starts[k - 1]) - 30 + t * np.array(velocity)
            cover = cv2.warpAffine(np.ones((60, 60)), pose, (320, 180))
            frames[t] = (1 - cover) * frames[t] + cv2.warpAffine(textures[k], pose, (320, 180))
            owners[t][cover > 0.5] = k
    return np.rint(frames).astype(np.uint8), owners.astype(int)


def owners_of(tracks, owners):
    """The owner of the pixel at which each track starts."""
    first = np.isnan(tracks[..., 0]).argmin(axis=1)
    x, y = np.rint(tracks[np.arange(len(tracks)), first]).astype(int).T
    return owners[first, y, x]


def write_lossless(path, frames, rate):
    """Grey or RGB frames as FFV1."""
    layout, stored = ("gray", "gray") if frames.ndim == 3 else ("rgb24", "bgr0")
    with av.open(str(path), "w") as file:
        height, width = frames.shape[1:3]
        stream = file.add_stream("ffv1", rate, height=height, width=width, pix_fmt=stored)
        for pixels in frames:
            file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, layout)))
        file.mux(stream.encode())
