pipeline:
  description: Keeps a collection in step with a CSV export. Dotted columns become nested documents.
  from: export
  to: customers
