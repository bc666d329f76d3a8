version: "1.0"
sources:
  export:
    type: csv
    connection:
      base_path: data
    extract:
      table: "sales_{{ date }}.csv"
