destinations:
  months:
    type: csv
    load: { table: out/by_month.csv, mode: replace }
