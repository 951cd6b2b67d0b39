"""One column of any library's table, as a NumPy array or as coded text."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from tyco.arrays import Numbers
from tyco.data.distinct import first_seen
from tyco.data.texts import Spans, Texts, objects
from tyco.errors import InputError

FEW = 32  # up to here, a loop in Python beats a handful of NumPy calls
_NOT_A_COLUMN = "expected one column of values, not a table; pass its column, such as table['item']"


@dataclass(frozen=True, eq=False)
class Coded:
    """Row k holds `texts[codes[k]]`, so work on text is done once a value. Empty text is a missing value."""

    texts: Texts
    codes: Numbers

    @classmethod
    def of(cls, spans: Spans) -> "Coded":
        return cls(*spans.distinct())

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> str:
        return self.texts[int(self.codes[row])]

    def tolist(self) -> list[str]:
        return self.texts.take(self.codes).tolist()

    def first_row(self, code: int) -> int:
        return int((self.codes == code).argmax())


Column = NDArray[Any] | Coded
"""An array may be a masked one: that is how integers hold gaps without passing through floats."""


def is_missing(value: object) -> bool:
    if isinstance(value, str):
        return not value
    if isinstance(value, list | tuple | np.ndarray):
        return False
    return value is None or type(value).__name__ in ("NAType", "MaskedConstant") or bool(value != value)


def is_single(value: object) -> bool:
    """Whether this is one value, as opposed to a column of them."""
    if type(value) is list:  # the usual answer, without the slow check of an abstract class
        return False
    if isinstance(value, np.ndarray):
        return value.ndim == 0
    return isinstance(value, str | bytes) or not (isinstance(value, Iterable) or hasattr(value, "columns"))


def as_column(values: Any) -> Column:
    """A series, array or other collection as a column. No value is changed to fit its neighbours' type."""
    if isinstance(values, Coded):
        return values
    if isinstance(values, np.ndarray):
        if values.ndim == 2 and values.shape[1] == 1:
            values = np.asarray(values)[:, 0]
        if values.ndim > 1:
            raise InputError(f"expected one column of values, not an array of shape {values.shape}")
        return _from_list(values.ravel().tolist()) if values.dtype.kind in "OUST" else np.atleast_1d(values)
    if is_single(values):
        return _from_list([values])
    if isinstance(values, list | tuple):
        return _from_list(values)
    if type(values).__module__.partition(".")[0] in ("pandas", "polars", "pyarrow", "narwhals"):
        return _from_series(values)
    if hasattr(values, "columns"):
        raise InputError(_NOT_A_COLUMN)
    if isinstance(values, Mapping):
        raise InputError("expected one column of values, not a dict")
    return _from_list(list(values))


def _from_list(values: Sequence[Any]) -> Column:
    kinds = set(map(type, values))
    if kinds <= {str, np.str_} and len(values) > FEW:
        return Coded.of(Texts.of(values).spans)
    if kinds <= {int, np.int64, np.int32}:
        try:
            return np.array(values, np.int64)
        except OverflowError:
            return objects(values)
    if kinds <= {float, np.float64}:
        return np.array(values, np.float64)
    return objects(values)


def _from_series(native: Any) -> Column:
    if isinstance(getattr(native, "dtype", None), np.dtype):  # pandas, holding a NumPy array
        return as_column(native.to_numpy())
    import narwhals as nw

    if hasattr(native, "to_series") and hasattr(native, "nlevels"):  # a pandas index
        native = native.to_series()
    elif hasattr(native, "column_names") and native.num_columns == 1:  # an Arrow table or record batch
        return _from_series(native.column(0))
    elif hasattr(native, "buffers"):  # an Arrow array
        import pyarrow as pa

        native = pa.chunked_array([native])
    series = nw.from_native(native, allow_series=True, pass_through=True)
    if isinstance(series, nw.DataFrame) and len(series.columns) == 1:
        series = series[:, 0]
    if not isinstance(series, nw.Series):
        if hasattr(native, "columns"):
            raise InputError(_NOT_A_COLUMN)
        return _from_list(list(native))
    kind = series.dtype
    if kind.is_integer() and series.null_count():
        return np.ma.masked_array(series.fill_null(0).to_numpy(), series.is_null().to_numpy())
    if kind.is_integer() or kind.is_float() or kind == nw.Datetime:
        return as_column(series.to_numpy())
    if kind in (nw.String, nw.Categorical, nw.Enum) and len(series) > FEW:
        return _from_labels(series)
    return _from_list(series.to_list())


def _from_labels(series: Any) -> Column:
    """Let the series' own library find its distinct values, so that only those become Python objects."""
    import narwhals as nw

    if series.implementation.is_pandas_like():
        codes, found = series.to_native().factorize()
        labels = found.tolist()
    elif series.implementation.is_pyarrow():
        coded = series.to_native().combine_chunks().dictionary_encode()
        codes, labels = coded.indices.cast("int32").fill_null(-1).to_numpy(), coded.dictionary.to_pylist()
    else:
        series = series.cast(nw.String)
        labels = series.drop_nulls().unique().to_list()
        codes = series.cast(nw.Enum(labels)).to_native().to_physical().cast(int).fill_null(-1).to_numpy()
    if not set(map(type, labels)) <= {str}:
        return _from_list(objects([*labels, None])[codes].tolist())
    used, codes = first_seen(codes)
    return Coded(Texts.of([*labels, ""]).select(used), codes)


def as_text(integers: NDArray[Any]) -> Coded:
    values, codes = first_seen(integers)
    texts = list(map(str, values.tolist()))
    if not np.ma.is_masked(integers):
        return Coded(Texts.of(texts), codes)
    used, codes = first_seen(np.where(np.ma.getmaskarray(integers), len(texts), codes))
    return Coded(Texts.of([*texts, ""]).select(used), codes)
