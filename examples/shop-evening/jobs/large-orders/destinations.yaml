version: "1.0"
destinations:
  workbook:
    type: excel
    connection:
      base_path: out
    load:
      table: "large_orders_{{ date }}.xlsx"
      mode: replace
