steps:
  - cast: { mapping: { balance: "decimal(10,2)", joined: date } }
