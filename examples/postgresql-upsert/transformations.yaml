version: "1.0"
steps:
  # The new table takes these types. Without a cast, every column would be text.
  - cast:
      mapping: { amount: "decimal(10,2)", ordered_on: date }
