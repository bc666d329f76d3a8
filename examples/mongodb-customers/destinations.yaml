# Set MONGODB_URI, such as mongodb://localhost/shop, in the environment or in a .env file beside this one.
destinations:
  customers:
    type: mongodb
    connection: { uri: "${ENV:MONGODB_URI}" }
    load: { collection: customers, mode: upsert, key: email }
