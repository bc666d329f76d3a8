sources:
  export:
    type: csv
    extract: { table: data/customers.csv }
