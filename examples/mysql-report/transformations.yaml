version: "1.0"
steps:
  - aggregate:
      by: city
      agg:
        revenue: { func: sum, col: amount }
