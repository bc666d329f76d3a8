import type { MongoDestination, MongoSource } from '../../core/endpoints/mongodb.ts'
import type { Connector } from '../connector.ts'
import { openDestination } from './destination.ts'
import { Server } from './server.ts'
import { openSource } from './source.ts'

export const connector: Connector<MongoSource, MongoDestination> = {
  openSource,
  openDestination,
  async listTables(connection, context) {
    const server = new Server(connection, {}, context)
    const collections = await server
      .use((db) => db.listCollections({}, { nameOnly: true, authorizedCollections: true }).toArray())
      .finally(() => server.close())
    return collections.flatMap(({ name }) => (name.startsWith('system.') ? [] : name)).sort()
  },
}
