# yaml-language-server: $schema=../../schemas/destinations.json
version: "1.0"
destinations:
  dest_large_orders:
    type: csv
    load:
      table: out/large_orders.csv
      mode: replace
