"""Equalities in the shape that SMO needs: fixed sums over disjoint groups of variables."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..minimax.problem import Minimax


class Groups(NamedTuple):
    """A α = a says that Σ factor_i α_i is fixed within each group.

    Column i of A is factor[i] · columns[member[i]]. A zero column gathers the variables that no
    equality holds. The ν-SVM, for one, has a group for each class.
    """

    member: Array
    factor: Array
    columns: Array


def find_groups(p: Minimax) -> Groups | None:
    """Return the groups, or None if the equalities overlap in a way that pairs cannot follow."""
    signed = p.A * p.signs
    if len(signed) == 1 and (signed == 1).all():
        return Groups(np.zeros(len(p.c), int), p.signs, np.ones((1, 1)))
    if not signed.any():
        return Groups(np.zeros(len(p.c), int), p.signs, np.zeros((1, len(signed))))
    lead = signed[(signed != 0).argmax(axis=0), np.arange(len(p.c))]
    lead[lead == 0] = 1.0
    columns, member = np.unique((signed / lead).T + 0.0, axis=0, return_inverse=True)
    if np.linalg.matrix_rank(columns) < columns.any(axis=1).sum():
        return None
    return Groups(member.ravel(), lead * p.signs, columns)


def refusal(p: Minimax) -> str | None:
    """Say why SMO cannot take this problem, if it cannot."""
    if find_groups(p) is None:
        return "its SMO needs equalities that split the variables into groups with fixed sums"
    return None
