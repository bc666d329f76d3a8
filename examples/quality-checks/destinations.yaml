destinations:
  clean_orders:
    type: csv
    load: { table: out/clean_orders.csv, mode: replace }
