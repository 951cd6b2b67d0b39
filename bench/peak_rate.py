"""The prediction kernel's multiply-add rate beside `sgemm`'s, on ML-1M at γ = 0.8.

    python bench/peak_rate.py

OPENBLAS_CORETYPE=Haswell holds `sgemm` to AVX2, the instructions that the kernel uses.
"""

from timeit import repeat

import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

import tyco
from tyco._kernels.threads import Run
from tyco.evaluate.splits import split_ratings
from tyco.models.user_space import Askers, UserSpace

SIDE = 1536


def main():
    dataset = tyco.load_dataset("ml-1m")
    train, test = split_ratings(dataset.ratings, 0.9)[0]
    fitted = tyco.TyCo(gamma=0.8).fit(train, dataset.items)._fitted
    data, state = fitted.data, fitted.state
    user, item = data.users.numbers(test["user"]), data.items.numbers(test["item"])
    space, askers = (
        UserSpace(state.points, "distance", 0.8),
        Askers(state.points, np.arange(data.n_users, dtype=np.int32)),
    )
    work = 20 * data.by_item.counts[item].sum()
    square = np.ones((SIDE, SIDE), np.float32)

    def kernel_rate(threads):
        given = askers, user, item, data.by_item, state.user_base, Run(threads)
        return work / min(repeat(lambda: space.sums(*given), number=1, repeat=30)) / 1e9

    def sgemm_rate(threads):
        with threadpool_limits(threads):
            return SIDE**3 / min(repeat(lambda: square @ square, number=1, repeat=8)) / 1e9

    kernel, sgemm = ([rate(threads) for threads in (1, 2)] for rate in (kernel_rate, sgemm_rate))
    print("sgemm:", {pool.get("architecture") for pool in threadpool_info() if pool["user_api"] == "blas"})
    print("| Threads | Kernel, G multiply-adds/s | sgemm | Share |\n|---|---|---|---|")
    for threads, ours, theirs in zip((1, 2), kernel, sgemm, strict=True):
        print(f"| {threads} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.0%} |")
    print(f"Two threads give {kernel[1] / kernel[0]:.2f}× one.")


if __name__ == "__main__":
    main()
