destinations:
  report:
    type: excel
    load: { table: out/sales.xlsx, sheet: Sales, mode: replace }
