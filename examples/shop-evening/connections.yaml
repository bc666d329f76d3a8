version: "1.0"
connections:
  mail:
    smtp_host: ${ENV:SMTP_HOST}
    smtp_port: ${ENV:SMTP_PORT}
    username: ${ENV:SMTP_USER}
    password: ${SECRET:smtp.password}
