"""What a run was begun with. A journal's first line keeps it."""

from dataclasses import dataclass
from numbers import Real
from typing import Any, Self

import numpy as np

import truedraw as td
from truedraw.cluster.journal import Record
from truedraw.cluster.table import as_count, as_init
from truedraw.model.core import Ints


class Default(float):
    """A value that the user did not state, so that a journal's may take its place."""


TOLERANCE = Default(0.25)  # a person sees five to eight rows of a cluster, and overlooks one or two
QUESTIONS, POSTERIOR, LABELLINGS, CUTS = range(4)  # the streams of random numbers


@dataclass(frozen=True, eq=False)
class Settings:
    """A run's options. `k` is the user's `max_clusters`.

    `tolerance` is the share of a cluster's rows that may be of another kind, and yet be overlooked.
    `init` has each row's starting label, or −1 for a row that was added later.
    """

    k: int | None
    init: Ints | None
    seed: int
    method: str
    backend: Any
    tolerance: float

    @classmethod
    def checked(
        cls,
        m: int,
        max_clusters: Any,
        init: Any,
        seed: Any,
        method: str,
        backend: Any,
        tolerance: Any,
    ) -> Self:
        """From the user's arguments, for a table of m rows."""
        if not isinstance(tolerance, Real) or not 0 <= float(tolerance) < 0.5:
            raise td.ModelError(
                "tolerance is the share of a cluster's rows that may be strays: give a number of "
                f"at least 0 and below 0.5, such as 0.25, not {tolerance!r}"
            )
        if seed is None or isinstance(seed, np.random.Generator):
            seed = int(np.random.default_rng(seed).integers(2**32))
        if (method, backend) != ("auto", "highs"):  # a misspelt one must not reach the journal
            trivial = td.Model.from_arrays([[1]], [0], [1])
            td.sample(trivial, 1, method=method, backend=backend)
        return cls(
            k=None if max_clusters is None else as_count(max_clusters, "max_clusters", 1),
            init=None if init is None else as_init(init, m),
            seed=as_count(seed, "seed", 0),
            method=method,
            backend=backend,
            tolerance=float(tolerance),
        )

    @classmethod
    def read(cls, header: Record) -> Self:
        """From a journal's first line: the inverse of `record`."""
        given = (header[name] for name in ("max_clusters", "init", "seed", "method", "backend"))
        max_clusters, init, seed, method, backend = given
        m = header["data"]["rows"]
        tolerance = header["tolerance"]
        return cls.checked(m, max_clusters, init, seed, method, backend, tolerance)

    def record(self) -> Record:
        return {
            "max_clusters": self.k,
            "seed": self.seed,
            "method": self.method,
            "backend": self.backend if isinstance(self.backend, str) else "highs",
            "init": None if self.init is None else self.init.tolist(),
            "tolerance": self.tolerance,
        }

    def sampler_options(self, stream: int, answers: int) -> dict[str, Any]:
        """The sampler's keywords for one random stream, after this many answers.

        The seed does not depend on what else was drawn before.
        """
        rng = np.random.default_rng([self.seed, stream, answers])
        return {"method": self.method, "backend": self.backend, "seed": rng}
