import csv
import gzip
import io

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from confregions.errors import InputError
from confregions.io.options import TableOptions
from confregions.io.tables.read import read_table

CLEAN = "id,Größe,y\n007,1.5,-2\nRené,0.25,1234.5\nS3,3,4e-3\nS4,7,8\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def assert_clean(table):
    assert table.columns[1:] == ("Größe", "y")
    assert table.text(0) == ["007", "René", "S3", "S4"]
    assert table.matrix([1, 2]).tolist() == [[1.5, -2], [0.25, 1234.5], [3, 0.004], [7, 8]]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        SEMICOLONS,
        SEMICOLONS.replace("1234,5", "1.234,5"),
        SEMICOLONS.replace("1234,5", "1\xa0234,5"),
        CLEAN.replace("1234.5", '"1,234.5"'),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("-2", "−2"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",\n") + ",,,\n\n",
        CLEAN.replace(",", ",,"),
        "".join(f",{line}\n" for line in CLEAN.splitlines()),
        CLEAN.replace("\nS3", "\n\n  \nS3"),
        CLEAN.removeprefix("id"),
        CLEAN.removeprefix("id,"),
        "Study 3\n\n" + CLEAN,
        "Study 3,,\n,,\n" + CLEAN,
        "Study 3, wave 2\n" + CLEAN,
        "Study 3, wave 2, May, final\n" + CLEAN,
        "Exported,2024-01-02,\nRate,500,\n" + CLEAN,
        "Study 3\n" + CLEAN.removeprefix("id,"),
        "sep=;\n" + SEMICOLONS,
        *(CLEAN.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "utf-32", "cp1252")),
    ],
)
def test_forms_of_one_table_read_alike(save, content):
    assert_clean(read_table(save(content)))


def test_gzip_and_aligned_text(save):
    assert_clean(read_table(save(gzip.compress(CLEAN.encode()), "table.CSV.GZ")))
    assert_clean(read_table(save(CLEAN.replace(",", "   ").replace("\n", " \n  "), "table.txt")))


@pytest.mark.parametrize("name", ["Fië Sâré-Tuçlârô", "👩‍🔧 ✅", "22 ℃, 53 µm", "Бано", "粮辣"])
def test_utf8_is_never_taken_for_another_encoding(save, name):
    assert read_table(save(f'"{name}",y\n−1,2\n−3,4\n')).columns == (name, "y")


def test_an_assumed_encoding_is_reported_and_can_be_named(save):
    path = save("Группа,y\n1,2\n3,4\n".encode("cp1251"))
    assert "--encoding" in read_table(path).reading
    assert read_table(path, TableOptions(encoding="windows-1251")).columns == ("Группа", "y")


def test_spreadsheets(tmp_path):
    book = openpyxl.Workbook()
    rows = [
        ["Title"],
        [],
        ["id", "Größe", "y"],
        ["007", 1.5, -2],
        ["René", 0.25, 1234.5],
        ["S3", 3, 4e-3],
        ["S4", 7, 8],
    ]
    for row in rows:
        book.active.append(row)
    other = book.create_sheet("Other")
    book.save(tmp_path / "book.xlsx")
    assert_clean(read_table(tmp_path / "book.xlsx"))

    for row in (["subject", "x"], [7, 0.1 + 0.7], [8, "oops"], [9, 1]):
        other.append(row)
    book.save(tmp_path / "book.xlsx")
    with pytest.raises(InputError, match=r"several sheets: 'Sheet', 'Other'.*--sheet"):
        read_table(tmp_path / "book.xlsx")
    table = read_table(tmp_path / "book.xlsx", TableOptions(sheet="other"))
    assert table.labels("subject") == ["7", "8", "9"]
    with pytest.raises(InputError, match=r"\(sheet 'Other'\), row 3, column 'x' \(cell B3\): 'oops'"):
        table.numbers("x")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("x,y\n", "no rows of data"),
        ("1.5,2\n0.5,4\n3,1\n", r"line 1: can't tell.*--header-row 1.*--no-header"),
        ("S1,1.5,2\nS2,0.5,4\nS3,3,1\n", "line 1: can't tell"),
        ("1.5,oops,2,3\n0.5,4,1,1\n3,1,2,2\n", "line 1: can't tell"),
        ("s1,ALL\ns2,AML\ns3,ALL\n", "line 1: can't tell"),
        ("x,y\n1,2\n3\n4,5\n", "line 3: the row that starts with '3' has 1 cell, but the header on line 1 has 2"),
        ("x,y\n1,2\n3,4,5\n4,5\n6,7\n", "line 3: .* has 3 cells"),
        ("x,y\n1,2\n3,4\nTotal,6\n", r"line 4: 'Total'.*--footer-rows 1"),
        ('x,y\n1,2\n\n3,"1,234"\n', r"line 4, column 'y': the mark in '1,234'.*--decimal"),
        ("x;y\n1;987\n3;1.234\n", r"the mark in '1.234'.*--decimal"),
        ("x;y\n1,5;2\n3;1.234\n", r"the mark in '1.234'.*--decimal"),
        ("y\n1,5\n2,25\n3,5\n", r"line 2: '1,5' could be one number.*--separator"),
        ("x,y\n1,2\n3,1_2\n4,5\n", "line 3, column 'y': '1_2' is not a number"),
        ('x,y\n"a\nb",2\nc,#DIV/0!\nd,4\n', "line 4, column 'y': '#DIV/0!' is not a number"),
        ("x,y\n1,2\n3,inf\n", "line 3, column 'y': 'inf' is infinite"),
        ("x,y\n1,2\n3,\n", "line 3, column 'y': the value is missing"),
        ("x,y\ns,mV\n1,2\n3,4\n", r"line 2, column 'y': 'mV'.*--header-row"),
        ("x,yy\n1,2\n", r"no column 'y'.*Did you mean 'yy'"),
        ("y,y\n1,2\n", "more than one column called 'y'"),
        (b"\x80\x04\x95\x10\0\0\0\0\0\0\0\x8d", "is not text"),
    ],
)
def test_errors_name_the_file_the_place_and_the_remedy(save, content, message):
    with pytest.raises(InputError, match=message) as error:
        read_table(save(content)).numbers("y")
    assert "table.csv" in str(error.value)


@pytest.mark.parametrize(
    ("content", "options", "column", "expected"),
    [
        ("1.5,2\n0.5,4\n", {"no_header": True}, "2", [2, 4]),
        ("1.5,2\n0.5,4\n", {"header_row": 1}, "2", [4]),
        ("By,Jo\n\nx,y\n1,2\n3,4\n", {"header_row": 3}, "y", [2, 4]),
        ("x,y\n1,2\n3,4\nTotal,6\n", {"footer_rows": 1}, "y", [2, 4]),
        ("x,y\na,2\nb,4\nTotal,6\n", {"footer_rows": 0}, "y", [2, 4, 6]),
        ('x,y\n1,2\n3,"1,234"\n', {"decimal": "."}, "y", [2, 1234]),
        ('x,y\n1,2\n3,"1,234"\n', {"decimal": ","}, "y", [2, 1.234]),
        ("x;y\n1;987\n3;1.234\n", {"decimal": ","}, "y", [987, 1234]),
        ("x;y\n0,5;1,234\n3;2\n", {}, "y", [1.234, 2]),
        ("y\n1,5\n2,25\n", {"separator": ";"}, "y", [1.5, 2.25]),
        ("Signal value\n1.5\n2\n", {}, "signal  VALUE", [1.5, 2]),
        ("Title\nx,y\n1,2\n3,4\n", {}, "Y", [2, 4]),
        ("y,Y\n1,2\n3,4\n", {}, "Y", [2, 4]),
    ],
)
def test_options_settle_what_is_open(save, content, options, column, expected):
    assert read_table(save(content), TableOptions(**options)).numbers(column).tolist() == expected


@pytest.mark.parametrize("spelling", ["", "NA", "n/a", "NaN", "#N/A", "null", "None", ".", "-", "?"])
def test_missing_values(save, spelling):
    values = read_table(save(f"x,y\n1,{spelling}\n2,3\n")).numbers("y", allow_missing=True)
    np.testing.assert_array_equal(values, [np.nan, 3])


def test_what_was_skipped_is_reported(save):
    table = read_table(save("Study 3\n" + SEMICOLONS.replace("\nS3", "\n\nS3")), TableOptions(drop=("Y",)))
    assert table.notes == (
        "header on line 2, below 'Study 3'",
        "no row of data on line 5",
        "left out 'y'",
        "decimal commas",
    )
    assert table.columns == ("id", "Größe")


def test_only_an_axis_passes_for_a_numeric_header(save):
    def text(rows):
        return "\n".join(",".join(map(str, row)) for row in rows)

    noise = np.random.default_rng(0).normal(size=(6, 12))
    for axis in (np.round(np.arange(12) * 0.977 - 200, 1), np.geomspace(1, 80, 12).round(2), range(12)):
        assert len(read_table(save(text([axis, *noise])))) == 6
    for rows in (noise, np.cumsum(np.abs(noise), axis=1), np.arange(12) * noise[:, :1]):
        with pytest.raises(InputError, match="can't tell"):
            read_table(save(text(rows)))


def test_labels_and_types(save):
    table = read_table(save("id,group,dose,age\n007,AML,0,23\n008,None,10,31\n009,ALL,placebo,45\n"))
    assert table.label("GROUP", "aml") == "AML"
    expected = {"id": ["007", "008", "009"], "group": ["AML", "None", "ALL"], "dose": ["0", "10", "placebo"]}
    assert table.to_frame().to_dict("list") == {**expected, "age": [23, 31, 45]}
    with pytest.raises(InputError, match="line 6, column 'age': '4o' is not a number"):
        read_table(save("id,age\na,23\nb,31\nc,45\nd,52\ne,4o\n")).to_frame()
    with pytest.raises(InputError, match="line 3, column 'group': the label is missing"):
        read_table(save("id,group\na,x\nb,NA\n")).labels("group")
    with pytest.raises(InputError, match="line 3, column 'group': 'aml' differs from 'AML'"):
        read_table(save("id,group\na,AML\nb,aml\n")).labels("group")
    with pytest.raises(InputError, match=r"line 3, column 'group': 'AML\.' differs from 'AML'"):
        read_table(save("id,group\na,AML\nb,AML.\n")).labels("group")
    assert read_table(save("id,group\na,CD4\nb,CD4+\nc,CD4-\n")).labels("group") == ["CD4", "CD4+", "CD4-"]


@given(
    values=st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=2, max_size=8),
    name=st.text("ab é粮,;\"'$", min_size=1).map(lambda text: f"n{text}n"),
    dialect=st.sampled_from([(",", "."), ("\t", "."), (";", "."), (";", ","), ("\t", ",")]),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_every_digit_and_name_survives(tmp_path_factory, values, name, dialect, end, encoding):
    separator, decimal = dialect
    text = io.StringIO()
    rows = [[name, *(f"{value:.17e}".replace(".", decimal) for value in row)] for row in values]
    csv.writer(text, delimiter=separator, lineterminator=end).writerows([["id", "x", "y"], *rows])
    path = tmp_path_factory.mktemp("table") / "table.csv"
    path.write_bytes(text.getvalue().encode(encoding))
    table = read_table(path)
    assert table.text(0) == [name] * len(values)
    assert table.matrix([1, 2]).tolist() == list(map(list, values))
