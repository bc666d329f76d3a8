import type { MongoDestination, MongoSource } from '../../core/endpoints/mongodb.ts'
import type { Connector } from '../connector.ts'
import { openDestination } from './destination.ts'
import { openSource } from './source.ts'

export const connector: Connector<MongoSource, MongoDestination> = { openSource, openDestination }
