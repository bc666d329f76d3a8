# yaml-language-server: $schema=../../schemas/sources.json
version: "1.0"
sources:
  src_sales:
    type: csv
    extract:
      table: data/sales_2025-03-04.csv
