// node duckdb.mjs SQL   The least that a script can do to run a statement.
import { DuckDBInstance } from '@duckdb/node-api'

const instance = await DuckDBInstance.create()
await (await instance.connect()).run(process.argv[2])
