pipeline:
  name: excel-report
  description: Sums the exports of two tills into a workbook with real numbers and dates.
  from: tills
  to: report
