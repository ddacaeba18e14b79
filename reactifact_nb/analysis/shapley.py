"""Shapley values: each player's effect, averaged over the orders in which players could join."""

from __future__ import annotations

from collections.abc import Sequence
from math import comb, fsum
from typing import Any, Final

import numpy as np

EXACT_UP_TO: Final = 12


class Game:
    """`coalitions` has a row for each mix that must be evaluated: first nobody, last everybody."""

    def __init__(self, players: int, samples: int, seed: int) -> None:
        self.players = players
        self.exact = players <= EXACT_UP_TO
        if self.exact:
            self.coalitions = (np.arange(2**players)[:, None] >> np.arange(players) & 1).astype(bool)
            return
        # Each order is paired with its reverse, which cancels every interaction of two players.
        turns = np.random.default_rng(seed).permuted(
            np.tile(np.arange(players), (-(-samples // 2), 1)), axis=1
        )
        self.turns = np.stack([turns, players - 1 - turns], axis=1).reshape(-1, players)
        joined = self.turns[:, None, :] < np.arange(players + 1)[None, :, None]
        self.coalitions, rows = np.unique(joined.reshape(-1, players), axis=0, return_inverse=True)
        self.paths = rows.reshape(len(self.turns), players + 1)

    def effects(self, values: Sequence[float]) -> tuple[list[float], list[float]]:
        """From each coalition's value: effects that add up to last minus first, and their errors."""
        worth = np.asarray(values, np.float64)
        if self.exact:
            effects, errors = [self._exact(worth, at) for at in range(self.players)], [0.0] * self.players
        else:
            gains = np.take_along_axis(np.diff(worth[self.paths]), self.turns, axis=1)
            pairs = gains.reshape(-1, 2, self.players).mean(axis=1)
            effects = pairs.mean(axis=0).tolist()
            errors = (pairs.std(axis=0, ddof=1) / len(pairs) ** 0.5).tolist()
        if effects:
            largest = int(np.argmax(np.abs(effects)))
            effects[largest] += fsum([worth[-1], -worth[0], *(-effect for effect in effects)])  # rounding
        return effects, errors

    def _exact(self, worth: Any, player: int) -> float:
        without = np.flatnonzero(~self.coalitions[:, player])
        gains, sizes = worth[without + 2**player] - worth[without], self.coalitions[without].sum(axis=1)
        means = (fsum(gains[sizes == size]) / comb(self.players - 1, size) for size in range(self.players))
        return fsum(means) / self.players
