steps:
  - cast: { mapping: { date: date, quantity: int, price: "decimal(6,2)" } }
  - derive: { column: till, expr: "regex_extract(till, 'till_(.+)[.]csv', 1)" }
  - derive: { column: revenue, expr: quantity * price }
  - aggregate:
      by: [till, product]
      agg:
        sold: { func: sum, col: quantity }
        revenue: { func: sum, col: revenue }
        last_sale: { func: max, col: date }
