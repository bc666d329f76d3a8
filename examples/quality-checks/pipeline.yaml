pipeline:
  description: Loads the sound orders, and sets the others aside with the reason.
  from: orders
  to: clean_orders
