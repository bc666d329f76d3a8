sources:
  orders:
    type: csv
    extract: { table: orders.csv }
