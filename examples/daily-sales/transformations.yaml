# yaml-language-server: $schema=../../schemas/transformations.json
version: "1.0"
steps:
  # A CSV holds only text, so the amounts become numbers before they are compared.
  - cast:
      mapping:
        amount: float
  - filter:
      expr: amount >= 100
