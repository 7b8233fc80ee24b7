"""Write wide variables in binary, so that a table never unrolls a long range."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array, eye_array

from truedraw.model import Floats
from truedraw.program.inequalities import Matrix, entry_rows, times
from truedraw.program.program import Program, Substitution

_MAX_DIGIT = 15  # the largest upper bound of a variable that stays one digit


@dataclass(frozen=True, eq=False)
class Digits:
    """x = places·digits, with 0 ≤ digits ≤ upper. With no `places`, each variable is one digit."""

    places: Matrix | None
    upper: Floats

    @staticmethod
    def of(upper: Floats) -> "Digits":
        """The digits of variables 0 ≤ x ≤ upper. `places` gets each digit's place value."""
        wide = upper > _MAX_DIGIT
        if not wide.any():
            return Digits(None, upper)
        bit_lengths = np.frexp(upper)[1]
        starts = np.concatenate([[0], np.where(wide, bit_lengths, 1).cumsum()])
        digits = np.arange(starts[-1])
        # A variable's digits are consecutive, with the most significant first.
        last_digit = np.repeat(starts[1:], np.diff(starts)) - 1
        places = csr_array((2.0 ** (last_digit - digits), digits, starts))
        return Digits(places, np.where(wide, 1, upper)[entry_rows(places)])

    def bound_rows(self, upper: Floats) -> Program:
        """Rows that hold each variable to `upper`, where its digits could spell more."""
        capped = np.flatnonzero(self.values(self.upper) > upper)
        rows = csr_array(eye_array(len(upper), format="csr"))[capped]
        return Program(rows, np.full(len(capped), -np.inf), upper[capped], upper)

    def rewrite(self, program: Program) -> Program:
        """The same rows, over the digits."""
        if self.places is None:
            return program
        return program.substitute(Substitution(self.places, np.zeros(program.size), self.upper))

    def rates(self, rates: Floats) -> Floats:
        """The log weight of each digit, from that of each variable."""
        return rates if self.places is None else times(self.places.T, rates)

    def values(self, digits: Floats) -> Floats:
        return digits if self.places is None else times(self.places, digits)
