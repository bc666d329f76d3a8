import type { Endpoint } from '../core/endpoints/endpoint.ts'
import type { Connector } from './connector.ts'

/** By the endpoint's type. Each is loaded on first use, so that a job pays only for its own drivers. */
const CONNECTORS: Readonly<Record<string, () => Promise<{ connector: Connector }>>> = {
  csv: () => import('./csv/index.ts'),
  excel: () => import('./excel/index.ts'),
  json: () => import('./json/index.ts'),
  mongodb: () => import('./mongodb/index.ts'),
  mysql: () => import('./mysql/index.ts'),
  parquet: () => import('./parquet/index.ts'),
  postgresql: () => import('./postgresql/index.ts'),
  web_api: () => import('./web-api/index.ts'),
}

export async function connectorFor({ type }: Endpoint): Promise<Connector> {
  const load = CONNECTORS[type]
  if (!load) throw new TypeError(`The endpoint ${type} has no connector`)
  return (await load()).connector
}
