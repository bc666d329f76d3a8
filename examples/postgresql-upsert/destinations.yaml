version: "1.0"
destinations:
  orders:
    type: postgresql
    connection:
      host: ${ENV:DB_HOST}
      port: ${ENV:DB_PORT}
      database: ${ENV:DB_NAME}
      user: ${ENV:DB_USER}
      password: ${ENV:DB_PASSWORD}
    load: { table: orders, mode: upsert, key: order_id }
