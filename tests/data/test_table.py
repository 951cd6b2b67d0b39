import numpy as np
import pytest

from tyco.data.table import Table
from tyco.data.texts import objects

TABLE = Table({"item": objects(["007", "\x1b[31mred\n\u202e"]), "score": np.array([0.5, 4.25], np.float32)})


@pytest.mark.parametrize("rows", [slice(None), slice(0)])
def test_a_table_becomes_each_librarys_frame(rows):
    table = TABLE.take(rows)
    assert table.to_pandas().to_dict("records") == table.rows()
    assert table.to_polars().to_dicts() == table.to_arrow().to_pylist() == table.rows()
    assert str(table.to_polars()["item"].dtype).lower() == str(table.to_arrow()["item"].type) == "string"


def test_printing_aligns_columns_and_spells_out_control_codes():
    assert repr(TABLE).splitlines() == [
        "item                 score",
        "007                  0.500",
        r"\x1b[31mred\n\u202e  4.250",
    ]


def test_a_long_table_prints_its_ends():
    lines = repr(Table.concat([Table({"n": np.arange(600)})] * 2)).split()
    assert lines[10:13] == ["9", "...", "590"]
    assert lines[-2:] == ["(1,200", "rows)"]


def test_a_wrong_column_lists_the_right_ones():
    with pytest.raises(KeyError, match="'item', 'score'"):
        TABLE["user"]
