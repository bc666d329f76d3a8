version: "1.0"
destinations:
  report:
    type: csv
    load: { table: out/revenue.csv, mode: replace }
