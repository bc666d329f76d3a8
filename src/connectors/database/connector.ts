import type { DatabaseDestination, DatabaseSource } from '../../core/endpoints/database.ts'
import type { Connector } from '../connector.ts'
import { ServerDestination } from './destination.ts'
import type { Dialect } from './server.ts'
import { ServerSource } from './source.ts'

export function databaseConnector(dialect: Dialect): Connector<DatabaseSource, DatabaseDestination> {
  return {
    openSource: (settings, context) => new ServerSource(dialect, settings, context),
    openDestination: (settings, context) => new ServerDestination(dialect, settings, context),
  }
}
