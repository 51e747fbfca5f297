"""The works that a methods paragraph cites, as text and as BibTeX."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from .words import in_prose

_TEX = {"–": "--", "Ø": r"{\O}", **{sign: f"\\{sign}" for sign in "&%#"}}
_ACCENTS = {"\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0308": '"'}


class Citation(NamedTuple):
    """Make one with `article`. One without `fields` becomes a note in BibTeX."""

    authors: str  # as a sentence names them
    year: int
    reference: str
    kind: str = "misc"
    fields: tuple[tuple[str, str], ...] = ()

    def __str__(self) -> str:
        return f"{self.authors}, {self.year}"

    @property
    def bibtex(self) -> str:
        fields = dict(self.fields or [("note", self.reference)])
        # The first author, the year, and the title's last word, which tells the parts of a series apart.
        words = [self.reference.split()[0], str(self.year or ""), *fields.get("title", "").split()[-1:]]
        key = re.sub("[^a-z0-9]", "", unicodedata.normalize("NFD", "".join(words).lower()))
        if "title" in fields:
            fields["title"] = f"{{{fields['title']}}}"  # keeps its capitals
        lines = "".join(f"  {name} = {{{_in_tex(value)}}},\n" for name, value in fields.items() if value)
        return f"@{self.kind}{{{key},\n{lines}}}\n"


def article(authors: str, year: int, title: str, journal: str, volume: int, pages: str, doi: str = "") -> Citation:
    """`authors` are such as "Smith, S. M.; Nichols, T. E."."""
    names = authors.split("; ")
    surnames = [name.split(",")[0] for name in names]
    fields = {"author": " and ".join(names), "title": title, "journal": journal, "year": str(year)}
    return Citation(
        in_prose(surnames) if len(names) < 3 else f"{surnames[0]} et al.",
        year,
        f"{in_prose(names)} ({year}). {title}. {journal} {volume}, {pages}." + (f" doi:{doi}" if doi else ""),
        "article",
        (*fields.items(), ("volume", str(volume)), ("pages", pages), ("doi", doi)),
    )


def software() -> str:
    """The name and the version."""
    from importlib.metadata import version

    return f"confregions {version('confregions')}"


def references(works: Iterable[Citation | str]) -> list[Citation]:
    """In alphabetical order, each once."""
    distinct = {work if isinstance(work, Citation) else Citation("", 0, work) for work in works}
    return sorted(distinct, key=lambda work: work.reference)


def bibtex(works: Iterable[Citation | str]) -> str:
    """The entries of the software and of `works`."""
    own = (
        "@misc{confregions,\n  author = {{The confregions authors}},\n"
        "  title = {{confregions: error bars that hold for all coordinates at once, at your sample size}},\n"
        f"  note = {{Python package, {software().replace('confregions', 'version')}}},\n}}\n"
    )
    return "\n".join([own, *(work.bibtex for work in references(works))])


def _in_tex(text: str) -> str:
    text = unicodedata.normalize("NFD", text).translate(str.maketrans(_TEX))
    return re.sub(f"(.)([{''.join(_ACCENTS)}])", lambda match: f"{{\\{_ACCENTS[match[2]]}{match[1]}}}", text)


ARLOT = article(
    "Arlot, S.; Blanchard, G.; Roquain, E.",
    2010,
    "Some nonasymptotic results on resampling in high dimension, I: Confidence regions",
    "The Annals of Statistics",
    38,
    "51–82",
    "10.1214/08-AOS667",
)
ARLOT_TESTS = article(
    "Arlot, S.; Blanchard, G.; Roquain, E.",
    2010,
    "Some nonasymptotic results on resampling in high dimension, II: Multiple tests",
    "The Annals of Statistics",
    38,
    "83–99",
    "10.1214/08-AOS668",
)
BENJAMINI = article(
    "Benjamini, Y.; Hochberg, Y.",
    1995,
    "Controlling the false discovery rate: a practical and powerful approach to multiple testing",
    "Journal of the Royal Statistical Society B",
    57,
    "289–300",
    "10.1111/j.2517-6161.1995.tb02031.x",
)
BLANCHARD = article(
    "Blanchard, G.; Neuvial, P.; Roquain, E.",
    2020,
    "Post hoc confidence bounds on false positives using reference families",
    "The Annals of Statistics",
    48,
    "1281–1303",
    "10.1214/19-AOS1847",
)
BOWRING = article(
    "Bowring, A.; Telschow, F. J. E.; Schwartzman, A.; Nichols, T. E.",
    2021,
    "Confidence sets for Cohen's d effect size images",
    "NeuroImage",
    226,
    "117477",
    "10.1016/j.neuroimage.2020.117477",
)
BULLMORE = article(
    "Bullmore, E. T.; Suckling, J.; Overmeyer, S.; Rabe-Hesketh, S.; Taylor, E.; Brammer, M. J.",
    1999,
    "Global, voxel, and cluster tests, by theory and permutation, for a difference between two groups of structural "
    "MR images of the brain",
    "IEEE Transactions on Medical Imaging",
    18,
    "32–42",
    "10.1109/42.750253",
)
CHEN = article(
    "Chen, Y.; Lun, A. T. L.; Smyth, G. K.",
    2016,
    "From reads to genes to pathways: differential expression analysis of RNA-Seq experiments using Rsubread and the "
    "edgeR quasi-likelihood pipeline",
    "F1000Research",
    5,
    "1438",
    "10.12688/f1000research.8987.2",
)
FREEDMAN = article(
    "Freedman, D.; Lane, D.",
    1983,
    "A nonstochastic interpretation of reported significance levels",
    "Journal of Business & Economic Statistics",
    1,
    "292–298",
    "10.1080/07350015.1983.10509354",
)
WINKLER_COMBINATION = article(
    "Winkler, A. M.; Webster, M. A.; Brooks, J. C.; Tracey, I.; Smith, S. M.; Nichols, T. E.",
    2016,
    "Non-parametric combination and related permutation tests for neuroimaging",
    "Human Brain Mapping",
    37,
    "1486–1511",
    "10.1002/hbm.23115",
)
ALBERTON = article(
    "Alberton, B. A. V.; Nichols, T. E.; Gamba, H. R.; Winkler, A. M.",
    2020,
    "Multiple testing correction over contrasts for brain imaging",
    "NeuroImage",
    216,
    "116760",
)
WINKLER_BLOCKS = article(
    "Winkler, A. M.; Webster, M. A.; Vidaurre, D.; Nichols, T. E.; Smith, S. M.",
    2015,
    "Multi-level block permutation",
    "NeuroImage",
    123,
    "253–268",
    "10.1016/j.neuroimage.2015.05.092",
)
GLEJSER = article(
    "Glejser, H.",
    1969,
    "A new test for heteroskedasticity",
    "Journal of the American Statistical Association",
    64,
    "316–323",
    "10.1080/01621459.1969.10500976",
)
HOLM = article(
    "Holm, S.",
    1979,
    "A simple sequentially rejective multiple test procedure",
    "Scandinavian Journal of Statistics",
    6,
    "65–70",
)
HOSKING = article(
    "Hosking, J. R. M.",
    1990,
    "L-moments: analysis and estimation of distributions using linear combinations of order statistics",
    "Journal of the Royal Statistical Society B",
    52,
    "105–124",
    "10.1111/j.2517-6161.1990.tb01775.x",
)
LANGSRUD = article(
    "Langsrud, Ø.", 2005, "Rotation tests", "Statistics and Computing", 15, "53–60", "10.1007/s11222-005-4789-5"
)
LAW = article(
    "Law, C. W.; Chen, Y.; Shi, W.; Smyth, G. K.",
    2014,
    "voom: precision weights unlock linear model analysis tools for RNA-seq read counts",
    "Genome Biology",
    15,
    "R29",
    "10.1186/gb-2014-15-2-r29",
)
ROBINSON = article(
    "Robinson, M. D.; Oshlack, A.",
    2010,
    "A scaling normalization method for differential expression analysis of RNA-seq data",
    "Genome Biology",
    11,
    "R25",
    "10.1186/gb-2010-11-3-r25",
)
SMITH = article(
    "Smith, S. M.; Nichols, T. E.",
    2009,
    "Threshold-free cluster enhancement: addressing problems of smoothing, threshold dependence and localisation in "
    "cluster inference",
    "NeuroImage",
    44,
    "83–98",
    "10.1016/j.neuroimage.2008.03.061",
)
SMYTH = article(
    "Smyth, G. K.",
    2004,
    "Linear models and empirical Bayes methods for assessing differential expression in microarray experiments",
    "Statistical Applications in Genetics and Molecular Biology",
    3,
    "Article 3",
    "10.2202/1544-6115.1027",
)
TUSHER = article(
    "Tusher, V. G.; Tibshirani, R.; Chu, G.",
    2001,
    "Significance analysis of microarrays applied to the ionizing radiation response",
    "Proceedings of the National Academy of Sciences",
    98,
    "5116–5121",
    "10.1073/pnas.091062498",
)
_WESTFALL_TITLE = "Resampling-Based Multiple Testing: Examples and Methods for p-Value Adjustment"
WESTFALL = Citation(
    "Westfall and Young",
    1993,
    f"Westfall, P. H. and Young, S. S. (1993). {_WESTFALL_TITLE}. Wiley.",
    "book",
    (
        ("author", "Westfall, P. H. and Young, S. S."),
        ("title", _WESTFALL_TITLE),
        ("publisher", "Wiley"),
        ("year", "1993"),
    ),
)
ZALESKY = article(
    "Zalesky, A.; Fornito, A.; Bullmore, E. T.",
    2010,
    "Network-based statistic: identifying differences in brain networks",
    "NeuroImage",
    53,
    "1197–1207",
    "10.1016/j.neuroimage.2010.06.041",
)
