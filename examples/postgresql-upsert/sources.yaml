version: "1.0"
sources:
  export:
    type: csv
    extract: { table: data/orders.csv }
