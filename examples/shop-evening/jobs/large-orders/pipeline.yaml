version: "1.0"
pipeline:
  from: export
  to: workbook
