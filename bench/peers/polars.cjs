// node polars.cjs WORKLOAD ORDERS CUSTOMERS OUTPUT   Found by way of NODE_PATH: it is no dependency of ours.
const pl = require('nodejs-polars')

const [workload, ordersPath, customersPath, output] = process.argv.slice(2)
const orders = pl.scanCSV(ordersPath).withColumns(pl.col('amount').cast(pl.Float64))
const workloads = {
  filter: () => orders.filter(pl.col('amount').gtEq(100)),
  join: () =>
    orders
      .join(pl.scanCSV(customersPath), { on: 'customer_id' })
      .groupBy(['country', 'segment'])
      .agg(pl.col('amount').sum().alias('total'), pl.col('amount').count().alias('orders'))
      .sort(['country', 'segment']),
  sort: () => orders.sort({ by: 'amount', descending: true, maintainOrder: true }),
  last: () => orders.unique({ subset: ['customer_id'], keep: 'last', maintainOrder: true }),
}
const result = workloads[workload]().collectSync()
if (output.endsWith('.parquet')) result.writeParquet(output, { compression: 'snappy' })
else result.writeCSV(output)
