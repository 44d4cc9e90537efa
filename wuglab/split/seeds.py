"""Random draws that depend only on their seed, and are identical in every NumPy release."""

import hashlib

import numpy as np
import numpy.typing as npt


def derive_seed(*parts: int | str) -> int:
    """Return a 63-bit hash of `repr(parts)`."""
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:8]) >> 1


def draw_permutation(count: int, seed: int) -> npt.NDArray[np.intp]:
    # NumPy keeps a bit generator's raw stream fixed, but not that of `Generator.permutation`.
    return np.argsort(np.random.PCG64(seed).random_raw(count))


def draw_weighted_permutation(weights: npt.NDArray[np.floating], seed: int) -> npt.NDArray[np.intp]:
    """Return indices sampled without replacement in proportion to `weights`. Zero weights come last."""
    uniform = ((np.random.PCG64(seed).random_raw(len(weights)) >> 12) + 0.5) / 2**52
    with np.errstate(divide="ignore"):
        return np.argsort(-np.log(uniform) / np.abs(weights), kind="stable")
