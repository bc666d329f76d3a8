version: "1.0"
steps:
  - cast:
      mapping:
        amount: float
        order_date: date
  - filter:
      expr: "amount >= {{ param:min_amount }}"
