sources:
  orders:
    type: csv
    extract: { table: data/orders.csv }
  shops:
    type: json
    extract: { table: data/shops.json, json_path: shops }
