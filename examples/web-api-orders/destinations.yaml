destinations:
  report:
    type: csv
    load: { table: out/orders.csv, mode: replace }
