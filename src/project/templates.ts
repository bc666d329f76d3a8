export const TEMPLATE_NAMES = ['csv', 'postgres', 'mysql', 'mongodb', 'api'] as const
export type TemplateName = (typeof TEMPLATE_NAMES)[number]

interface Template {
  /** The source's settings, as they stand under its name. */
  readonly source: string
  /** The entry of `connections.yaml`, if it has one. */
  readonly connection?: string
  readonly variables?: readonly string[]
  readonly files?: Readonly<Record<string, string>>
}

const ORDERS = `order_id,city,amount,order_date
1001,Paris,120.50,2025-03-04
1002,Lyon,38.90,2025-03-04
1003,Madrid,310.75,2025-03-04
1004,Porto,64.00,2025-03-05
1005,Nantes,260.00,2025-03-05
`

function database(type: string, port: number, key = 'table'): Template {
  return {
    source: `type: ${type}\nconnection: shop\nextract:\n  ${key}: orders`,
    connection: `type: ${type}\nhost: \${ENV:DB_HOST}\nport: \${ENV:DB_PORT}\ndatabase: \${ENV:DB_NAME}\nuser: \${ENV:DB_USER}\npassword: \${SECRET:db.password}`,
    variables: ['DB_HOST=localhost', `DB_PORT=${port}`, 'DB_NAME=shop', 'DB_USER=shop', 'DB_PASSWORD='],
  }
}

const TEMPLATES: Record<TemplateName, Template> = {
  csv: {
    source: 'type: csv\nconnection:\n  base_path: data\nextract:\n  table: orders.csv',
    files: { 'data/orders.csv': ORDERS },
  },
  postgres: database('postgresql', 5432),
  mysql: database('mysql', 3306),
  mongodb: database('mongodb', 27017, 'collection'),
  api: {
    source: `type: web_api\nconnection: shop\nextract:\n  endpoint: /orders\nauth:\n  type: bearer\n  token: \${SECRET:api.token}`,
    connection: `type: web_api\nbase_url: \${ENV:API_URL}`,
    variables: ['API_URL=https://api.example.com', 'API_TOKEN='],
  },
}

const indented = (text: string): string => text.replace(/^/gm, '    ')
const manifest = (text: string): string => `version: "1.0"\n${text}\n`

/** The files of a new project, by their paths. */
export function templateFiles(name: TemplateName): Record<string, string> {
  const { source, connection, variables, files } = TEMPLATES[name]
  return {
    ...files,
    ...(connection && { 'connections.yaml': manifest(`connections:\n  shop:\n${indented(connection)}`) }),
    ...(variables && {
      '.env': `# Settings and secrets for this machine. Git ignores this file.\n${variables.join('\n')}\n`,
    }),
    'parameters.yaml': manifest(`parameters:
  min_amount:
    type: float
    default: 100
    description: The smallest order that is kept`),
    'environments/prod.yaml': manifest('# Applies with --env prod.\nparameters:\n  min_amount: 250'),
    'jobs/orders/sources.yaml': manifest(`sources:\n  orders:\n${indented(source)}`),
    'jobs/orders/transformations.yaml': manifest(`steps:
  - cast:
      mapping:
        amount: decimal(12,2)
  - filter:
      expr: "amount >= {{ param:min_amount }}"`),
    'jobs/orders/destinations.yaml': manifest(`destinations:
  large_orders:
    type: csv
    connection:
      base_path: out
    load:
      table: large_orders.csv
      mode: replace`),
    'jobs/orders/pipeline.yaml': manifest('pipeline:\n  from: orders\n  to: large_orders'),
    'workflows/daily.yaml': manifest(`workflow:
  name: daily
  # To have "hdrctl serve" run it each night: { type: schedule, cron: "0 2 * * *" }
  trigger: { type: manual }
  steps:
    - name: load
      type: job
      job: ../jobs/orders
    - name: report
      type: action
      action: log
      params:
        message: "Wrote {{ step:load.rows_written }} rows to {{ step:load.output }}"
      depends_on: [load]`),
  }
}
