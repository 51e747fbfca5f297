"""Subjects that only the samples' names show, and effects that would hold far from the data."""

import numpy as np
import pandas as pd
import pytest

import confregions as cr

RNG = np.random.default_rng(0)
Y = RNG.normal(size=(16, 3))
TABLE = pd.DataFrame({"arm": np.repeat(["a", "b"], 8), "age": np.linspace(20, 60, 16), "pair": np.arange(16) // 2})


def named(pattern):
    return pd.DataFrame(Y, [pattern.format(row // 2 + 1, row % 2 + 1) for row in range(16)])


@pytest.mark.parametrize(
    "pattern",
    [
        "sub-0{}_run-{}_con",
        "run{1}/sub-0{0}",
        "subj{}_ses{}",
        "S0{}_trial{}",
        "KO_Mouse{}.{}",
        "p{}rep{}",
        "10{}_run-{}",
        "run{1}_sub{0}",
        "P0{}_T{}",
        "P0{}T{}",
        "Pt{}-V{}",
        "P0{0}_D{1}_S{0}{1}_L001",
        "T{1}_P0{0}",
        "week{1}/patient{0}",
        "HC0{}_day{}",
        "10{}_{}h.csv",
        "lib{0}_S{0}_L00{1}",
    ],
)
def test_repeated_subjects_are_averaged_or_asked_for(pattern):
    data = named(pattern)
    np.testing.assert_allclose(cr.confidence_band(data).low, cr.confidence_band(Y.reshape(8, 2, 3).mean(axis=1)).low)
    assert cr.Study(data, cr.OneSample(subject=list(data.index))).tests(n_resamples=99).n_samples == 16
    table = TABLE.to_dict("list") | {"site": ["u"] * 4 + ["v"] * 8 + ["u"] * 4}
    del table["pair"]
    for design in (
        cr.TwoSample(table["arm"], ("a", "b")),
        cr.LinearModel("age", table, "age"),
        cr.LinearModel("arm", table, "arm", blocks="site"),
    ):
        with pytest.raises(cr.InputError, match="16 rows come from 8 subjects"):
            cr.Study(data, design)
    with pytest.raises(cr.InputError, match="Average each subject's rows"):
        cr.mean_ball(data)


@pytest.mark.parametrize(
    "pattern", ["ctrl{}_rep{}", "P{}_A0{}", "line{1}_mouse{0}", "lib{1}_S{0}_L001", "sub-01_run-{}{}"]
)
def test_other_names_are_separate_samples(pattern):
    assert cr.confidence_band(named(pattern), n_resamples=99).n_samples == 16


@pytest.mark.parametrize(
    "pair",
    [
        ("P0{}_rest", "P0{}_task"),
        ("10{}_baseline", "10{}_follow-up"),
        ("CRC{}-tumor", "CRC{}-normal"),
        ("pre/P{}", "post/P{}"),
    ],
)
def test_occasions_in_words_show_subjects_even_beside_an_odd_name(pair):
    names = [pattern.format(subject) for subject in range(7) for pattern in pair]
    band = cr.confidence_band(pd.DataFrame(Y[:15], [*names, "pool"]))
    means = np.vstack([Y[:14].reshape(7, 2, 3).mean(axis=1), Y[14]])
    np.testing.assert_allclose(band.low, cr.confidence_band(means).low)


@pytest.mark.parametrize(
    "names",
    [
        [f"{group}_{i}" for group in ("WT", "KO") for i in range(8)],
        [f"{group}_{i}" for group in ("tumor", "normal") for i in range(8)],
        [f"GSM1{i:02}_{'AB'[i % 2]}" for i in range(16)],
        [f"P{plate}_{row}0{column}" for plate in (1, 2) for row in "CD" for column in range(1, 5)],
        [f"{row}{column}" for row in "ABCD" for column in range(1, 5)],
        *(
            [pattern.format(line, time, i) for line in ("MCF7", "A549") for time in (1, 2) for i in range(4)]
            for pattern in ("{}_T{}_{}", "{}_{}h_rep{}", "{0}_rep{2}_{1}h", "{}_day{}_mouse{}")
        ),
    ],
    ids=lambda names: names[-1],
)
def test_replicates_and_wells_are_not_refused(names):
    design = cr.TwoSample(np.arange(16) % 2)
    assert cr.multiple_test(pd.DataFrame(Y, names), design, n_resamples=99).n_samples == 16


def test_one_subjects_conditions_are_no_subjects():
    kinds = ["face", "house", "cat", "shoe", "chair", "bottle", "scissors", "noise"]
    names = [f"{kind}_run{run}" for kind in kinds for run in (1, 2)]
    assert cr.confidence_band(pd.DataFrame(Y, names), n_resamples=99).n_samples == 16


def test_a_subjects_runs_share_a_row_of_the_design():
    people = pd.DataFrame({"participant_id": [f"sub-0{i}" for i in range(9, 0, -1)], "age": np.arange(9.0) ** 2 + 0.5})
    data = named("sub-0{}_run-{}")
    found = cr.confidence_band(data, cr.LinearModel("age", people, "age", subject="participant_id"), rng=0)
    slopes = np.polyfit(people["age"][:0:-1], Y.reshape(8, 2, 3).mean(axis=1), 1)[0]
    np.testing.assert_allclose(found.estimate, slopes)
    with pytest.raises(cr.InputError, match="16 rows come from 8 subjects"):
        cr.Study(data, cr.LinearModel("age", people, "age"))


def test_a_term_or_blocks_for_the_subjects_allow_for_their_names():
    table = {"visit": ["pre", "post"] * 8, "pair": TABLE["pair"].tolist()}
    for design in (
        cr.LinearModel("visit + C(pair)", table, "visit"),
        cr.LinearModel("visit", table, "visit", blocks="pair"),
    ):
        found = cr.multiple_test(named("sub-0{}_ses-{}"), design, n_resamples=99)
        np.testing.assert_allclose(found.estimate, (Y[::2] - Y[1::2]).mean(axis=0))


@pytest.mark.parametrize(
    ("formula", "asked"),
    [
        ("{}", {"term": "Intercept"}),
        ("0 + arm + {}", {"term": "arm[a]"}),
        ("arm * {}", {"term": "arm"}),
        ("arm * {}", {"contrast": ("a", "b")}),
        ("{0} + I({0} ** 2)", {"term": "Intercept"}),
    ],
)
def test_an_effect_at_a_far_zero_asks_for_centring(formula, asked):
    table = TABLE[["arm", "age"]]
    with pytest.raises(cr.InputError, match=r"age runs from 20 to 60. Write center\(age\)"):
        cr.Study(Y, cr.LinearModel(formula.format("age"), table, **asked))
    centred = cr.LinearModel(formula.format("center(age)"), table, **asked)
    shifted = cr.LinearModel(formula.format("age"), table.assign(age=table["age"] - 40), **asked)
    np.testing.assert_allclose(*(cr.multiple_test(Y, design, n_resamples=99).estimate for design in (centred, shifted)))
