"""The two modes that hand whole columns to pandas."""

import numpy as np
import pandas as pd

from hydra_values import Refusal, Writer, quoted, read_batches

BATCH_ROWS = 5_000
MOST_CATEGORIES = 5_000
DTYPE_KINDS = {"i": "int", "u": "int", "f": "float", "b": "bool", "M": "datetime"}


def series_of(values, kind):
    if kind in ("int", "bool"):
        missing = np.array([value is None for value in values], dtype=bool)
        filled = np.array([value or 0 for value in values], dtype="int64" if kind == "int" else bool)
        return pd.Series((pd.arrays.IntegerArray if kind == "int" else pd.arrays.BooleanArray)(filled, missing))
    if kind == "float":
        return pd.Series(np.array(values, dtype="float64"))
    if kind in ("datetime", "instant"):
        try:
            return pd.to_datetime(pd.Series(values, dtype=object), utc=kind == "instant")
        except pd.errors.OutOfBoundsDatetime:
            pass  # Before pandas 3, a column of timestamps ends in the year 2262.
    return pd.Series(values, dtype=object)


def read_columns(task):
    """The number of rows, and each input as a Series."""
    inputs = task["inputs"]
    count, lists = 0, [[] for _ in inputs]
    # Equal texts share one object, which for a column of categories is most of its memory.
    categories = {at: {} for at, column in enumerate(inputs) if column["kind"] == "str"}
    for rows, batch in read_batches(task["files"]["input"], inputs):
        count += rows
        for at, (values, more) in enumerate(zip(lists, batch)):
            values.extend(map(categories[at].setdefault, more, more) if at in categories else more)
        categories = {at: seen for at, seen in categories.items() if len(seen) <= MOST_CATEGORIES}
    return count, {column["name"]: series_of(lists.pop(0), column["kind"]) for column in inputs}


def values_of(series):
    dtype = series.dtype
    if isinstance(dtype, np.dtype):
        if dtype.kind == "M" and not (series.dt.nanosecond > 0).any():
            return series.to_numpy().astype("datetime64[us]").tolist()
        return list(series.to_numpy()) if dtype.kind == "f" and dtype.itemsize < 8 else series.tolist()
    return series.astype(object).where(series.notna(), None).tolist()


def write_columns(file, columns, count):
    writer = Writer(file, [name for name, _ in columns])
    for column, (_, series) in zip(writer.columns, columns):
        column.dtype_kind = "instant" if getattr(series.dtype, "tz", None) else DTYPE_KINDS.get(series.dtype.kind)
    for start in range(0, count, BATCH_ROWS):
        writer.write([values_of(series.iloc[start : start + BATCH_ROWS]) for _, series in columns])
    return writer


def as_column(name, value, count):
    """A Series is lined up with the rows by its index, and a single value fills the column."""
    if isinstance(value, pd.DataFrame) or getattr(value, "ndim", 1) > 1:
        raise Refusal(f"output {quoted(name)} is a table, and must be one column")
    rows = pd.RangeIndex(count)
    if isinstance(value, pd.Series):
        if value.index.equals(rows):
            return value
        if value.index.is_unique and value.index.isin(rows).all():
            return value.astype(object).reindex(rows)
        hint = "For a figure of each row's group, use transform(). To change the rows, use mode: table."
        raise Refusal(f"output {quoted(name)} has an index that is not that of the rows", hint)
    if isinstance(value, dict) or not pd.api.types.is_list_like(value, allow_sets=False):
        return pd.Series([value] * count, dtype=object)
    series = pd.Series(value) if hasattr(value, "dtype") else pd.Series(list(value), dtype=object)
    if len(series) != count:
        message = f"output {quoted(name)} has a length of {len(series)}, and there are {count} rows"
        raise Refusal(message, "To change the rows, use mode: table.")
    return series


def run_vectorized(script, file):
    count, columns = read_columns(script.task)
    scope = {"pd": pd, "np": np, **script.shared, **columns}
    exec(script.code, scope)
    outputs = [(name, as_column(name, script.output(scope, name), count)) for name in script.task["outputs"]]
    return write_columns(file, outputs, count)


def with_index_as_columns(df):
    """An index that holds data, as after groupby, would otherwise be lost. One that only numbers the rows is left."""
    if df.index.names == [None] and (df.index.dtype.kind in "iu" or len(df) == 0):
        return df
    levels = [at for at, name in enumerate(df.index.names) if not repeats_column(df, at, name)]
    return df.reset_index(level=levels, allow_duplicates=True) if levels else df


def repeats_column(df, level, name):
    return name in list(df.columns) and pd.Index(df[name]).equals(df.index.get_level_values(level))


def column_name(label):
    return "_".join(str(part) for part in label if part != "") if isinstance(label, tuple) else str(label)


def run_table(script, file):
    count, columns = read_columns(script.task)
    scope = {"pd": pd, "np": np, **script.shared, "df": pd.DataFrame(columns, index=pd.RangeIndex(count), copy=False)}
    del columns
    exec(script.code, scope)
    df = scope.get("df")
    if not isinstance(df, pd.DataFrame):
        hint = "Call to_frame() on it." if isinstance(df, pd.Series) else None
        raise Refusal(f"df must be a DataFrame when the code ends, and it is of type {type(df).__name__}", hint)
    df = with_index_as_columns(df)
    columns = [(column_name(label), series) for label, series in df.items()]
    if not columns:
        raise Refusal("df has no columns when the code ends")
    for name in script.task["outputs"]:
        if name not in dict(columns):
            raise Refusal(f"df has no column {quoted(name)}, which outputs lists")
    return write_columns(file, columns, len(df))
