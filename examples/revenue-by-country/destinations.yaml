destinations:
  report:
    type: json
    load: { table: out/revenue.json, mode: replace }
