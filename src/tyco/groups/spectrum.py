"""Randomised SVD (Halko, Martinsson and Tropp) on the threaded sparse product, whose bits are fixed."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from tyco._kernels.threads import Run
from tyco.arrays import Floats, whole_lanes
from tyco.data.rows import Rows


class Components(NamedTuple):
    """matrix ≈ left · diag(strength) · rightᵀ. Components past the matrix's rank are zero."""

    left: Floats
    strength: Floats
    right: Floats


def leading_components(
    rows: Rows,
    columns: Rows,
    size: int,
    run: Run,
    seed: int,
    *,
    row_weight: NDArray[Any] | None = None,
    column_weight: NDArray[Any] | None = None,
    pattern: bool = True,
    rounds: int = 2,
) -> Components:
    """The leading `size` components of diag(row_weight) · rows · diag(column_weight).

    `columns` is `rows` transposed. With `pattern`, every entry counts as 1.
    """
    left_scale = np.float32(1) if row_weight is None else row_weight.astype(np.float32)[:, None]
    right_scale = np.float32(1) if column_weight is None else column_weight.astype(np.float32)[:, None]

    def forward(right: Floats) -> Floats:
        return left_scale * rows.times(right_scale * right, run, pattern=pattern)

    def backward(left: Floats) -> Floats:
        return right_scale * columns.times(left_scale * left, run, pattern=pattern)

    width = whole_lanes(size + 4)  # a few spare directions
    right = np.random.default_rng(seed).standard_normal((rows.n_columns, width), np.float32)
    for _ in range(rounds):
        right = tall_svd(backward(tall_svd(forward(right))[0]))[0]
    left, strength, turn = tall_svd(forward(right))
    return Components(np.ascontiguousarray(left[:, :size]), strength[:size], right @ turn[:, :size])


def tall_svd(tall: Floats) -> tuple[Floats, Floats, Floats]:
    """The SVD of a tall matrix, by way of its small Gram matrix."""
    blocks = (tall[start : start + 65_536].astype(np.float64) for start in range(0, len(tall), 65_536))
    squares, turn = np.linalg.eigh(sum(block.T @ block for block in blocks))
    squares, turn = squares[::-1], turn[:, ::-1]
    real = squares > 1e-9 * squares[0]
    strength = np.sqrt(np.where(real, squares, 1))
    turn = turn * real
    return (
        tall @ (turn / strength).astype(np.float32),
        (strength * real).astype(np.float32),
        turn.astype(np.float32),
    )
