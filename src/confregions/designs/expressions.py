"""The values of a formula's factors, such as log(age / 10). Nothing is ever run as Python code."""

import ast
import operator
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np

from ..errors import InputError

FUNCTIONS = ("log", "log2", "log10", "log1p", "exp", "sqrt", "abs", "sin", "cos")
TRANSFORMS = ("I", "C", "center", "scale", "standardize", "poly", "bs", "cr", "cc")
_CODINGS = ("Treatment", "Sum", "Helmert", "Diff", "Poly")
_ARITHMETIC: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.BitAnd: np.logical_and,
    ast.BitOr: np.logical_or,
    ast.Invert: np.logical_not,
}
_SIGNS: dict[type, int] = {ast.UAdd: 1, ast.USub: -1}
_COMPARISONS: dict[type, Callable[..., Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


@cache
def _callables() -> dict[str, Any]:
    from formulaic.transforms import TRANSFORMS as KNOWN

    functions = {prefix + name: getattr(np, name) for name in FUNCTIONS for prefix in ("", "np.")}
    codings = {f"contr.{name.lower()}": getattr(KNOWN["contr"], name.lower()) for name in _CODINGS}
    return functions | codings | {name: KNOWN[name] for name in (*TRANSFORMS, *_CODINGS)}


def evaluate(expression: str, column: Callable[[str, bool], Any], coded: Callable[..., Any]) -> Any:
    """The value of one factor.

    `column(name, as_labels)` gives a column's values, and `coded(text, values, ...)` stands in for C().
    """
    from formulaic.utils.code import sanitize_variable_names

    quoted: dict[str, str] = {}
    tree = ast.parse(sanitize_variable_names(expression, {}, quoted, template="_quoted_{}"), mode="eval")

    def value(node: ast.expr, as_labels: bool = False) -> Any:
        if (name := _column_name(node, quoted)) is not None:
            return column(name, as_labels)
        match node:
            case ast.Constant(value=constant):
                return constant
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return [value(item) for item in items]
            case ast.UnaryOp(op=op, operand=ast.Constant(value=int() | float() as number)) if type(op) in _SIGNS:
                return _SIGNS[type(op)] * number
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _SIGNS:
                return _SIGNS[type(op)] * numbers(operand)
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _ARITHMETIC:
                return _ARITHMETIC[type(op)](numbers(operand))
            case ast.BinOp(op=ast.BitXor()):
                raise InputError(f"In {expression}, ^ is no power. Write {expression.replace('^', '**')}.")
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                return _ARITHMETIC[type(op)](numbers(left), numbers(right))
            case ast.Compare(left=left, ops=[op], comparators=[right]) if type(op) in _COMPARISONS:
                return np.asarray(_COMPARISONS[type(op)](value(left), value(right)))
            case ast.Call(func=function, args=[first, *rest]) if ast.unparse(function) == "C":
                arguments = [coding(argument) for argument in rest]
                return coded(expression, value(first, as_labels=True), *arguments, **keywords(node))
            case ast.Call(func=function, args=given) if ast.unparse(function) in _callables():
                return _callables()[ast.unparse(function)](*map(value, given), **keywords(node))
        raise InputError(
            f"The formula can't evaluate {expression}. It may hold columns, arithmetic, comparisons, and these "
            f"functions: {', '.join([*TRANSFORMS, *FUNCTIONS])}. Put anything else in a column of the table."
        )

    def numbers(node: ast.expr) -> Any:
        return np.asarray(value(node), np.float64)  # integers would overflow, or grow without end

    def coding(node: ast.expr) -> Any:
        """A coding may go without its brackets, as in C(site, Sum)."""
        name = ast.unparse(node)
        if name.removeprefix("contr.").title() in _CODINGS and name in _callables():
            return _callables()[name]()
        return value(node)

    def keywords(call: ast.Call) -> dict[str, Any]:
        return {str(item.arg): (coding if item.arg == "contrasts" else value)(item.value) for item in call.keywords}

    return value(tree.body)


def _column_name(node: ast.expr, quoted: Mapping[str, str]) -> str | None:
    match node:
        case ast.Name(id=name):
            return quoted.get(name, name)
        case ast.Attribute(value=ast.Name(id=head), attr=tail) if head != "contr":
            return f"{head}.{tail}"  # as R names columns
        case ast.Call(func=ast.Name(id="Q"), args=[ast.Constant(value=str(name))]):
            return name
    return None
