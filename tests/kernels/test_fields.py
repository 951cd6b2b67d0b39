import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tyco.data.delimited import records_in
from tyco.errors import InputError

pytestmark = pytest.mark.usefixtures("simd")


def split(text, separator, block=1 << 20):
    data = text.encode()
    blocks = iter([data[start : start + block] for start in range(0, len(data), block)])
    return [
        (int(records.line[k]), records.texts(k))
        for records in records_in(blocks, separator, "the text")
        for k in range(len(records.line))
    ]


def test_fields_agree_with_the_csv_module_wherever_blocks_end():
    cell = st.text('a,;"\né', max_size=5)

    @settings(max_examples=100)
    @given(
        st.lists(st.lists(cell, min_size=1, max_size=4)),
        st.sampled_from(",;\t"),
        st.sampled_from(["\n", "\r\n"]),
        st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        st.integers(1, 30),
    )
    def agrees(rows, separator, ending, quoting, block):
        out, expected = io.StringIO(), []
        writer = csv.writer(out, delimiter=separator, lineterminator=ending, quoting=quoting)
        for row in rows:
            expected += [(out.getvalue().count("\n") + 1, row)] * any(row)
            writer.writerow(row)
        assert split(out.getvalue(), separator, block) == expected

    agrees()


@pytest.mark.parametrize(
    ("text", "separator", "fields"),
    [
        ("1::Alien: Resurrection::", "::", ["1", "Alien: Resurrection", ""]),
        ('1::"Cats" (1998)::x', "::", ["1", '"Cats" (1998)', "x"]),
        ('  1 \t 2  "a b" ', " ", ["1", "2", "a b"]),
        (r'"a \"b\"; c";"32\"";"C:\";"x"', ";", ['a "b"; c', '32"', "C:\\", "x"]),
        ('="007","=""08""",\'="9",="a"&"b"', ",", ["007", "08", '="9"', '="a"&"b"']),
        (' 1 ,\xa02\xa0, " 3 " ,5" disk', ",", ["1", "2", " 3 ", '5" disk']),
        ("'=1,''+2,'tis,\"'@a\"", ",", ["=1", "'+2", "'tis", "@a"]),
    ],
)
def test_looser_spellings(text, separator, fields):
    assert split(text, separator) == [(1, fields)]


def test_a_stray_quote_swallows_no_rows_of_a_tab_separated_file():
    text = '1\t"a\tx\n2\tb"\ty\n3\t"c\nd"\tz'
    assert split(text, "\t") == [(1, ["1", '"a', "x"]), (2, ["2", 'b"', "y"]), (3, ["3", "c\nd", "z"])]


def test_any_bytes_give_fields_within_the_text_or_an_error():
    @settings(max_examples=200)
    @given(st.text("a:, \t\"'\r\n=\xa0\\"), st.sampled_from([",", "::", " ", "\t"]))
    def survives(text, separator):
        try:
            rows = split(text, separator, 7)
        except InputError:
            assert '"' in text
        else:
            assert "".join(cell for _, cells in rows for cell in cells).count("a") == text.count("a")

    survives()
