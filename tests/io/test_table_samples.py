import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from confregions.errors import InputError
from confregions.io.options import SampleFiles, TableOptions
from confregions.io.samples import read_samples

DATA = "subject,a,b,c\n007,1.5,2,3\n008,4.5,5,6\n009,7.5,8,9.5\n"
GENES = "gene,s1,s2\nA,1,2\nB,3,4\nC,5,6\n"


def read(*files, **options):
    return read_samples(SampleFiles(files, **options))


@pytest.mark.parametrize("corner", ["subject,", "Sample ID,", "animal_id,", ",", ""])
def test_numeric_ids_keep_their_text_and_are_no_coordinate(save, corner):
    samples = read(save(DATA.replace("subject,", corner)))
    assert (samples.sample_names, samples.coordinate_names) == (("007", "008", "009"), ("a", "b", "c"))
    assert samples.values.tolist() == [[1.5, 2, 3], [4.5, 5, 6], [7.5, 8, 9.5]]
    assert samples.reading["Samples"].startswith("n = 3, in rows, named by column")


@pytest.mark.parametrize("ids", [(1, 2, 3), (31, 12, 27), (1, 1, 2)])
def test_a_first_column_that_may_be_ids_is_asked_about(save, ids):
    path = save("tier,a,b,c\n" + "".join(f"{i},0.5,1.5,2.5\n" for i in ids))
    with pytest.raises(InputError, match=r"--id-column 'tier'.*--no-id-column"):
        read(path)
    assert read(path, id_column="TIER", match_by="position").values.shape == (3, 3)
    assert read(path, no_id_column=True).values.shape == (3, 4)


def test_ids_are_found_in_any_column_and_genes_are_no_ids(save):
    samples = read(save("BID,ID1,station\n5,3,Oslo\n2,4,Rome\n"))
    assert (samples.sample_names, samples.coordinate_names) == (("Oslo", "Rome"), ("BID", "ID1"))


def test_times_with_decimal_commas_are_named_as_numbers(save):
    assert read(save("id;-0,5;0;0,5\na;1,5;2;3\nb;4;5;6\n")).coordinate_names == ("-0.5", "0", "0.5")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,a,group,b\nx,1,ALL,2\ny,2,AML,3\n", r"line 2, column 'group'.*--drop"),
        (",subject,a,b\n0,7,1.5,2\n1,9,2.5,3\n", r"'subject' looks like ids.*--drop"),
        ("run,name,a,b\n1,x,0.5,2.5\n2,y,1.5,3.5\n", "'run', may number the rows"),
        ("y,400,402,404\n0.7,1,2,3\n0.2,4,5,6\n", "--no-id-column"),
        ("id,a,b,c\nx,1,2,3\ny,1,2,3\nx,4,5,6\n", r"'x' is on line 2 and on line 4.*--match-by position"),
        ("id,a,b,c\nx,1,2,3\ny,1,2,3\n,4,5,6\n", "line 4: the sample has no name"),
        ("id,a,b,c\nx,1,2,3\ny,,,\nz,4,5,6\n", "line 3: the sample has no values"),
        (GENES, r"3 rows and 2 columns.*--samples-in"),
        ("id a b\nx 1 2\ny 3 4\n", "--separator"),
    ],
)
def test_ambiguous_tables_are_refused(save, content, message):
    with pytest.raises(InputError, match=message):
        read(save(content))


def test_dropped_columns_and_missing_cells_are_reported(save):
    samples = read(save("id,a,group,b\nx,1,ALL,NA\ny,2,AML,3\n"), table_options=TableOptions(drop=("Group",)))
    assert "left out 'group'" in samples.reading["Data"]
    assert samples.reading["Missing cells"] == "1"


def test_the_design_settles_orientation_and_order(save):
    samples = read(save(GENES), design=save("age,Sample\n30,S2\n20,S1\n", "design.csv"))
    assert samples.values.tolist() == [[1, 3, 5], [2, 4, 6]]
    assert samples.coordinate_names == ("A", "B", "C")
    assert samples.design_table.numbers("age").tolist() == [20, 30]
    assert samples.design_table.lines.tolist() == [3, 2]


@pytest.mark.parametrize(
    ("design", "options", "message"),
    [
        ("id,g\n007,a\n008,b\n010,a\n", {}, r"Only in the data: '009'. Only in .*design.csv: '010'"),
        ("id,g\n007,a\n008,b\n009,a\n009,b\n", {}, "Repeated in"),
        ("x,g\n1.5,u\n2.5,v\n3.5,u\n", {}, "--match-by position"),
        ("id,twin\n007,008\n008,009\n009,007\n", {}, "--design-id-column"),
        ("x,g\n1.5,a\n2.5,b\n", {"match_by": "position", "samples_in": "rows"}, "2 rows, but there are 3 samples"),
        ("007,a\n008,b\n009,a\n", {}, "--design-no-header"),
    ],
)
def test_a_design_that_does_not_fit_is_refused(save, design, options, message):
    with pytest.raises(InputError, match=message):
        read(save(DATA), design=save(design, "design.csv"), **options)


def test_position_does_not_override_names_that_disagree(save):
    with pytest.raises(InputError, match="in another order"):
        read(save(GENES), design=save("sample,g\ns2,a\ns1,b\n", "design.csv"), match_by="position")


@given(rows=st.permutations(range(4)), columns=st.permutations(range(5)))
def test_minus_pairs_by_name_in_any_order(tmp_path_factory, rows, columns):
    first, second = np.random.default_rng(0).normal(size=(2, 4, 5))
    folder = tmp_path_factory.mktemp("pair")
    for name, values, down, across in (("a", first, range(4), range(5)), ("b", second, rows, columns)):
        lines = [["id", *(f"t{k}" for k in across)], *([f"s{i}", *values[i, list(across)].tolist()] for i in down)]
        (folder / f"{name}.csv").write_text("\n".join(",".join(map(str, line)) for line in lines))
    samples = read(folder / "a.csv", minus=(folder / "b.csv",))
    np.testing.assert_array_equal(samples.values, first - second)
    assert samples.reading["Data"] == f"{folder / 'a.csv'} minus {folder / 'b.csv'}, paired by sample name"


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        (DATA.replace("009", "010"), {}, "Only in .*'009'"),
        (DATA.replace("009", "010"), {"match_by": "position"}, "Only in .*'009'"),
        (DATA.replace(",c\n", ",d\n"), {}, "coordinates can't be paired.*'c'"),
        ("a,b,c\n1.5,2,3\n0.5,2,3\n2.5,2,3\n", {}, "no sample names to pair by"),
    ],
)
def test_tables_that_do_not_pair_are_refused(save, other, options, message):
    with pytest.raises(InputError, match=message):
        read(save(DATA), minus=(save(other, "other.csv"),), **options)


def test_files_and_options_that_do_not_fit(save, tmp_path):
    path = save(DATA)
    for files, options, message in [
        ((tmp_path / "*.tsv",), {}, "no such file"),
        ((path, save(DATA, "other.csv")), {}, "must be in one table"),
        ((path,), {"minus": (path,)}, "from itself"),
        ((path,), {"mask": path}, "--mask is for images"),
        ((save(b"", "data.pkl"),), {}, "pickles never are"),
        ((save(b"not gzip", "data.csv.gz"),), {}, r"data.csv.gz can't be read"),
        ((save(b"not zip", "data.xlsx"),), {}, r"data.xlsx can't be read"),
        ((tmp_path,), {}, "is a folder"),
    ]:
        with pytest.raises(InputError, match=message):
            read(*files, **options)


def test_real_tables(real_data):
    erp = real_data / "erp"
    paired = read(erp / "visibility_166ms.csv", minus=(erp / "visibility_16ms.csv",))
    long = read(erp / "signal.csv.gz", design=erp / "design.csv", match_by="position")
    assert long.values.shape == (120, 819)
    assert long.coordinate_names == paired.coordinate_names
    signs = (
        np.where(long.design_table.to_frame()["visibility"] == "166ms", 0.25, -0.25)
        * (long.design_table.to_frame()["id"] == "S01").to_numpy()
    )
    np.testing.assert_allclose(signs @ long.values, paired.values[0], atol=1e-7)

    golub = read(real_data / "golub/expression.csv", design=real_data / "golub/labels.csv")
    assert golub.values.shape == (38, 3051)
    assert golub.design_table.numbers("class").sum() == 11
    assert read(real_data / "curves/canadian_precipitation.csv").values.shape == (35, 365)
