version: "1.0"
sources:
  orders:
    type: mysql
    connection:
      host: ${ENV:DB_HOST}
      port: ${ENV:DB_PORT}
      database: ${ENV:DB_NAME}
      user: ${ENV:DB_USER}
      password: ${ENV:DB_PASSWORD}
    extract:
      query: |
        SELECT city, amount
        FROM orders JOIN customers ON customers.id = customer_id
        WHERE ordered_on <= {{ date }}
