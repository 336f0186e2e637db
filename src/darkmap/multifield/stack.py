"""The network's estimates, averaged with those of regressions on the fixed summaries."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields
from typing import Any, Self

import numpy as np

from darkmap.learn.regression import KernelRidge, Ridge, stacking_weights
from darkmap.multifield.summaries import BASELINES, EVERY, Kind, Summaries, joined, with_mean
from darkmap.seeds import stream

Samples = tuple[Summaries, np.ndarray]  # with their targets


def members(relative: bool) -> dict[str, tuple[Kind, ...]]:
    """Return what each kernel regression sees: all summaries, or a baseline's. A `relative` one lacks the mean."""
    seen = {"all_summaries": EVERY} | BASELINES
    return {name: with_mean(kinds, relative) for name, kinds in seen.items() if kinds or not relative}


def fit_kernels(kinds: tuple[Kind, ...], training: Samples, validation: Samples, seed: int) -> KernelRidge:
    """Regress on those kinds of summary."""
    known, checked = ((joined(summaries, kinds), targets) for summaries, targets in (training, validation))
    return KernelRidge.fit(known, checked, stream(seed, "centres"))


@dataclass(frozen=True)
class Stack:
    """Every baseline is a member, so on the validation maps none of them is better."""

    relative: bool
    linear: Ridge
    kernels: Mapping[str, KernelRidge]
    weights: np.ndarray
    """Of the network, the linear regression on all summaries, and each kernel one, as (members, parameters)."""

    @classmethod
    def fit(
        cls, training: Samples, validation: Samples, network: np.ndarray, relative: bool, seed: int
    ) -> Self:
        """`network` has the network's estimates for the validation maps."""
        linear = Ridge.fit((joined(training[0]), training[1]), (joined(validation[0]), validation[1]))
        kernels = {
            name: fit_kernels(kinds, training, validation, seed) for name, kinds in members(relative).items()
        }
        estimates = cls(relative, linear, kernels, np.empty(0)).estimates(validation[0], network)
        return cls(relative, linear, kernels, stacking_weights(estimates, validation[1]))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], relative: bool) -> Self:
        """Invert `arrays`."""
        kernels = {name: part_of(KernelRidge, name, arrays) for name in members(relative)}
        return cls(relative, part_of(Ridge, "linear", arrays), kernels, arrays["weights"])

    def arrays(self) -> dict[str, np.ndarray]:
        """Return all that a model stores of it."""
        return named_arrays(linear=self.linear, **self.kernels) | {"weights": self.weights}

    def named_weights(self) -> dict[str, np.ndarray]:
        """Return each member's weight for every parameter."""
        return dict(zip(("network", "linear", *self.kernels), self.weights))

    def estimates(self, summaries: Summaries, network: np.ndarray) -> np.ndarray:
        """Return each member's estimates, within the prior's range."""
        others = (
            self.kernels[name](joined(summaries, kinds)) for name, kinds in members(self.relative).items()
        )
        return np.clip([network, self.linear(joined(summaries)), *others], 0, 1)

    def __call__(self, summaries: Summaries, network: np.ndarray) -> np.ndarray:
        """Return the weighted mean."""
        return np.einsum("kmp,kp->mp", self.estimates(summaries, network), self.weights)


def named_arrays(**parts: Any) -> dict[str, np.ndarray]:
    """Return the arrays of data classes, each under PART.FIELD."""
    return {f"{name}.{key}": array for name, part in parts.items() for key, array in asdict(part).items()}


def part_of[Part](kind: type[Part], name: str, arrays: Mapping[str, np.ndarray]) -> Part:
    """Invert `named_arrays` for one part."""
    return kind(*(arrays[f"{name}.{field.name}"] for field in fields(kind)))  # type: ignore[arg-type]
