"""Which rows are the header, and which are the data."""

import re
import shlex

import pytest
from files import BODY, CLEAN, FRAME, HEADER, ROWS, assert_like_clean, saved
from support import finding, invoke

import regress_cli as regress


@pytest.mark.parametrize(
    "text",
    [
        "# one, two, three, four\n" + CLEAN,
        "# y is the yield, x0 is rain, x1 is sun, g is soil\n#\n" + CLEAN,
        "# made on a Monday\n# " + CLEAN,
    ],
)
def test_a_comment_is_the_header_only_if_it_must_be(text):
    assert_like_clean(saved(text))


def test_a_comment_above_rows_without_a_header_is_not_taken_for_one():
    path = saved("# a file of four columns\n" + BODY.replace(",", " "))
    assert regress.fit(path, "c4", no_header=True).data.rows_read == len(FRAME)
    assert "no header" in invoke("describe", path).output


def test_a_surveys_descriptions_are_skipped_and_reported():
    questions = "How old are you?,How far is it?,Where do you live?,How much did you pay?\n"
    ids = ",".join(f'"{{""ImportId"":""QID{n}""}}"' for n in range(4)) + "\n"
    path = saved(HEADER + questions + ids + BODY)
    assert_like_clean(path)
    assert "descriptions" in finding(regress.fit(path, "y"), "rows_skipped").message


def test_a_repeated_name_is_a_fault_only_when_it_is_used():
    path = saved(FRAME.assign(a=range(30), b=FRAME.x0**2).to_csv(index=False).replace(",b", ",a"))
    assert_like_clean(path, features="x0,x1,g")
    assert_like_clean(path, drop="a")
    with pytest.raises(regress.DataError, match='named "a"'):
        regress.fit(path, "y", features="a")


def test_ditto_marks_do_not_swallow_rows():
    rows = [re.sub("l.", '"', row) if at in (4, 20) else row for at, row in enumerate(ROWS)]
    path = saved(HEADER + "".join(rows))
    with pytest.raises(regress.DataError, match="line 6") as caught:
        regress.fit(path, "y")
    assert "--quote none" in caught.value.hint
    assert regress.fit(path, "y", quote="none").data.rows_read == len(FRAME)


@pytest.mark.parametrize(
    "second", ["p,q\n1,2\n3,4\n", "By soil\nsoil,rain,sun,n\nl0,1,2,3\nl1,4,5,6\n"]
)
def test_a_second_table_is_placed_and_the_advice_cuts_it_off(second):
    path = saved(CLEAN + "\n" + second + second.splitlines(keepends=True)[-1] * 30)
    error = " ".join(invoke("fit", path, "-t", "y").output.split())
    assert "line 33: a second table" in error
    rows = shlex.split(re.search(r"--skip-footer \d+", error)[0])[1]
    assert_like_clean(path, skip_footer=int(rows))


def test_periods_over_numbers_are_a_header():
    path = saved("2020 Q1,2020 Q2,soil,2020 Q3\n" + BODY)
    assert "Read 30 rows" in invoke("describe", path).output
