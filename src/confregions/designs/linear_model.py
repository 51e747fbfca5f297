"""One term or contrast of a linear model, adjusted for the others."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arrays import Array, Bools
from ..errors import InputError, listed
from ..words import counted
from .blocks import nested_labels
from .formula import ModelMatrix, model_matrix
from .formula_text import mentions
from .hypotheses import Hypothesis, hypothesis_of, is_far_from_zero, labels_of
from .model import Design, Model
from .names import names_subjects
from .regression import Regression
from .repeated_measures import RepeatedMeasures, within_subjects
from .repeats import refuse_repeats
from .rows import Rows, is_blank
from .subjects import Subjects
from .units import Units

if TYPE_CHECKING:
    import pandas as pd


@dataclass(frozen=True, eq=False)
class LinearModel(Design):
    """One term or contrast of a linear model, adjusted for the others.

    Parameters
    ----------
    formula : str
        The right-hand side, over the columns of `table`. It may hold arithmetic and a fixed list of transforms.
    table : DataFrame or dict
        One row per sample, matched by the column or index that holds the names of the data's rows.
    term : str or list of str, optional
        A term or a column of the model matrix. A term with several columns, such as three groups, gets an F test, and
        a band for each of its contrasts: for a factor, its pairwise differences. A list of terms gives a `Family`.
    contrast : pair of labels, sequence or mapping, optional
        Two labels of a factor, the first minus the second. Or, in place of `term`, weights for the columns, in their
        order or by name; several rows of weights get an F test.
    equal_var : bool, default False
        Assume that all samples have the same variance.
    subject : str, optional
        The column of subject ids, for repeated measures. A term that varies within subjects is tested on each
        subject's own contrast, and any other on their means. Without it, subjects with several rows are refused.
    blocks : str or list of str, optional
        The column of sites, families or the like. Samples are permuted within these. If what is tested doesn't vary
        within them, each is averaged and they are permuted whole. Nested blocks are listed from the outermost, as in
        ``["site", "family"]``. Families of one size are then also exchanged whole within their site [3]_.
    gaussian : bool, default False
        Assume i.i.d. Gaussian errors and test by rotations, which need fewer samples than permutations.

    References
    ----------
    .. [1] Freedman and Lane (1983). A nonstochastic interpretation of reported significance levels. Journal of
       Business and Economic Statistics 1, 292–298.
    .. [2] Langsrud (2005). Rotation tests. Statistics and Computing 15, 53–60.
    .. [3] Winkler, Webster, Vidaurre, Nichols and Smith (2015). Multi-level block permutation. NeuroImage 123, 253–268.

    Examples
    --------
    >>> import numpy as np
    >>> import confregions as cr
    >>> y = np.random.default_rng(0).normal([0, 0, 3], size=(20, 3))
    >>> design = cr.LinearModel("age", {"age": np.linspace(20, 60, 20)}, term="age")
    >>> cr.confidence_band(y, design, rng=0).contains(0)
    True
    """

    formula: str
    table: Any
    term: Any = None
    _: KW_ONLY
    contrast: Sequence[Any] | Mapping[str, float] | Array | None = None
    equal_var: bool = False
    subject: str | None = None
    blocks: str | Sequence[str] | None = None
    gaussian: bool = False

    def members(self) -> Mapping[str, Design]:
        if not isinstance(self.term, list | tuple):
            return {}
        if not self.term or self.contrast is not None:
            raise InputError("A list as `term` needs at least one term, and no `contrast`.")
        return {term: replace(self, term=term) for term in self.term}

    def model(self, rows: Rows) -> Model:
        table = rows.table(self.table, "table")
        rows = replace(rows, misordered="")  # the table is in their order now
        rows.refuse_missing(self._gaps(table))
        matrix = model_matrix(self.formula, table, rows)
        ids = None if self.subject is None else _labels(table, self.subject, "subject", rows)
        blocks = _blocks(table, self.blocks, rows)
        regression = Regression(
            Units(rows.names),
            matrix.values,
            matrix.names,
            f"{counted(rows.count, 'sample')}, modelled by {' + '.join(matrix.terms)}",
            self.equal_var,
            self.gaussian,
            blocks,
            facts={"Model": matrix.description} if matrix.description else {},
        )
        if ids is not None and self.subject not in matrix.labelled and within_subjects(matrix, ids):
            repeated = RepeatedMeasures(matrix, ids, rows, self.term, self.contrast)
            return replace(repeated.model(regression), cells=repeated.cells())
        hypothesis = hypothesis_of(matrix, self.term, self.contrast)
        if self.term is not None or labels_of(matrix, self.term, self.contrast):  # weights say where they are meant
            _refuse_extrapolation(matrix, hypothesis)
        regression = replace(regression, facts=regression.facts | _interactions(matrix, hypothesis))
        if ids is None:
            model = regression.model(hypothesis)
            self._refuse_repeats(table, rows, matrix, hypothesis, None if blocks is None else blocks[:, -1])
            return model
        if self.subject not in matrix.labelled:
            blocks = None if blocks is None else Subjects(ids).blocks(blocks)
            return replace(regression.of_means(ids, "subject"), blocks=blocks).model(hypothesis)
        model = replace(regression, blocks=ids).model(hypothesis)
        remedy = "Take it out of the formula, so that `subject` averages them."
        refuse_repeats(table[[self.subject]], hypothesis.groups(matrix.values), remedy, matrix.labelled, declared=True)
        return model

    def _gaps(self, table: pd.DataFrame) -> dict[str, Bools]:
        """Of all the columns that the design uses, so that one message names every sample."""
        used = [mention.column for mention in mentions(self.formula, list(map(str, table.columns)))]
        named = [self.subject, *(self.blocks if isinstance(self.blocks, list | tuple) else [self.blocks])]
        used += [name for name in named if isinstance(name, str)]
        return {f"`{name}`": is_blank(column) for name, column in table.items() if str(name) in used}

    def _refuse_repeats(
        self, table: pd.DataFrame, rows: Rows, matrix: ModelMatrix, hypothesis: Hypothesis, blocks: Array | None
    ) -> None:
        remedy = (
            "Name the subjects' column as `subject`, for repeated measures. "
            "If the rows are independent, give the column of sample names as `subject`."
        )
        tested = hypothesis.groups(matrix.values)
        measured = [name for name in table if rows.coordinates is not None and name in rows.coordinates]
        allowed = {*matrix.columns, *measured} - {*matrix.labelled}
        if blocks is not None:  # a column that is constant within blocks is allowed for by the blocks
            in_blocks = Subjects(blocks)
            allowed |= {name for name, column in table.items() if in_blocks.varying_in(column.factorize()[0]) is None}
        refuse_repeats(table.loc[:, [name not in allowed for name in table.columns]], tested, remedy, matrix.labelled)
        subjects = rows.subjects

        def are_subjects(labels: Array | None) -> bool:
            return subjects is not None and labels is not None and Subjects(labels).varying_in(subjects) is None

        modelled = any(are_subjects(table[name].to_numpy()) for name in matrix.labelled if name in table)
        if not are_subjects(blocks):
            rows.refuse_named_repeats(tested, remedy, modelled=modelled)
        if blocks is None and not modelled and not any(names_subjects(name) for name in matrix.labelled):
            for named in (rows, Rows(rows.count, table.index)):
                named.refuse_repeats(tested, remedy)


def _blocks(table: pd.DataFrame, columns: Any, rows: Rows) -> Array | None:
    """A column for each level."""
    if columns is None:
        return None
    are_names = isinstance(columns, list | tuple) and all(isinstance(name, str) for name in columns)
    labels = [(name, _labels(table, name, "blocks", rows)) for name in (columns if are_names else [columns])]
    return nested_labels(dict(labels)) if labels else None


def _labels(table: pd.DataFrame, column: str, option: str, rows: Rows) -> Array:
    if not isinstance(column, str) or column not in (*table.columns, *table.index.names):
        given = repr(column) if isinstance(column, str) else "no column"
        raise InputError(f"`{option}` names {given}, but the table has {listed(table.columns, 20)}.")
    values = table[column] if column in table.columns else table.index.get_level_values(column)
    return rows.labels(values.to_numpy(dtype=object), option)


def _refuse_extrapolation(matrix: ModelMatrix, hypothesis: Hypothesis) -> None:
    """An intercept holds where the quantities are zero, and so does a term beside its interaction with one."""
    terms = [name for name, columns in matrix.terms.items() if hypothesis.weights[:, columns].any()]
    tested = set(matrix.factors[terms[0]])
    is_level = hypothesis.is_about_level(matrix.values)
    for factors in matrix.factors.values():
        for name in factors if is_level or (tested and tested < set(factors)) else ():
            values, levels = matrix.variables[name]
            if name not in tested and not levels and values.shape[1] == 1 and is_far_from_zero(values):
                raise InputError(
                    f"The {hypothesis.effect} would be that where {name} is 0, but {name} runs from "
                    f"{values.min():.4g} to {values.max():.4g}. Write center({name}) in the formula for its mean, or "
                    f"I({name} - {np.median(values):.4g}) for a value of your choice. If you do mean 0, give weights "
                    "as `contrast`."
                )


def _interactions(matrix: ModelMatrix, hypothesis: Hypothesis) -> dict[str, str]:
    """Beside an interaction, a term's coefficients hold at one setting of the others. That is easily overlooked."""
    terms = [name for name, columns in matrix.terms.items() if hypothesis.weights[:, columns].any()]
    tested = set(matrix.factors[terms[0]])
    others = {name: None for factors in matrix.factors.values() if tested < set(factors) for name in factors}
    if len(terms) > 1 or not tested or not others:
        return {}
    where = " and ".join(name for name in others if name not in tested)
    return {
        "Interaction": f"This is the effect where {where} is coded "
        "as zero, as a reference level is. For the average effect, write C(column, Sum) or center(column)."
    }
