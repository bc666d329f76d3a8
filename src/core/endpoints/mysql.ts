import { databaseEndpoint } from './database.ts'
import { defineEndpoint } from './endpoint.ts'

export const mysql = defineEndpoint({
  type: 'mysql',
  aliases: ['mariadb'],
  label: 'MySQL',
  ...databaseEndpoint('mysql', 3306, 'The database in which tables are looked for, if not the one that is opened.'),
})
