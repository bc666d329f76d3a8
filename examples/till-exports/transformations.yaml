steps:
  - clean: { columns: department, case: lower }
  - cast:
      mapping:
        date: { type: date, format: "%d/%m/%Y" }
        amount: { type: "decimal(10,2)", decimal: ",", thousands: "." }
  - derive: { column: month, expr: "strftime(date, '%Y-%m')" }
  - pivot: { index: department, column: month, values: amount, aggfunc: sum }
