# yaml-language-server: $schema=../../schemas/pipeline.json
version: "1.0"
pipeline:
  description: Keeps the day's orders of 100 and above.
  from: src_sales
  to: dest_large_orders
