steps:
  # The run prints where the rejected rows went: CSV files under .hydra/runs/.
  - cast:
      mapping: { amount: "decimal(10,2)" }
      on_error: reject
  - check:
      not_null: [order_id, customer]
      expr: amount > 0
      unique: [order_id]
      on_error: reject
      # Too few sound rows fail the run, so an empty export never replaces the last good one.
      min_rows: 1
