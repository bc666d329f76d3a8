# Two tills, each with its own separator, title and order of columns.
sources:
  tills:
    type: csv
    extract: { table: "data/till_*.csv", filename_column: till }
