"""The compiled loops of the subsequence kernel. String i is codes[bounds[i]:bounds[i + 1]]."""

import numpy as np

from ncmk_solvers.arrays import Array
from ncmk_solvers.compiled import compiled


@compiled
def features(codes: Array, bounds: Array, alphabet: int, k: int, decay: float) -> Array:
    """Return the weight of each of the alphabet^k subsequences in each string."""
    out = np.zeros((len(bounds) - 1, alphabet**k))
    sizes = alphabet ** np.arange(k + 1)
    # prefixes[m, u]: occurrences of the m letters u, decayed up to the current position.
    prefixes = np.empty((k, sizes[k - 1]))
    for i in range(len(out)):
        prefixes[:] = 0.0
        prefixes[0, 0] = 1.0
        for letter in codes[bounds[i] : bounds[i + 1]]:
            for m in range(k, 0, -1):
                longer = out[i] if m == k else prefixes[m]
                for u in range(0 if m == k else sizes[m]):
                    longer[u] *= decay
                for u in range(sizes[m - 1]):
                    longer[letter * sizes[m - 1] + u] += decay * prefixes[m - 1, u]
    return out


@compiled
def matches(codes: Array, bounds: Array, left: Array, right: Array, k: int, decay: float) -> Array:
    """Return the kernel between strings left[p] and right[p], in k·|s|·|t| steps each."""
    out = np.zeros(len(left))
    for p in range(len(out)):
        s = codes[bounds[left[p]] : bounds[left[p] + 1]]
        t = codes[bounds[right[p]] : bounds[right[p] + 1]]
        if min(len(s), len(t)) < k:
            continue
        # shared[m, j]: matches of m letters between s so far and t[:j], decayed to both ends.
        shared = np.zeros((k, len(t) + 1))
        shared[0] = 1.0
        hit, total = np.empty(len(t)), 0.0
        for letter in s:
            for j in range(len(t)):
                hit[j] = decay * decay if t[j] == letter else 0.0
                total += hit[j] * shared[k - 1, j]
            for m in range(k - 1, 0, -1):
                ending_here = 0.0
                for j in range(len(t)):
                    ending_here = decay * ending_here + hit[j] * shared[m - 1, j]
                    shared[m, j + 1] = decay * shared[m, j + 1] + ending_here
        out[p] = total
    return out
