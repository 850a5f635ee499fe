"""Data tables and labels files, as people and programs write them."""

import re
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from ssctv_cli.errors import InputError
from ssctv_cli.files.arrays.numerals import number
from ssctv_cli.inputs.array_file import ArrayFile
from ssctv_cli.inputs.collection import Reading
from ssctv_cli.inputs.holes import Holes
from ssctv_cli.inputs.truth import read_labels, read_truth

DATA = np.random.default_rng(0).uniform(-3000, 3000, (12, 12)).round(2)
DATA[3, 4] = DATA[0, 7] = np.nan
CLASSES = ["cat", "none", "big dog"] * 4
NAMES = [f"im {i}.png" for i in range(12)]
PLAIN = pd.DataFrame(DATA)
PIXELS = PLAIN.add_prefix("V")
WORDS = PLAIN.set_axis(list("abcdefghijkl"), axis=1)
BODY = PLAIN.to_csv(index=False, header=False)
GROUPED = PIXELS.map(lambda value: f"{value:,.2f}")


def r_table(frame):
    body = frame.set_axis(map(str, range(1, 13))).to_csv(sep=" ", quoting=2, header=False)
    return " ".join(f'"{head}"' for head in frame) + "\n" + body.replace('""', "NA")


TABLES = {
    "pandas": PLAIN.to_csv(),
    "no index": PLAIN.to_csv(index=False),
    "saved twice": PLAIN.reset_index(names="Unnamed: 0").to_csv(),
    "named index": PLAIN.rename_axis("Nummer").to_csv(),
    "named rows": PLAIN.set_axis(NAMES).to_csv(),
    "names last": PLAIN.assign(picture=NAMES).to_csv(index=False),
    "labels": PLAIN.assign(label=range(12)).to_csv(index=False),
    "y": PIXELS.assign(y=1, image_id=range(50, 62)).to_csv(index=False),
    "two indices": PLAIN.set_axis(pd.MultiIndex.from_product([range(3), range(4)])).to_csv(),
    "total on top": pd.concat([PIXELS.sum().to_frame("Total").T, PIXELS]).to_csv(),
    "savetxt": "# made in May\n# label," + PIXELS.set_axis([1] * 12).to_csv()[1:],
    "R": r_table(PIXELS),
    "R csv2": PIXELS.set_axis(NAMES).to_csv(sep=";", decimal=",", na_rep="NA"),
    "MATLAB": "".join("".join(f"{v:16.7e}" for v in row) + "\n" for row in DATA),
    "thousands": GROUPED.to_csv(index=False),
    "German thousands": GROUPED.to_csv(sep=";").translate(str.maketrans(",.", ".,")),
    "French thousands": GROUPED.to_csv(sep="\t").translate(str.maketrans(",.", "\u202f,")),
    "total": pd.concat([PIXELS.set_axis(NAMES), PIXELS.sum().to_frame("Total").T]).to_csv(),
    "total column": PIXELS.assign(Total=PIXELS.sum(axis=1)).to_csv(),
    "column of sums": PIXELS.assign(All=PIXELS.sum(axis=1)).to_csv(),
    "column of means": WORDS.assign(Moyenne=WORDS.mean(axis=1).round(2)).to_csv(),
    "a counter among words": WORDS.rename_axis("obs").to_csv(),
    "two kinds of label": WORDS.assign(subject=7, cluster=range(12)).to_csv(index=False),
    "joined": PLAIN[:5].to_csv(index=False) + PLAIN[5:].to_csv(index=False),
    "trailing separators": BODY.replace("\n", ",\n"),
    "but not in the header": ",".join(PIXELS) + "\n" + BODY.replace("\n", ",\n"),
    "numbered rows": PLAIN.to_csv(header=False),
    "a heading lost": PIXELS.rename(columns={"V3": ""}).to_csv(),
    "title and note": f"Scans,of May{',' * 10}\n\n{BODY}\nSource: the lab{',' * 11}\n",
    "remarks": PIXELS.assign(remark=['seen,\n"twice"', "", '5" disk'] * 4).to_csv(),
}
HEADER, DATA_ONLY = {"header": True}, {"header": False}
SKIP, KEEP = {"totals": "skip"}, {"totals": "keep"}
RISING, WITH_MEAN = np.vstack([np.sort(DATA[1]), DATA]), np.vstack([DATA, np.nanmean(DATA, 0)])
DOUBTFUL = {
    "reordered": (PLAIN.iloc[:, ::-1].to_csv(index=False), HEADER, DATA),
    "some of the columns": (
        PLAIN.set_axis([0, 0, 5, 9, *range(20, 28)], axis=1).to_csv(index=False),
        HEADER,
        DATA,
    ),
    "wavelengths": (PLAIN.set_axis(range(400, 520, 10), axis=1).to_csv(index=False), HEADER, DATA),
    "total over a number": (BODY + "Total" + ",1" * 11, SKIP, DATA),
    "sums": (
        pd.concat([PIXELS.set_axis(NAMES), PIXELS.sum().to_frame("Summe").T]).to_csv(),
        SKIP,
        DATA,
    ),
    "means": (
        pd.concat([PIXELS, PIXELS.mean().round(1).to_frame("Mittel").T]).to_csv(),
        SKIP,
        DATA,
    ),
    "described": (pd.concat([PIXELS, PIXELS.describe()]).to_csv(), SKIP, DATA),
    "a row that rises": (pd.DataFrame(RISING).to_csv(index=False, header=False), DATA_ONLY, RISING),
    "a sample at the mean": (pd.DataFrame(WITH_MEAN).to_csv(), KEEP, WITH_MEAN),
    "a sample called Total": (PIXELS.rename(index={4: "Total"}).to_csv(), KEEP, DATA),
    "years": (
        '2001,2002,2003,2004\n5,"12,34,567",1,8\n3,2,9,4',
        HEADER,
        [[5, 1234567, 1, 8], [3, 2, 9, 4]],
    ),
}


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "in.csv").write_text(text, encoding="utf-8")
        return tmp_path / "in.csv"

    return write


@pytest.mark.parametrize("form", TABLES)
def test_every_table_gives_the_same_data(file, form):
    assert_array_equal(ArrayFile(file(TABLES[form]), Reading()).samples, DATA)


def test_names_labels_and_what_is_left_out(file, caplog):
    spelt = [label.title() if i % 2 else label for i, label in enumerate(CLASSES)]
    table = PIXELS.assign(File=NAMES, Class=spelt, remark="seen", age=7)
    found = ArrayFile(file("Scans\n" + table.to_csv(index=False)), Reading())
    assert found.names == NAMES and list(found.labels) == CLASSES
    assert "Not taken as data: File, remark" in found.notes
    assert any(note.startswith("Taken as data: age") for note in found.notes)
    assert "line 1, a title" in caplog.text and "Cat, None" in caplog.text


@pytest.mark.parametrize("form", DOUBTFUL)
def test_a_doubtful_row_stops_and_the_named_option_settles_it(file, form):
    text, option, data = DOUBTFUL[form]
    with pytest.raises(InputError, match=f"could be.*--{next(iter(option))}"):
        ArrayFile(file(text), Reading())
    assert_array_equal(ArrayFile(file(text), Reading(**option)).samples, data)


@pytest.mark.parametrize("heading", ["class", "kind"])
def test_a_class_called_sum_is_a_class(file, heading):
    table = PIXELS.set_axis(["product", "mean", "sum"] * 4).rename_axis(heading)
    assert_array_equal(ArrayFile(file(table.to_csv()), Reading()).samples, DATA)


def test_rows_that_all_rise_are_data(file):
    rising = np.nancumsum(np.abs(DATA), axis=1)
    text = pd.DataFrame(rising).to_csv(index=False, header=False)
    assert_array_equal(ArrayFile(file(text), Reading()).samples, rising)


def test_a_sample_a_column(file):
    table = PIXELS.iloc[:, :9].set_axis(NAMES).assign(label=[0, 1, 2] * 4).T
    found = ArrayFile(file(table.to_csv()), Reading())
    assert_array_equal(found.samples, DATA[:, :9])
    assert found.names == NAMES and list(found.labels) == ["0", "1", "2"] * 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a;b\n1,234;5\n987;6", "decimals or thousands"),
        ("a;b\n1.234;5\n987;6", "decimals or thousands"),
        ("a;b\n0,5;1\n0.5;2", "line 3: '0.5'"),
        ("a,b\n12%,1\n13%,2", "line 2: '12%'"),
        ("0,5 0,7 0,1\n0,2 0,3 0,4", "not a number"),
        ("a,b\n1,2\nc,d\n3,4", "line 3: 'c'"),
        ("a,b,c\n3 kg,1,2\n4 kg,2,3", "line 2: '3 kg'"),
        (",r,r,g,g\n,0,1,0,1\n0,7,3,9,4\n1,2,8,6,5", "one header row"),
        ("x.png,1,2\ny.png,3,4\nz.png,5", "line 3: 2 values"),
        ('1,2\n3,"4\n5,6', "never closed"),
        ("a,b\nc,d", "two or more columns of numbers"),
        ("0,0,1,1,2,2\n0,1,2,0,1,2\n.1,.2,.3,.4,.5,.6", "headings or data"),
    ],
)
def test_unclear_tables_are_refused(file, text, cause):
    with pytest.raises(InputError, match=cause):
        ArrayFile(file(text), Reading())


@given(st.floats(-1e9, 1e9), st.sampled_from([",.", ".,", " ,", "'."]))
def test_grouped_numbers(value, marks):
    written = f"{value:,.3f}".translate(str.maketrans(",.", marks))
    assert number(written, marks[1]) == float(f"{value:.3f}")


NAMED = pd.DataFrame({"file": NAMES, "label": CLASSES})
LABELS = {
    "a line each": "\n".join(CLASSES),
    "one line": ",".join(CLASSES),
    "any heading": "Animals\n" + "\n".join(CLASSES),
    "pandas": pd.Series(CLASSES).to_csv(index=False),
    "pandas' index": pd.Series(CLASSES).to_csv(),
    "a remark": NAMED.assign(file="seen").to_csv(header=["note", "class"]),
    "by name": NAMED[::-1].to_csv(),
    "labels first": NAMED.iloc[::-1, ::-1].to_csv(index=False, header=False),
    "other headings": NAMED.to_csv(index=False, header=["Bild", "Tier"], sep=";"),
    "longer paths": NAMED.assign(file="C:\\scans\\" + NAMED.file.str.upper()).to_csv(),
    "no suffix": NAMED.assign(file=NAMED.file.str[:-4]).to_csv(index=False),
    "spaces": "".join(f"{name} {i % 3}\n" for i, name in enumerate(NAMES)),
    "savetxt": "# label\n" + "".join(f"{i % 3:.18e}\n" for i in range(12)),
    "spelling": "1\n2.0\n3\n1e0\n+2\n3.\n" * 2,
}
ROW_LABELS = {
    "pandas": pd.Series(CLASSES).to_csv(),
    "shuffled": pd.Series(CLASSES)[::-1].to_csv(),
    "R": r_table(pd.DataFrame({"x": CLASSES})),
    "R csv": pd.Series(CLASSES, range(1, 13), name="x").to_csv(quoting=1),
    "spaces": "1 2 3 " * 4,
}


@pytest.mark.parametrize(
    ("text", "names"),
    [
        *(pytest.param(text, NAMES, id=form) for form, text in LABELS.items()),
        *(
            pytest.param(t, list(map(str, range(12))), id=f"rows, {f}")
            for f, t in ROW_LABELS.items()
        ),
    ],
)
def test_every_labels_file_gives_the_same_classes(file, text, names):
    assert_array_equal(pd.factorize(read_labels(file(text), names))[0], [0, 1, 2] * 4)


def test_file_names_beat_an_index_that_happens_to_fit(file):
    table = pd.DataFrame({"picture": ["2.png", "1.png", "0.png"], "label": ["c", "b", "a"]})
    assert list(read_labels(file(table.to_csv()), ["0.png", "1.png", "2.png"])) == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0\n" + "0\n1\n" * 6, "13 labels for 12.*heading"),
        ("1\nNaN\n" * 6, "no label for im 1.png"),
        (NAMED[1:].to_csv(), "no label for im 0.png"),
        (NAMED.to_csv(index=False) + "im 3.png,bird", "two labels"),
        (NAMED.assign(remark="seen").to_csv(index=False, header=False), "3 columns"),
    ],
)
def test_unclear_labels_are_refused(file, text, cause):
    with pytest.raises(InputError, match=cause):
        read_labels(file(text), NAMES)


@pytest.mark.parametrize(
    "text",
    [
        "\n".join(NAMES),
        ",\n".join(NAMES) + ",",
        NAMED.assign(label="").to_csv(index=False),
        NAMED.assign(label="NA").to_csv(index=False),
        NAMED[["file"]].to_csv(),
        "nan\n" * 12,
    ],
)
def test_a_file_without_labels_is_not_scored(file, tmp_path, text):
    with pytest.raises(InputError, match="no label"):
        read_truth(str(file(text)), tmp_path, NAMES, None)


def filled_with_sevens(found, folder):
    restored = np.nan_to_num(found.samples, nan=7.5)
    found.write(SimpleNamespace(restored=restored), folder)
    return restored


@pytest.mark.parametrize(
    "form", [form for form in TABLES if not re.search("total|column of", form)]
)
def test_only_the_rows_with_holes_change_in_the_restored_table(file, tmp_path, form):
    restored = filled_with_sevens(ArrayFile(file(TABLES[form]), Reading()), tmp_path)
    assert_array_equal(ArrayFile(tmp_path / "restored.csv", Reading()).samples, restored)
    lines = zip(
        TABLES[form].split("\n"), (tmp_path / "restored.csv").read_text().split("\n"), strict=True
    )
    assert sum(before != after for before, after in lines) == 2


@pytest.mark.parametrize("samples", ["rows", "columns"])
def test_a_spreadsheet_comes_back_as_it_was_saved(tmp_path, samples):
    text = (
        '\ufeffMay;;;;\r\nID;Höhe;Note;B;C\r\n007;1,50;"a;b";{};3\r\n008;{};NA;2,0;{}\r\n;;;;\r\n'
    )
    (tmp_path / "in.csv").write_bytes(text.format("", "-9", "NA").encode())
    reading = Reading(holes=Holes(values=((-9,),)), samples=samples)
    filled_with_sevens(ArrayFile(tmp_path / "in.csv", reading), tmp_path)
    assert (tmp_path / "restored.csv").read_bytes() == text.format(*["7,5"] * 3).encode()
