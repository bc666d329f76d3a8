pipeline:
  description: Every page of a shop's paid orders, as one CSV file.
  from: orders
  to: report
