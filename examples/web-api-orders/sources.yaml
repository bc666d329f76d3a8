# Set SHOP_URL and SHOP_TOKEN in the environment, or in a .env file beside this one.
sources:
  orders:
    type: web_api
    connection:
      base_url: "${ENV:SHOP_URL}"
    extract:
      endpoint: /orders
      params: { status: paid }
      json_path: data
      columns:
        id: int
        customer.name: str
        total: "decimal(10,2)"
    auth: { type: bearer, token: "${ENV:SHOP_TOKEN}" }
    pagination: { type: cursor, cursor_field: meta.next, cursor_param: after }
    rate_limit: { requests_per_second: 10 }
