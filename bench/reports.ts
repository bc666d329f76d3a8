import type { Workload } from './workloads.ts'

const AMOUNT = { cast: { mapping: { amount: 'float' } } }
const AMOUNT_AND_DATE = { cast: { mapping: { amount: 'float', order_date: 'date' } } }
const TOTALS = { total: { func: 'sum', col: 'amount' }, orders: { func: 'count' } }

/** Four reports over the orders, which between them use every column. */
export const REPORTS: readonly Omit<Workload, 'title' | 'format'>[] = [
  {
    name: 'monthly',
    steps: [
      AMOUNT_AND_DATE,
      { filter: { expr: "status == 'paid'" } },
      { derive: { column: 'month', expr: "date_trunc('month', order_date)" } },
      { aggregate: { by: ['city', 'month'], agg: TOTALS } },
    ],
    sql: (orders) =>
      `SELECT city, date_trunc('month', order_date)::DATE AS month, sum(amount) AS total, count(*) AS orders FROM '${orders}' WHERE status = 'paid' GROUP BY ALL ORDER BY ALL`,
  },
  {
    name: 'segments',
    steps: [
      { filter: { expr: "status != 'refunded'" } },
      AMOUNT,
      { join: { right: 'customers', key: 'customer_id' } },
      { aggregate: { by: ['country', 'segment'], agg: TOTALS } },
    ],
    sql: (orders, customers) =>
      `SELECT country, segment, sum(amount) AS total, count(*) AS orders FROM '${orders}' JOIN '${customers}' USING (customer_id) WHERE status <> 'refunded' GROUP BY ALL ORDER BY ALL`,
  },
  {
    name: 'best-customers',
    steps: [
      AMOUNT_AND_DATE,
      { filter: { expr: "order_date >= '2025-01-01'" } },
      { aggregate: { by: 'customer_id', agg: TOTALS } },
      { sort: { by: 'total', ascending: false } },
      { limit: { rows: 100 } },
    ],
    sql: (orders) =>
      `SELECT customer_id, round(sum(amount), 2) AS total, count(*) AS orders FROM '${orders}' WHERE order_date >= '2025-01-01' GROUP BY ALL ORDER BY total DESC, customer_id LIMIT 100`,
  },
  {
    name: 'largest-refunds',
    steps: [
      AMOUNT,
      { filter: { expr: "status == 'refunded'" } },
      { select: { columns: ['order_id', 'city', 'amount'] } },
      { sort: { by: 'amount', ascending: false } },
      { limit: { rows: 1000 } },
    ],
    sql: (orders) =>
      `SELECT order_id, city, amount FROM '${orders}' WHERE status = 'refunded' ORDER BY amount DESC, order_id LIMIT 1000`,
  },
]
