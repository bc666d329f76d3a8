pipeline:
  description: Joins a CSV to a JSON file, and sums by country.
  from: orders
  to: report
