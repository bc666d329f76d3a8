version: "1.0"
pipeline:
  description: Revenue to date by city, from a MySQL query. shop.sql makes its tables.
  from: orders
  to: report
