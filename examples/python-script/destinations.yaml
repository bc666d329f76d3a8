destinations:
  campaigns:
    type: csv
    load: { table: out/campaigns.csv, mode: replace }
