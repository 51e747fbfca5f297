"""From a formula and a table to a model matrix. formulaic parses the terms and codes the labels, but runs nothing."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ..arrays import Array, Floats
from ..errors import InputError, listed
from .expressions import evaluate
from .formula_text import keywords_quoted, mentions, quote, refuse_arithmetic, refuse_unquoted
from .repeats import is_numbering
from .rows import Rows

if TYPE_CHECKING:
    import pandas as pd


class Variable(NamedTuple):
    """A factor of a formula, before any coding."""

    values: Array  # each row's place in `levels`, or its quantities; with a row for each sample
    levels: list[Any]  # the reference first; empty for quantities


@dataclass(frozen=True, eq=False)
class ModelMatrix:
    values: Floats
    names: list[str]  # of its columns
    terms: dict[str, list[int]]  # the columns of each term
    columns: list[str]  # of the table, that the formula uses
    labelled: list[str]  # those of them that hold labels
    description: str
    variables: dict[str, Variable]
    factors: dict[str, tuple[str, ...]]  # the variables of each term

    def term(self, name: str) -> str | None:
        """A term as the model spells it. It may be written without its spaces, backticks, C() or I()."""
        if name in self.terms:
            return name
        found = [term for term in self.terms if _bare(term) == _bare(name)]
        return found[0] if len(found) == 1 else None


def _bare(term: str) -> list[str]:
    factors = re.sub(r"[\s`]", "", re.sub(r"""\bQ\(['"](.*?)['"]\)""", r"\1", term)).split(":")
    return sorted(re.sub(r"^[CI]\(([^,]*)(,.*)?\)$", r"\1", factor) for factor in factors)


def model_matrix(formula: str, table: pd.DataFrame, rows: Rows) -> ModelMatrix:
    """The matrix for a table that is in the order of the `rows`."""
    import formulaic

    try:
        with np.errstate(all="ignore"):
            matrix = _build(formula.strip().removeprefix("~"), table.rename(columns=str), rows)
    except InputError:
        raise
    except (
        formulaic.errors.FormulaicError,
        SyntaxError,
        TypeError,
        ValueError,
        LookupError,
        AttributeError,
        RecursionError,
    ) as error:
        raise InputError(
            f"The formula {formula!r} can't be used: {str(error).splitlines()[0].rstrip('.')}. "
            f"The table's columns are {listed(table.columns, 20)}."
        ) from error
    if not np.isfinite(matrix.values).all():
        row, column = np.argwhere(~np.isfinite(matrix.values))[0]
        raise InputError(
            f"{matrix.names[column]} is not finite for sample {rows.names[row]}. Correct it or the formula."
        )
    return matrix


def _build(formula: str, table: pd.DataFrame, rows: Rows) -> ModelMatrix:
    import formulaic
    import pandas as pd
    from formulaic.parser.types import Factor, Term

    headings = list(table.columns)
    refuse_unquoted(formula, headings)
    refuse_arithmetic(formula, [str(name) for name, column in table.items() if column.dtype.kind in "iuf"])
    terms = formulaic.Formula(keywords_quoted(formula, headings))
    if not isinstance(terms, formulaic.SimpleFormula):
        raise InputError(f"`formula` takes only the right-hand side, as in 'group + age', not {formula!r}.")
    if not len(terms):
        raise InputError(f"The formula {formula!r} has no terms. Name columns, as in 'group + age'.")
    factors = _Factors(table, rows)
    values = factors.evaluate([factor for term in terms for factor in term.factors])
    for mention in mentions(formula, headings):
        if mention.column not in factors.labelled and "-" in formula[: mention.start]:
            raise InputError(
                f"{mention.column!r} is in no term of the formula, where a minus sign removes terms. "
                f"To subtract it, write I(... - {quote(mention.column)})."
            )
    rows.refuse_as_coordinates(factors.labelled)

    def looked_up(factor: Any) -> Any:
        return Factor(factor.expr, eval_method="lookup") if factor.expr in values else factor

    safe = formulaic.SimpleFormula([Term(map(looked_up, term.factors)) for term in terms])
    frame = safe.get_model_matrix(pd.DataFrame(index=range(rows.count)), context=values, na_action="ignore")
    spec = frame.model_spec
    codings = {factor.expr: state for factor, state in spec.factor_contrasts.items()}
    described = (_described(name, value, codings.get(name), spec.column_names) for name, value in values.items())
    return ModelMatrix(
        values=np.asarray(frame, np.float64),
        names=list(spec.column_names),
        terms={str(term): list(columns) for term, columns in spec.term_indices.items()},
        columns=list(factors.labelled),
        labelled=[name for name, labelled in factors.labelled.items() if labelled],
        description="; ".join(described),
        variables={name: _variable(value, codings.get(name)) for name, value in values.items()},
        factors={
            str(term): tuple(factor.expr for factor in term.factors if factor.expr in values)
            for term in spec.term_indices
        },
    )


class _Factors:
    """Evaluates factors, and notes which columns they use."""

    def __init__(self, table: pd.DataFrame, rows: Rows) -> None:
        self.table = table
        self.rows = rows
        self.labelled: dict[str, bool] = {}

    def evaluate(self, factors: list[Any]) -> dict[str, Any]:
        values = {
            factor.expr: evaluate(factor.expr, self._column, self._coded)
            for factor in factors
            if factor.eval_method.value == "python"
        }
        # A column that is used in arithmetic, as in I(age**2), is known to be a quantity wherever else it appears.
        settled = {name for name, labelled in self.labelled.items() if not labelled}
        for name in (factor.expr for factor in factors if factor.eval_method.value == "lookup"):
            values[name] = self._column(name, False)
            if not self.labelled[name] and name not in settled:
                _refuse_codes(values[name].to_numpy(), name)
        return {factor.expr: values[factor.expr] for factor in factors if factor.expr in values}

    def _column(self, name: str, as_labels: bool) -> Any:
        count = list(self.table.columns).count(name)
        if count != 1:
            raise InputError(
                f"The formula names {name!r}, but the table has {'more than one' if count else 'no'} such column. "
                f"Its columns are {listed(self.table.columns, 20)}."
            )
        values = _quantity_or_labels(self.table[name], name, self.rows, as_labels=as_labels)
        self.labelled[name] = values.dtype.kind != "f"
        return values

    def _coded(self, factor: str, values: Any, *coding: Any, **options: Any) -> Any:
        from formulaic.transforms import C

        if options.get("levels") is not None:
            _require_levels(np.asarray(values, dtype=object), options["levels"], factor, self.rows)
        return C(values, *coding, **options)


def _quantity_or_labels(column: Any, name: str, rows: Rows, *, as_labels: bool) -> Any:
    """A series of floats for a quantity, and otherwise of labels. The values decide, not the type that stores them."""
    import pandas as pd

    values = pd.Series(rows.labels(column.to_numpy(dtype=object), name), dtype=object)
    if column.dtype == "category":
        return column.cat.remove_unused_categories().reset_index(drop=True)
    if as_labels:
        return values if len({isinstance(value, str) for value in values}) == 1 else values.map(str)
    if column.dtype.kind in "Mm":
        raise InputError(f"{name!r} holds dates or durations. Convert them to numbers, or write C({quote(name)}).")
    numbers = pd.to_numeric(values, errors="coerce").astype(np.float64)
    words = numbers.isna().to_numpy()
    if not words.any():
        is_text = any(isinstance(value, str) for value in values)
        if not (is_text and (numbers.nunique() <= 2 or _are_codes(np.asarray(numbers, np.float64)))):
            return numbers
    elif numbers.nunique() >= 4 and words.mean() <= 0.5:
        row = int(words.argmax())
        raise InputError(
            f"{name!r} holds numbers, but {values[row]!r} for sample {rows.names[row]}. Correct that, or write "
            f"C({quote(name)}) if they are all labels."
        )
    return values.map(str).astype(object)


def _are_codes(values: Floats) -> bool:
    """Whether whole numbers repeat as the numbers of batches, sites or pairs do, and ages in years don't."""
    levels, counts = np.unique(values, return_counts=True)
    if len(levels) < 3 or counts.mean() < 1.7 or not np.isfinite(levels).all() or (levels % 1).any():
        return False
    return bool(len(levels) <= 6 or is_numbering(levels) or counts.min() == counts.max())


def _refuse_codes(values: Floats, name: str) -> None:
    if _are_codes(values):
        raise InputError(
            f"{name!r} holds a few whole numbers that repeat ({listed(int(code) for code in np.unique(values))}), "
            f"which could be labels or amounts. Write C({quote(name)}) for labels, such as batches, each with an "
            f"effect of its own; or I({quote(name)}) for an amount with one slope."
        )


def _require_levels(values: Array, levels: Sequence[Any], factor: str, rows: Rows) -> None:
    """A label that `levels` lacks would be coded as the reference."""
    for row, label in enumerate(values):
        if label not in levels:
            raise InputError(
                f"Sample {rows.names[row]} has the label {label!r}, which {factor} doesn't list. Add it to the levels."
            )
    if unused := [level for level in levels if level not in set(values)]:
        raise InputError(f"No sample has {listed(unused)}, which {factor} lists. Take it out of the levels.")


def _variable(value: Any, coding: Any) -> Variable:
    if coding is None:
        columns = list(value.values()) if isinstance(value, dict) else [value]  # a spline is a dict of columns
        return Variable(np.column_stack(columns).astype(np.float64), [])
    reference = coding.contrasts.get_drop_field(list(coding.levels), False)
    places = {level: place for place, level in enumerate(sorted(coding.levels, key=lambda one: one != reference))}
    return Variable(np.array([[places[label]] for label in np.asarray(value, object)]), list(places))


def _described(name: str, value: Any, coding: Any, columns: Sequence[str]) -> str:
    """A factor as a quantity with its range, or as labels with their reference."""
    if coding is not None:
        levels = list(coding.levels)
        treated = any(f"{name}[T." in column for column in columns)
        reference = f"reference {listed([coding.contrasts.get_drop_field(levels, False)])}"
        return f"{name}: labels {listed(levels, 8)} ({reference if treated else 'no reference'})"
    if np.ndim(value) != 1:
        return f"{name}: a curve in a quantity"
    numbers = np.asarray(value, np.float64)
    return f"{name}: a quantity, {numbers.min():.4g} to {numbers.max():.4g}"
