sources:
  visits:
    type: csv
    extract: { table: visits.csv }
