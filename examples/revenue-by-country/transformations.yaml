steps:
  - filter: { expr: "status == 'paid'" }
  # Decimals add up to the cent.
  - cast: { mapping: { amount: "decimal(10,2)" } }
  # A left join keeps the order from shop 99, which the list of shops lacks.
  - join:
      how: left
      left_key: shop_id
      right_key: id
      right:
        from: shops
        steps:
          - rename: { mapping: { address.country: country } }
  - fill_null: { columns: { country: unknown } }
  - aggregate:
      by: country
      agg:
        revenue: { func: sum, col: amount }
        orders: { func: count }
  - sort: { by: revenue, ascending: false }
