"""One report for all the members of a family."""

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from ..citations import ALBERTON
from ..wording.family import family_accounts, family_guarantee, family_sentence, merged_facts
from ..wording.paragraph import brief_guarantee_of, methods_of
from ..words import Detail, as_detail, in_prose
from .findings import Check, Findings

_COUNTS = {
    "n_excluding_null": "band finds",
    "n_rejected": "test finds",
    "n_rejected_classical": "classical",
    "n_clusters": "clusters",
}
_ROUTINE = ("From", "Band", "Tests", "Clusters", "Critical value", "Data", "Coordinates", "Samples")


def family_findings(each: Mapping[str, Findings]) -> Findings:
    """An overview, and then each member's figures and tables under its name."""
    first = next(iter(each.values()))
    pictures = []
    tables: list[tuple[pd.DataFrame, str]] = []
    for name, findings in each.items():
        for picture in findings.pictures:
            place = 1 + len(tables) + picture.table
            pictures.append(replace(picture, caption=f"{name}: {picture.caption}", table=place))
        tables += [(table, Detail(f"{name}: {caption}")) for table, caption in findings.tables]
    overview = pd.DataFrame([findings.numbers for findings in each.values()], pd.Index(list(each), name="analysis"))
    overview = overview[[column for column in ("effect", *_COUNTS) if column in overview]].rename(columns=_COUNTS)
    sentences = {name: findings.results_sentence or findings.answer for name, findings in each.items()}
    accounts = family_accounts({name: findings.accounts for name, findings in each.items()})
    overview.attrs["spare"] = ["effect"]
    facts = merged_facts({name: findings.reading | findings.facts for name, findings in each.items()})
    # The overview has each member's counts, and a screen has no room for what differs between many members.
    routine = [label for label in facts if ": " in label and label.split(": ")[-1] in _ROUTINE]
    facts = as_detail(facts, "Family", *routine)
    return Findings(
        title=f"{len(each)} analyses with one error rate",
        answer="The guarantee holds for all of these analyses together.",
        facts=as_detail(sentences, *sentences) | facts,
        guarantee=family_guarantee({name: findings.guarantee for name, findings in each.items()}),
        methods=methods_of(accounts) + first.methods.removeprefix(methods_of(first.accounts)),
        references=[ALBERTON, *(work for findings in each.values() for work in findings.references)],
        table=overview,
        table_caption="What each analysis found.",
        numbers={name: findings.numbers for name, findings in each.items()},
        pictures=pictures,
        checks=_checks(each),
        more_tables=tables,
        results_sentence=family_sentence(sentences),
        brief_guarantee=brief_guarantee_of(accounts),
        least_rows=len(overview),
    )


def _checks(each: Mapping[str, Findings]) -> list[Check]:
    """Each check stands once, with the finding of the first member that fails it."""
    by_name: dict[str, dict[str, Check]] = {}
    for name, findings in each.items():
        for check in findings.checks:
            by_name.setdefault(check.name, {})[name] = check
    checks = []
    for members in by_name.values():
        first, *others = [name for name, check in members.items() if check.failed] or list(members)[:1]
        check = members[first]
        also = f" So it is for {in_prose(others)}." if others else ""
        checks.append(replace(check, finding=type(check.finding)(f"For {first}: {check.finding}{also}")))
    return checks
