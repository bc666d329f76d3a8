version: "1.0"
pipeline:
  description: Keeps a PostgreSQL table up to date from a CSV export. Running it twice changes nothing.
  from: export
  to: orders
