"""One methods paragraph, and one short guarantee, for any number of results on the same data."""

from collections.abc import Callable, Sequence
from typing import Any

from ..citations import ALBERTON, WESTFALL, WINKLER_COMBINATION, Citation, software
from ..designs.model import LINEAR, Model
from ..words import capitalised, counted, in_prose
from .info import Account, Text
from .safeguards import Safeguards


def text_of(account: Account, guarantee: str, facts: dict[str, str], cited: set[Citation], **parts: Any) -> Text:
    """`cited` are the works that the account's procedure names, and `parts` are further fields of the text."""
    info = account.info
    of_scheme = info.resamples.scheme.citations if info.resamples else ()
    works = {*cited, *info.citations, *of_scheme, *(account.safeguards.citations if account.safeguards else ())}
    parts |= {"assumption": account.assumption, "brief_guarantee": brief_guarantee_of([account])}
    return Text(guarantee, methods_of([account]), facts, works, account=account, **parts)


def methods_of(accounts: Sequence[Account]) -> str:
    """What the results share is said once."""
    if not accounts:
        return ""
    approximate = [each for each in accounts if each.is_approximate or (each.safeguards and each.safeguards.prior)]
    sentences = [
        *dict.fromkeys(account.procedure for account in accounts),
        (combination := accounts[0].info.combination) and f"{combination} ({WINKLER_COMBINATION}).",
        _resampling(accounts),
        *_scoped(accounts, lambda safeguards: safeguards.moderation),
        *_scoped(accounts, lambda safeguards: safeguards.guard),
        f"Inference assumes {_assumptions(accounts)}{_approximation(approximate, accounts)}.",
    ]
    # Several of the procedures are in one book, which is cited once.
    before, citation, after = " ".join(filter(None, sentences)).partition(f" ({WESTFALL})")
    return f"{_opening(accounts)} {before}{citation}{after.replace(citation, '')}"


def brief_guarantee_of(accounts: Sequence[Account]) -> str:
    """Two sentences: what is promised, and on what terms."""
    if not accounts:
        return ""
    promises = "; ".join(dict.fromkeys(account.promise for account in accounts))
    promises = f"over all the analyses together, {promises}" if accounts[0].member else promises
    safeguards = [account.safeguards for account in accounts if account.safeguards]
    modelled = [account for account in accounts if account.safeguards and account.safeguards.prior]
    failed = [each.verdict for each in safeguards if each.verdict and each.n_bootstrap]
    notes = ""
    if modelled:
        which = "it rests" if len(modelled) == len(accounts) else f"the {_subjects(modelled, accounts)} rest"
        notes += f"; {which} on a model (empirical Bayes, as in limma), not on the exact guarantee"
    if failed:
        notes += f"; the data {failed[0].finding}, so it rests on a guard, which is approximate"
    else:
        notes += _approximation([account for account in accounts if account.is_approximate], accounts)
    if not notes and any(each.is_moderated for each in safeguards):
        notes = ", and treats the moderation as fixed"
    return f"{capitalised(promises)}. This assumes {_assumptions(accounts)}{notes}."


def _opening(accounts: Sequence[Account]) -> str:
    """The software and the design."""
    info = max((account.info for account in accounts), key=lambda info: info.n_present)
    effects = list(dict.fromkeys(f"the {account.info.model.effect}" for account in accounts))
    effects = [effects[0], f"{len(effects) - 1} other effects"] if effects[3:] else effects
    designs = list(dict.fromkeys(_design(account.info.model) for account in accounts))
    shared = [part for part in designs[0].split(", ") if all(part in design.split(", ") for design in designs)]
    members = list(dict.fromkeys(account.member for account in accounts if account.member))
    is_uneven = members and any(account.info.n_present < info.n_present for account in accounts)
    family = f" The analyses ({in_prose(members)}) shared one error rate ({ALBERTON})." if members else ""
    return (
        f"{info.preparation} With {software()}, {in_prose(effects)} {'were' if effects[1:] else 'was'} estimated at "
        f"{'up to ' if is_uneven else ''}{counted(info.n_present, info.noun)}{' per analysis' if members else ''} "
        f"from {', '.join(shared) or in_prose(designs)}.{family}"
    ).strip()


def _design(model: Model) -> str:
    return f"{model.n_samples:,} {model.noun}, {model.description}" if model.two_groups else model.description


def _resampling(accounts: Sequence[Account]) -> str:
    def resamples(account: Account) -> str:
        drawn = account.info.resamples
        if drawn is None:
            return ""
        cited = "; ".join(map(str, drawn.scheme.citations))
        words = f"all {drawn.size:,}" if drawn.enumerated else f"{drawn.size:,} random"
        return f"{words} {drawn.scheme.name}" + (f" ({cited})" if cited else "")

    groups = _grouped(accounts, resamples)
    each = [words + (f" for the {scope}" if scope else "") for words, scope in groups.items()]
    lists = [account.info.resamples for account in accounts]
    seeds = list(dict.fromkeys(f"seed {drawn.seed}" for drawn in lists if drawn and not drawn.enumerated))
    seeded = f" ({in_prose(seeds)})" if seeds else ""
    return f"Resampling{seeded} used {in_prose(each)}." if each else ""


def _scoped(accounts: Sequence[Account], clause: Callable[[Safeguards], str]) -> list[str]:
    groups = _grouped(accounts, lambda account: clause(account.safeguards) if account.safeguards else "")
    return [f"For the {scope}, {words}." if scope else f"{capitalised(words)}." for words, scope in groups.items()]


def _assumptions(accounts: Sequence[Account]) -> str:
    is_linear = all(account.assumption.startswith(LINEAR) for account in accounts)
    start = LINEAR if is_linear else ""
    end = accounts[0].info.about_gaps
    end = end if all(account.assumption.endswith(end) for account in accounts) else ""
    groups = _grouped(accounts, lambda account: account.assumption.removeprefix(start).removesuffix(end))
    each = [f"that {words}" + (f" ({scope})" if scope else "") for words, scope in groups.items()]
    least = min(groups, key=len)
    most = max(groups, key=len)
    if len(groups) == 2 and most.startswith(f"{least}, and "):
        each = [f"that {least}{end}", f"for the {groups[most]} {most.removeprefix(f'{least}, and ')}"]
        end = ""
    return ("the linear model, and " if is_linear else "") + ", and ".join(each) + end


def _approximation(approximate: Sequence[Account], accounts: Sequence[Account]) -> str:
    return f"; the {_subjects(approximate, accounts)} are approximate" if approximate else ""


def _grouped(accounts: Sequence[Account], words_of: Callable[[Account], str]) -> dict[str, str]:
    """Each distinct text, with the results that it is about. They are not named if it is about all."""
    groups: dict[str, list[Account]] = {}
    for account in accounts:
        groups.setdefault(words_of(account), []).append(account)
    return {words: _subjects(group, accounts) if len(groups) > 1 else "" for words, group in groups.items() if words}


def _subjects(group: Sequence[Account], accounts: Sequence[Account]) -> str:
    """Such as "intervals and tests", or in a family "tests of age"."""
    everyone = {account.member for account in accounts}
    by_members: dict[str, list[str]] = {}
    for subject in dict.fromkeys(account.subject for account in group):
        members = [account.member for account in group if account.subject == subject]
        by_members.setdefault("" if set(members) == everyone else f" of {in_prose(members)}", []).append(subject)
    return in_prose([in_prose(subjects) + members for members, subjects in by_members.items()])
