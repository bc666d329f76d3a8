version: "1.0"
parameters:
  min_amount: { type: float, default: 100, description: The smallest order in the report }
  manager: { type: str, default: manager@example.com, description: Who gets the report and the alerts }
  patience: { type: int, default: 10800, description: How many seconds to wait for the export }
