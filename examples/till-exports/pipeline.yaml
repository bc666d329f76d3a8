pipeline:
  description: Turns a folder of European exports into one table, with a column for each month.
  from: tills
  to: months
