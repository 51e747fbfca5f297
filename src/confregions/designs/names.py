"""Comparing names as people mean them, and what a column's heading says of its content."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from ..errors import listed

_NUMBERED = r"[ _.-]?(id|no|nr|num|number|index|idx|code|name|#)?\.?"
_PEOPLE = "sub|subj|subject|participant|patient|person|individual|donor"
_SUBJECTS = f"{_PEOPLE}|animal|mouse|rat"
_SUBJECT = re.compile(rf"({_SUBJECTS}){_NUMBERED}|id")
_SAMPLE = re.compile(rf"({_SUBJECTS}|sample|case|record|station){_NUMBERED}")
_COUNTER = re.compile(rf"(index|row|obs|unnamed: 0|column 1|x){_NUMBERED}|no\.|nr\.?|#")
_ID = re.compile(rf"(.*[ _.-])?ids?|[ep]id|(probe|gene|entrez|name|index|row|obs|unnamed: 0){_NUMBERED}|no\.|nr\.?|#")
_METADATA = re.compile(r"age([ _.(-]\D*)?|sex|gender|group|batch|site|condition|diagnosis|treatment|cohort")
_REPLICATE = re.compile(rf"(trial|run|rep|replicate|repetition|repeat|epoch|session|ses|block|cycle|stride){_NUMBERED}")
_CONDITION = re.compile(r"cond|condition|treatment|group|arm|task|stimulus|batch|cohort|sex|gender|diagnosis")
_KEY = re.compile(
    r"(t|times?|timepoint|ms|sec|seconds|minute|hour|latency|day|date|week|month|year|freq|frequency|hz|wavelength|nm"
    r"|ch|chan|channel|electrode|sensor|component|hemi|hemisphere|region|roi|parcel|vertex|voxel|node|gene|probe"
    r"|wavenumber|lat|lon|latitude|longitude|protein|metabolite|feature|variable|key)"
    r"(id|name|[ _.-]?[(\[]\D*|[ _.-](id|name|no|index|symbol|label|point|m?s|sec|min|h|hz|nm))?"
)
_BIDS_SUBJECT = re.compile(r"(?<![^\W_])sub-([^\W_]*\d[^\W_]*|[^\W_]+(?=_[a-z]+-))")
# When or where a subject was measured. L001 is a sequencer's lane.
_OCCASION = (
    r"((t|tp|time|timepoint|v|d|day|wk|week|month|year)[ _.-]?\d+|\d+(min|h|hr|d|wk|mo)|l00\d"
    r"|baseline|bl|(follow[ _.-]?up|fu)\d*|pre|post|before|after|left|right|tumou?r|normal)(?![^\W_])"
)
_BARE_SUBJECT = r"(s|p|pt)\d+"
# A bare S1 or P1 may be a sequencer's number or a plate, so it counts only before a word such as "run".
_NAMED_SUBJECT = re.compile(
    rf"(.*[\W_])??(({_SUBJECTS})[ _.-]?\d+"
    rf"|{_BARE_SUBJECT}(?=[\W_]?(run|ses|trial|rep|visit|scan|block|pre|post|{_OCCASION})))",
    re.IGNORECASE,
)
_SUBJECT_AND_WORDS = re.compile(rf"((.*[\W_])?{_BARE_SUBJECT})[\W_]\D+", re.IGNORECASE)
# What tells one subject's samples apart. Groups are named by times too, as in day7_mouse1 and MCF7_24h_rep1.
_RUN = re.compile(
    r"(?<![a-z])(run|ses|session|visit|scan|trial)[ _.-]?\d+"
    rf"|(?<=\d)(?<!rep\d)([\W_]|(?!\d)){_OCCASION}(?!.*\d)"
    rf"|(?<![^\W_]){_OCCASION}(?=[\W_](p|pt|{_PEOPLE})[ _.-]?\d)",
    re.IGNORECASE,
)
_FEWEST_UNNAMED = 5  # Fewer numbered labels beside "run 1" may be the conditions of one subject.


def folded(name: str) -> str:
    """A name without what people don't mean by it: case, spacing, and how accents are stored."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def words(name: str) -> tuple[str, ...]:
    """The runs of letters and of digits, without the punctuation and leading zeros that tools change."""
    found = re.findall(r"\d+|[^\W\d_]+", unicodedata.normalize("NFKC", name).removesuffix(".0"))
    return tuple(word.lstrip("0") or "0" for word in found)


def names_subjects(heading: str) -> bool:
    return _SUBJECT.fullmatch(folded(heading)) is not None


def names_samples(heading: str) -> bool:
    return _SAMPLE.fullmatch(folded(heading)) is not None


def names_metadata(heading: str) -> bool:
    """Whether a column of this name usually describes the samples."""
    return _METADATA.fullmatch(folded(heading)) is not None


def names_replicates(heading: str) -> bool:
    """Whether a column of this name numbers the repeats of a measurement."""
    return _REPLICATE.fullmatch(folded(heading)) is not None


def names_conditions(heading: str) -> bool:
    return _CONDITION.fullmatch(folded(heading)) is not None


def names_keys(heading: str) -> bool:
    """Whether a column of this name says what was measured, or where or when, as `gene` and `time` do."""
    return _KEY.fullmatch(folded(heading)) is not None


def names_counter(heading: str) -> bool:
    """Whether a column of this name only numbers the lines of its table."""
    return _COUNTER.fullmatch(folded(heading)) is not None


def names_ids(heading: str) -> bool:
    """Whether a column of this name holds identifiers, as `subject` and `gene_id` do."""
    return names_samples(heading) or _ID.fullmatch(folded(heading)) is not None


def subjects_in(names: Iterable[object]) -> list[str] | None:
    """Each name's subject, if the names show them: sub-01 for sub-01_run-2_bold, and KO_mouse3 for KO_mouse3_left."""
    texts = list(map(str, names))
    named = list(map(_named_subject, texts))
    if all(named):
        return named
    found = [subject or _likely_subject(name) for subject, name in zip(named, texts, strict=True)]
    # An odd name, such as a pooled sample's, stands for itself. On a plate, only the wells of row D look like days.
    subjects = [subject or name for subject, name in zip(found, texts, strict=True)]
    are_most = 2 * found.count("") < len(found)
    return subjects if are_most and _FEWEST_UNNAMED <= len(set(subjects)) < len(subjects) else None


def _named_subject(name: str) -> str:
    found = _BIDS_SUBJECT.search(name) or _NAMED_SUBJECT.match(name)
    return _without_run(found[0]) if found else ""


def _likely_subject(name: str) -> str:
    """P01 for P01_rest, and 100307 for 100307_run-2, but nothing for face_run-2."""
    if found := _SUBJECT_AND_WORDS.fullmatch(name):
        return _without_run(found[1])
    return _without_run(name) if _RUN.search(name) and re.search(r"\d", _without_run(name)) else ""


def _without_run(name: str) -> str:
    return _RUN.sub("", name).strip("/ _.-")


def repeated(names: Iterable[str]) -> list[str]:
    return [name for name, count in Counter(names).items() if count > 1]


def absent(names: Sequence[str], others: Sequence[str]) -> list[str]:
    known = set(map(folded, others))
    return [name for name in names if folded(name) not in known]


def mismatch(names: Sequence[str], where: str, others: Sequence[str], elsewhere: str) -> str:
    """Why two lists of names don't pair one to one, in words."""
    reasons = [
        f"{problem} {place}: {listed(dict.fromkeys(culprits))}."
        for problem, place, culprits in (
            ("Only in", where, absent(names, others)),
            ("Only in", elsewhere, absent(others, names)),
            ("Repeated in", where, repeated(map(folded, names))),
            ("Repeated in", elsewhere, repeated(map(folded, others))),
        )
        if culprits
    ]
    return " ".join(reasons)
