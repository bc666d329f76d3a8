steps:
  - rename: { mapping: { customer.name: customer } }
