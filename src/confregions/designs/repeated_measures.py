"""Terms of a formula whose factors vary within subjects.

A term is a within-subject part times a between-subject part, and either may be empty. The first is estimated in each
subject on their own. The second is then a term of a model for those estimates, with one row a subject. Labels are
coded to sum to zero and quantities are centred, so a term is averaged over the factors that it doesn't hold.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg

from ..arrays import Array, Floats, Ints
from ..errors import InputError, listed
from ..words import counted
from .formula import ModelMatrix
from .hypotheses import Hypothesis, labels_of, minus, pairs_of
from .model import Model
from .regression import Regression
from .rows import Rows, left_out
from .subjects import Subjects

Term = tuple[str, ...]


class _Coded(NamedTuple):
    values: Floats  # a row for each row of the data
    contrasts: dict[str, Floats]  # by name, weights for its columns


def within_subjects(matrix: ModelMatrix, ids: Array) -> list[str]:
    """The variables that differ between some subject's rows."""
    subjects = Subjects(ids)
    return [name for name, variable in matrix.variables.items() if subjects.varying_in(variable.values) is not None]


class RepeatedMeasures:
    def __init__(self, matrix: ModelMatrix, ids: Array, rows: Rows, term: str | None, contrast: Any) -> None:
        self.matrix = matrix
        self.rows = rows
        self.within = within_subjects(matrix, ids)
        self.name, self.pair = _asked(matrix, term, contrast, self.within)
        self.term = matrix.factors[self.name]
        self.used = np.ones(len(ids), np.bool_)
        if self.pair and self.term[0] in self.within:  # as for pairs, a subject needs no other condition
            self.used = np.isin(matrix.variables[self.term[0]].values[:, 0], self.pair)
        self.subjects = Subjects(ids, self._conditions(self.within), self.used)
        self.lacking = self._lacking()
        self.coded = {name: self._coded(name) for name in matrix.variables}

    def model(self, template: Regression) -> Model:
        """`template` has the options, and the blocks of the data's rows."""
        inner, outer = self._split(self.term)
        # The between-subject terms that the formula lets this within-subject part depend on.
        parts = map(self._split, self.matrix.factors.values())
        terms = _with_margins(between for within, between in parts if set(inner) <= set(within))
        firsts = np.array([rows[0] for rows in self.subjects.rows])
        between, places = self._columns(terms, firsts)
        estimators = self._estimators(inner)

        def regression(weights: Floats) -> Regression:
            return replace(
                template,
                units=self.subjects.combined([weights @ estimator for estimator in estimators]),
                matrix=between,
                columns=[":".join(term) or "Intercept" for term in terms for _ in places[term]],
                description=self._description(inner, terms),
                blocks=None if template.blocks is None else self.subjects.blocks(template.blocks),
                noun="subjects' contrasts" if inner else "subjects' means",
                facts=template.facts | self.subjects.facts(self.lacking),
                layers=len(weights),
            )

        tested = np.eye(between.shape[1])[places[outer]]
        each = {
            _product([*first, *second]): (regression(within[None]), across[None] @ tested)
            for (first, within), (second, across) in itertools.product(*map(self._contrasts, (inner, outer)))
        }
        if len(each) == 1:
            ((name, (fitted, weights)),) = each.items()
            return fitted.model(Hypothesis(self._effect(name), weights))
        contrasts = {name: partial(fitted.model, Hypothesis(name, weights)) for name, (fitted, weights) in each.items()}
        return regression(np.eye(len(estimators[0]))).model(Hypothesis(f"effect of {self.name}", tested), contrasts)

    def cells(self) -> dict[str, Ints]:
        """The rows that have each combination of the term's labels, if it is made of factors."""
        factors = [self.matrix.variables[name] for name in self.term]
        cells: dict[str, Ints] = {}
        for codes in itertools.product(*([self.pair] if self.pair else (range(len(one.levels)) for one in factors))):
            pairs = list(zip(factors, codes, strict=True))
            rows = np.flatnonzero(np.all([one.values[:, 0] == code for one, code in pairs], axis=0))
            if len(rows):
                cells[", ".join(str(one.levels[code]) for one, code in pairs)] = rows
        return cells

    def _effect(self, contrast: str) -> str:
        if len(self.term) != 1:
            return f"interaction {self.name}, {contrast}" if self.term else "mean"
        is_factor = self.matrix.variables[self.term[0]].levels
        return f"difference in {self.name} ({contrast})" if is_factor else f"slope of {self.name}"

    def _split(self, term: Term) -> tuple[Term, Term]:
        """Into its within-subject and between-subject parts, each in the formula's order."""
        ordered = [name for name in self.matrix.variables if name in term]
        within = tuple(name for name in ordered if name in self.within)
        return within, tuple(name for name in ordered if name not in within)

    def _conditions(self, names: list[str]) -> Ints:
        """A number for each row, which is the same where the variables `names` have the same values."""
        values = np.hstack([np.zeros((len(self.used), 1)), *(self.matrix.variables[name].values for name in names)])
        return np.unique(values, axis=0, return_inverse=True)[1].ravel()

    def _lacking(self) -> dict[Any, str]:
        """The subjects who lack a combination of the within-subject labels. They may still show the effect."""
        within = {name: self.matrix.variables[name] for name in self.within}
        variables = {name: variable for name, variable in within.items() if variable.levels}
        conditions = self._conditions(list(variables))
        wanted = {
            conditions[row]: ", ".join(
                f"{name} {variable.levels[variable.values[row, 0]]!r}" for name, variable in variables.items()
            )
            for row in np.flatnonzero(self.used)
        }
        return self.subjects.lacking(conditions, wanted)

    def _refuse(self, unfit: list[Any], inner: Term) -> None:
        correct = f"Correct a column of {listed(self.within)} if it should have one value a subject."
        if all(name in self.lacking for name in unfit):
            pair = " Or ask about two labels that they have, with `contrast`." if len(self.term) == 1 else ""
            lacking = {name: self.lacking[name] for name in unfit}
            self.subjects.require(self.rows, lacking, correct + pair * (bool(inner) and not self.pair))
        problem = (
            f"{':'.join(inner) or 'The mean'} can't be estimated within {listed(unfit, 50)}: their rows don't vary "
            f"enough in {listed(self.within)}, or those vary together. {correct} Or add the subjects to the formula, "
            "as C(column), which assumes the same effects in all. Or leave those subjects out"
        )
        self.subjects.refuse(self.rows, unfit, problem)

    def _coded(self, name: str) -> _Coded:
        values, levels = self.matrix.variables[name]
        if not levels:
            leaders = [rows if name in self.within else rows[:1] for rows in self.subjects.leaders]
            centred = values - values[np.concatenate(leaders)].mean(axis=0)
            count = values.shape[1]
            names = [f"{name}[{column + 1}]" for column in range(count)] if count > 1 else [name]
            return _Coded(centred, dict(zip(names, np.eye(count), strict=True)))
        present = np.unique(values[self.used])
        codes = np.zeros((len(levels), len(present) - 1))
        codes[present] = linalg.helmert(len(present)).T  # orthonormal, which makes F that of the usual analysis
        pairs = [self.pair] if self.pair and (name,) == self.term else pairs_of(len(levels))
        return _Coded(codes[values[:, 0]], {minus(levels, pair): codes[pair[0]] - codes[pair[1]] for pair in pairs})

    def _columns(self, terms: list[Term], rows: Ints) -> tuple[Floats, dict[Term, Ints]]:
        """The model matrix of these rows, and each term's columns in it."""
        parts = []
        for term in terms:
            part = np.ones((1, len(rows)))
            for name in term:
                part = linalg.khatri_rao(part, self.coded[name].values[rows].T)
            parts.append(part)
        ends = np.cumsum([len(part) for part in parts])
        return np.vstack(parts).T, dict(zip(terms, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))

    def _estimators(self, inner: Term) -> list[Floats]:
        """For each subject, the least-squares weights of their cells for the coefficients of `inner`."""
        terms = _with_margins(self._split(term)[0] for term in self.matrix.factors.values())
        estimators = []
        unfit = []
        for name, leaders in zip(self.subjects.names, self.subjects.leaders, strict=True):
            matrix, places = self._columns(terms, leaders)
            scales = np.linalg.norm(matrix, axis=0).clip(1e-300)
            inverse = np.linalg.pinv(matrix / scales, rcond=1e-10)
            columns = places[inner]
            estimators.append(inverse[columns] / scales[columns, None])
            if not np.allclose(inverse[columns] @ (matrix / scales), np.eye(len(scales))[columns], atol=1e-7):
                unfit.append(name)
        if unfit:
            self._refuse(unfit, inner)
        return estimators

    def _contrasts(self, term: Term) -> list[tuple[list[str], Floats]]:
        """Each product of one contrast from each factor: their names, and the weights of the term's columns."""
        products: list[tuple[list[str], Floats]] = [([], np.ones(1))]
        for factor in term:
            pairs = itertools.product(products, self.coded[factor].contrasts.items())
            products = [([*names, name], np.asarray(np.kron(weights, row))) for (names, weights), (name, row) in pairs]
        return products

    def _description(self, inner: Term, terms: list[Term]) -> str:
        summary = f"own contrast for {':'.join(inner)}" if inner else "mean"
        across = f", modelled by {' + '.join(map(':'.join, terms[1:]))}" if terms[1:] else ""
        subjects = counted(len(self.subjects), "subject")
        rows = self.subjects.n_rows
        return f"{subjects} ({rows:,} rows), each one's {summary}{across}{left_out(rows, self.rows)}"


def _asked(
    matrix: ModelMatrix, term: str | None, contrast: Any, within: list[str]
) -> tuple[str, tuple[int, int] | None]:
    """The term that is asked about, and the places of two of its labels if `contrast` names them."""
    if found := labels_of(matrix, term, contrast):
        return found[0], found[1][0]
    name = None if term is None else matrix.term("1" if term == "Intercept" else term)
    if name is None or contrast is not None:
        raise InputError(
            f"{listed(within)} varies within subjects, so ask about a whole term with `term`, or about two labels of "
            f"a factor with `contrast`. The terms are {listed([name for name in matrix.terms if name != '1'], 20)}."
        )
    return name, None


def _with_margins(terms: Iterable[Term]) -> list[Term]:
    """The terms with all the lower-order terms that they contain. The intercept, which is empty, comes first."""
    parts = (part for term in terms for size in range(len(term) + 1) for part in itertools.combinations(term, size))
    return sorted(dict.fromkeys([(), *parts]), key=len)


def _product(names: list[str]) -> str:
    return names[0] if len(names) == 1 else " × ".join(f"({name})" if " " in name else name for name in names)
