"""Finding each sample's row in a design table, by name. Python and the command both go through here."""

import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import takewhile
from typing import TypeAlias

from ..errors import InputError, listed
from ..words import counted
from .names import folded, names_counter, names_ids, subjects_in, words

Words: TypeAlias = tuple[str, ...]
Candidates: TypeAlias = list[list[int]]  # for each name, the positions of the ids that it could be
Rule: TypeAlias = Callable[[Sequence[str], Sequence[str]], Iterator[Candidates]]

_NUMBER = re.compile(r"[\d\s.,+-]*")


@dataclass(frozen=True, eq=False)
class IdColumn:
    """A column that may hold the samples' names."""

    title: str  # for messages: "column 'sample'", "the index"
    ids: Sequence[str]
    names_rows: bool  # by its heading or its position; only then may the id 7 match the sample s7

    @classmethod
    def headed(cls, heading: str, ids: Sequence[str], *, first: bool) -> "IdColumn":
        return cls(f"column {heading!r}", ids, (first or names_ids(heading)) and not names_counter(heading))


@dataclass(frozen=True, eq=False)
class Pairing:
    """The rows of one column that the names lead to under one spelling."""

    names: Sequence[str]
    column: IdColumn
    candidates: Candidates
    by_subject: bool = False  # a subject's samples share a row

    @cached_property
    def pairs(self) -> dict[int, int]:
        """From sample to row, where that is one to one."""
        claims = Counter(rows[0] for rows in self.candidates if len(rows) == 1)
        single = {i: rows[0] for i, rows in enumerate(self.candidates) if len(rows) == 1}
        return {i: row for i, row in single.items() if claims[row] == 1 or self.by_subject}

    @property
    def order(self) -> list[int]:
        return list(self.pairs.values())

    @property
    def share(self) -> float:
        return len(self.pairs) / len(self.names)

    def contradicts(self, pairs: dict[int, int]) -> bool:
        return self.share > 0.5 and any(pairs[i] != row for i, row in self.pairs.items())

    @property
    def example(self) -> str:
        """One pair that is spelled differently, in brackets; empty if there is none."""
        spelled = [(self.names[i], self.column.ids[row]) for i, row in self.pairs.items()]
        return next((f" ({name!r} is {other!r})" for name, other in spelled if name != other), "")

    @property
    def unused(self) -> list[str]:
        claimed = {row for rows in self.candidates for row in rows}
        return [name for row, name in enumerate(self.column.ids) if row not in claimed]

    @property
    def reading(self) -> str:
        unused = self.unused
        spare = f"; {counted(len(unused), 'row')} without data not used: {listed(unused, 3)}" if unused else ""
        return f"matched by {self.column.title}{self.example}{spare}"


def pairings(names: Sequence[str], columns: Sequence[IdColumn]) -> list[Pairing]:
    """The strictest complete pairing and those that contradict it; if none is complete, the one that comes nearest."""
    tried: list[Pairing] = []
    for rule in (*_WHOLE_NAMES, *_PARTS_OF_NAMES):
        whole = rule in _WHOLE_NAMES
        eligible = columns if whole else [column for column in columns if _may_be_decorated(names, column)]
        fresh = [Pairing(names, column, found) for column in eligible for found in rule(names, column.ids)]
        if complete := [pairing for pairing in fresh if pairing.share == 1]:
            # A loose rule must not overrule one that fails only for a typo or a missing row.
            rivals = [*tried, *(complete if whole else fresh)]
            return [complete[0], *(rival for rival in rivals if rival.contradicts(complete[0].pairs))]
        tried += fresh
    return sorted(tried, key=_nearness, reverse=True)[:1]


def _may_be_decorated(names: Sequence[str], column: IdColumn) -> bool:
    numbers = any(2 * sum(1 for name in side if _NUMBER.fullmatch(name)) > len(side) for side in (names, column.ids))
    return column.names_rows or (not numbers and 2 * len(set(column.ids)) > len(names))


def _nearness(pairing: Pairing) -> tuple[int, bool, bool]:
    found = len({row for rows in pairing.candidates for row in rows[:1]})
    return found, _looks_like_names(pairing.column), pairing.column.names_rows


def _looks_like_names(column: IdColumn) -> bool:
    ids = column.ids
    if all(map(_NUMBER.fullmatch, ids)):
        return column.names_rows and all(map(str.isdecimal, ids)) and len(set(ids)) == len(ids)
    return len(set(ids)) > 0.8 * len(ids)


def share_found(names: Sequence[str], columns: Sequence[IdColumn]) -> float:
    """The largest share of the names that one column holds."""
    if not names or not columns or len(names) > 4 * len(columns[0].ids):
        return 0.0
    return sum(map(bool, pairings(names, columns)[0].candidates)) / len(names)


def one_to_one(names: Sequence[str], others: Sequence[str]) -> Pairing | None:
    """How two sets of the same samples pair, if they clearly do."""
    found, *rivals = pairings(names, [IdColumn("name", others, names_rows=True)])
    return found if found.share == 1 and not rivals and len(names) == len(others) else None


def match_rows(names: Sequence[str], columns: Sequence[IdColumn], table: str, *, choose: str, unnamed: str) -> Pairing:
    """Each sample's row in a table that may have more.

    `choose` is the remedy where several columns fit, and `unnamed` where none holds names of any kind.
    """
    found, *rivals = pairings(names, columns) or [Pairing(names, IdColumn("", [], False), [])]
    if found.share == 1 and not rivals:
        return found
    if not rivals and (subjects := subjects_in(names)):
        # participants.tsv has one row for sub-01_run-1 and sub-01_run-2.
        distinct = list(dict.fromkeys(subjects))
        own, *others = pairings(distinct, columns) or [found]
        if own.share == 1 and not others and len(distinct) < len(names):
            rows = dict(zip(distinct, own.candidates, strict=True))
            return replace(own, names=names, candidates=[rows[subject] for subject in subjects], by_subject=True)
    if rivals:
        rival = rivals[0]
        i = next(i for i, row in rival.pairs.items() if found.pairs[i] != row)
        first, second = (
            f"{pairing.column.ids[pairing.pairs[i]]!r} in {pairing.column.title}" for pairing in (found, rival)
        )
        remedy = "Spell the names alike on both sides." if rival.column is found.column else choose
        raise InputError(f"The sample {names[i]!r} could be {first} or {second} of {table}. {remedy}")
    if not any(found.candidates) and not _looks_like_names(found.column):
        raise InputError(f"The data name their samples ({listed(names, 3)}), but {table} doesn't. {unnamed}")
    raise InputError(
        f"The samples don't match {found.column.title} of {table}. {_faults(found, table)} "
        "Give each sample exactly one row, under its name in the data, and drop from the data what is no sample."
    )


def _faults(pairing: Pairing, table: str) -> str:
    ids = pairing.column.ids
    found = list(zip(pairing.names, pairing.candidates, strict=True))
    faults = {
        "Only in the data": [name for name, rows in found if not rows],
        f"Only in {table}": pairing.unused,
        f"Repeated in {table}": list(dict.fromkeys(ids[row] for _, rows in found if rows[1:] for row in rows)),
        "Samples that would share a row": [
            name for i, (name, rows) in enumerate(found) if len(rows) == 1 and i not in pairing.pairs
        ],
    }
    return " ".join(f"{fault}: {listed(names)}." for fault, names in faults.items() if names)


def out_of_order(names: Sequence[str], columns: Sequence[IdColumn]) -> IdColumn | None:
    """A column whose names show that the rows are not in the order of the samples."""
    ours = list(map(folded, names))
    spelled = {column: list(map(folded, column.ids)) for column in columns}
    if ours in spelled.values():
        return None
    found = pairings(names, columns)
    moved = [pairing.contradicts({i: i for i in range(len(names))}) for pairing in found]
    if found and found[0].share > 0.5:
        return found[0].column if all(moved) else None
    # Names that repeat pair with no row in particular, but still show the order.
    return next((column for column, theirs in spelled.items() if sorted(theirs) == sorted(ours)), None)


# The rules for how one name may be spelled in two places follow, from the strictest to the loosest.


def _by_key(ours: Sequence[Hashable], theirs: Sequence[Hashable]) -> Candidates:
    rows: dict[Hashable, list[int]] = {}
    for row, key in enumerate(theirs):
        if key:
            rows.setdefault(key, []).append(row)
    return [rows.get(key, []) for key in ours]


def _alike(spell: Callable[[str], Hashable], names: Sequence[str], ids: Sequence[str]) -> Iterator[Candidates]:
    yield _by_key(list(map(spell, names)), list(map(spell, ids)))


def _unmangled(name: str) -> Words:
    """R turns punctuation into dots, and puts an X before a digit."""
    return words(folded(re.sub(r"^X(?=[\d\W_])", "", name)))


def _stem(name: str) -> str:
    """A file's name without its folders and suffixes."""
    return re.sub(r"(?<=.)\.[A-Za-z].*", "", re.split(r"[/\\]", name)[-1])


def _parts(spell: Callable[[str], str], long: Sequence[str], short: list[Words]) -> Iterator[list[Words]]:
    """For each place in the `long` names, which of the `short` ones stands there in each."""
    known = set(short)
    sizes = sorted({len(key) for key in known if key}, reverse=True)
    split = [words(spell(name)) for name in long]

    def longest(runs: Iterator[Words]) -> Words:
        return next((run for run in runs if run in known), ())

    starting = [[longest(name[i : i + size] for size in sizes) for i in range(len(name))] for name in split]
    ending = [
        [longest(name[max(0, i - size) : i] for size in sizes) for i in range(len(name), 0, -1)] for name in split
    ]
    for place in range(max(map(len, split))):
        for found in (starting, ending):
            yield [runs[place] if place < len(runs) else () for runs in found]
    # Paths of unequal depth have the id at different places. A path that holds only one id is still clear.
    yield [max(runs) if len(set(runs) - {()}) == 1 else () for runs in starting]
    # A common prefix may be joined to the name with nothing between them.
    shared = takewhile(lambda letters: len(set(letters)) == 1 and letters[0].isalpha(), zip(*long, strict=False))
    for cut, _ in enumerate(shared, 1):
        yield [words(spell(name[cut:])) for name in long]


def _decorated(spell: Callable[[str], str], names: Sequence[str], ids: Sequence[str]) -> Iterator[Candidates]:
    """One side's names must hold the other's in full. If both could be shortened, ctl1 would match trt1."""
    for bare in (str, _stem):
        ours, theirs = ([words(spell(bare(name))) for name in side] for side in (names, ids))
        for found in _parts(spell, names, theirs):
            yield _by_key(found, theirs)
        for found in _parts(spell, ids, ours):
            yield _by_key(ours, found)


_WHOLE_NAMES: tuple[Rule, ...] = (partial(_alike, str), partial(_alike, folded), partial(_alike, _unmangled))
# Matching case is tried first, so that s1_S7 is the sample s1 and not s7. There, S7 is a number from the sequencer.
_PARTS_OF_NAMES: tuple[Rule, ...] = (partial(_decorated, str), partial(_decorated, folded))
