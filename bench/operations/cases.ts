import { type Input, WIDE_COLUMNS } from './inputs.ts'

/** Steps, each as a line of YAML, and the shortest natural SQL for the same rows in the same order, over `t`. */
type Case = readonly [steps: readonly string[], sql: string]

const cast = (mapping: string): string => `cast: {mapping: {${mapping}}}`
const derive = (expressions: Record<string, string>): string[] =>
  Object.entries(expressions).map(([column, expr]) => `derive: ${JSON.stringify({ column, expr })}`)
const times = <Item>(count: number, make: (index: number) => Item): Item[] =>
  Array.from({ length: count }, (_, index) => make(index))

const AMOUNT = cast('amount: float')
const ALL_FLOATS = cast(WIDE_COLUMNS.map((name) => `${name}: float`).join(', '))

/** SQL keeps no order through a sort's ties, a join or a window, so those read `n`: the rows with their number. */
const numbered = (select: string, order = ''): string =>
  `WITH n AS (SELECT *, row_number() OVER () AS n FROM t) SELECT * EXCLUDE n FROM (${select}) ORDER BY ${order}n`
const firstBy = (key: string): string =>
  numbered(`FROM n QUALIFY row_number() OVER (PARTITION BY ${key} ORDER BY n) = 1`)
const squeezed = (text: string): string => `nullif(trim(regexp_replace(${text}, '\\s+', ' ', 'g')), '')`

const orders: Record<string, Case> = {
  filter: [[`filter: {expr: "city in ['Lyon', 'Porto']"}`], `FROM t WHERE city IN ('Lyon', 'Porto')`],
  'select, rename': [
    ['select: {columns: [order_id, city]}', 'rename: {mapping: {city: town}}'],
    'SELECT order_id, city AS town FROM t',
  ],
  cast: [[cast('customer_id: int, amount: float, order_date: date')], 'FROM t'],
  trim: [['trim: {columns: [city, status]}'], 'SELECT * REPLACE (trim(city) AS city, trim(status) AS status) FROM t'],
  clean: [['clean: {columns: city, case: lower}'], `SELECT * REPLACE (lower(${squeezed('city')}) AS city) FROM t`],
  deduplicate: [['deduplicate: {columns: [customer_id, city]}'], firstBy('customer_id, city')],
  sort: [['sort: {by: [city, order_date]}'], numbered('FROM n', 'city, order_date, ')],
  'sort, limit': [
    [AMOUNT, 'sort: {by: amount, ascending: false}', 'limit: {rows: 100}'],
    `${numbered('FROM n', 'amount DESC, ')} LIMIT 100`,
  ],
  aggregate: [
    [
      AMOUNT,
      `aggregate: {by: city, agg: {amount: median, sd: {func: std, col: amount}, customer_id: nunique, order_id: max}}`,
    ],
    `SELECT city, median(amount) AS amount, stddev(amount) AS sd, count(DISTINCT customer_id) AS customer_id, max(order_id) AS order_id FROM t GROUP BY 1 ORDER BY 1`,
  ],
  pivot: [
    [AMOUNT, 'pivot: {index: customer_id, column: city, values: amount, aggfunc: sum}'],
    'FROM (PIVOT t ON city USING sum(amount) GROUP BY customer_id) ORDER BY 1',
  ],
  unpivot: [
    ['unpivot: {id_vars: order_id, value_vars: [city, status]}'],
    `SELECT order_id, 'city' AS variable, city AS value FROM t UNION ALL SELECT order_id, 'status', status FROM $orders`,
  ],
  join: [
    ['join: {right: customers, key: customer_id, how: left}'],
    numbered('FROM n LEFT JOIN $customers USING (customer_id)'),
  ],
  '5 joins': [
    times(
      5,
      () => 'join: {right: {from: customers, steps: [select: {columns: [customer_id, country]}]}, key: customer_id}',
    ),
    numbered(
      `SELECT n.*, ${times(5, (index) => `r${index}.country AS country${'_r'.repeat(index)}`)} FROM n ${times(5, (index) => `JOIN $customers AS r${index} USING (customer_id)`).join(' ')}`,
    ),
  ],
  merge: [
    ['merge: {right: few, key: order_id}'],
    numbered(
      `SELECT n.order_id, ${['customer_id', 'city', 'amount', 'status', 'order_date'].map((name) => `coalesce(f.${name}, n.${name}) AS ${name}`)}, n FROM n FULL JOIN $few AS f USING (order_id)`,
    ),
  ],
  union: [['union: {right: orders}'], 'FROM t UNION ALL BY NAME FROM $orders'],
  check: [
    [AMOUNT, 'check: {not_null: [city], expr: amount >= 0, unique: [order_id], min_rows: 1}'],
    `FROM t UNION ALL BY NAME SELECT error('broken') AS city FROM $orders HAVING count(DISTINCT order_id) < count(*) OR count(city) < count(*) OR min(amount) < 0`,
  ],
  'window, ordered': [
    [
      AMOUNT,
      'window: {partition_by: customer_id, order_by: order_date, columns: {place: row_number, so_far: {func: cumsum, col: amount}}}',
    ],
    numbered(
      'SELECT *, row_number() OVER w AS place, sum(amount) OVER w AS so_far FROM n WINDOW w AS (PARTITION BY customer_id ORDER BY order_date, n)',
    ),
  ],
  'window, totals': [
    [AMOUNT, 'window: {partition_by: customer_id, columns: {total: {func: sum, col: amount}}}'],
    numbered('SELECT *, sum(amount) OVER (PARTITION BY customer_id) AS total FROM n'),
  ],
  sql: [
    [AMOUNT, 'sql: {query: "select city, max(amount) as most from input group by 1 order by 1"}'],
    'SELECT city, max(amount) AS most FROM t GROUP BY 1 ORDER BY 1',
  ],
  'arithmetic, numbers': [
    [
      cast('amount: float, customer_id: int'),
      ...derive({ a: 'round(amount * 1.2 + 3, 2)', b: 'customer_id % 7', c: 'floor(sqrt(amount)) ** 2' }),
    ],
    'SELECT *, round(amount * 1.2 + 3, 2) AS a, customer_id % 7 AS b, floor(sqrt(amount)) ** 2 AS c FROM t',
  ],
  'comparisons, choice': [
    derive({ a: "if(order_date >= '2025-01-01', city, status)", b: 'city < status', c: 'greatest(city, status)' }),
    "SELECT *, if(order_date >= '2025-01-01', city, status) AS a, city < status AS b, greatest(city, status) AS c FROM t",
  ],
  'text functions': [
    derive({ a: "upper(city) + ': ' + substr(status, 1, 3)", b: "split_part(order_id, '-', 2)" }),
    "SELECT *, upper(city) || ': ' || substr(status, 1, 3) AS a, split_part(order_id, '-', 2) AS b FROM t",
  ],
  'regular expressions': [
    derive({ a: "regex_extract(order_id, '-(\\d+)', 1)", b: "regex_replace(city, '[aeiou]', '')" }),
    "SELECT *, regexp_extract(order_id, '-(\\d+)', 1) AS a, regexp_replace(city, '[aeiou]', '', 'g') AS b FROM t",
  ],
  'date functions': [
    [
      cast('order_date: date'),
      ...derive({
        a: "date_add(order_date, 30, 'day')",
        b: "date_diff('day', '2024-01-01', order_date)",
        c: "strftime(order_date, '%Y-%m')",
      }),
    ],
    "SELECT *, order_date + 30 AS a, order_date - DATE '2024-01-01' AS b, strftime(order_date, '%Y-%m') AS c FROM t",
  ],
  conversions: [
    derive({ a: 'int(customer_id) + 1', b: 'decimal(amount, 10, 2)', c: 'year(date(order_date))' }),
    'SELECT *, customer_id + 1 AS a, amount::DECIMAL(10, 2) AS b, year(order_date) AS c FROM t',
  ],
}

const skewed: Record<string, Case> = {
  fill_null: [['fill_null: {value: 0, columns: [sparse]}'], 'SELECT * REPLACE (coalesce(sparse, 0) AS sparse) FROM t'],
  'sort, mostly null': [['sort: {by: [sparse, hot]}'], numbered('FROM n', 'sparse, hot, ')],
  'deduplicate, all distinct': [['deduplicate: {columns: key}'], firstBy('key')],
  'aggregate, all distinct': [
    [AMOUNT, 'aggregate: {by: key, agg: {amount: sum}}'],
    'SELECT key, sum(amount) AS amount FROM t GROUP BY 1 ORDER BY 1',
  ],
  'join, one hot key': [
    ['join: {right: customers, left_key: hot, right_key: customer_id}'],
    numbered('FROM n JOIN $customers ON hot = customer_id'),
  ],
  'window, one hot key': [
    ['window: {partition_by: hot, order_by: amount, columns: {rank: rank, before: {func: lag, col: key}}}'],
    numbered(
      'SELECT *, rank() OVER (PARTITION BY hot ORDER BY amount) AS rank, lag(key) OVER (PARTITION BY hot ORDER BY amount, n) AS before FROM n',
    ),
  ],
}

const texts: Record<string, Case> = {
  trim: [['trim: {columns: [name, note]}'], 'SELECT * REPLACE (trim(name) AS name, trim(note) AS note) FROM t'],
  clean: [
    ['clean: {columns: [name, note]}'],
    `SELECT * REPLACE (${squeezed('name')} AS name, ${squeezed('note')} AS note) FROM t`,
  ],
  sort: [['sort: {by: note}'], 'FROM t ORDER BY note'],
  explode: [
    ['select: {columns: [id, tags]}', 'explode: {column: tags}'],
    "SELECT id, trim(unnest(split(tags, ','))) AS tags FROM t",
  ],
  'text functions': [
    derive({ a: 'upper(name)', b: 'length(note)', c: "split_part(note, ' ', 2)", d: 'md5(note)' }),
    "SELECT *, upper(name) AS a, length(note) AS b, split_part(note, ' ', 2) AS c, md5(note) AS d FROM t",
  ],
  json_get: [
    derive({ a: "json_get(payload, 'user.city')", b: "json_get(payload, 'items[1]')" }),
    "SELECT *, payload ->> '$.user.city' AS a, payload ->> '$.items[1]' AS b FROM t",
  ],
}

const wide: Record<string, Case> = {
  filter: [[cast('c1: float'), 'filter: {expr: c1 > 100}'], 'FROM t WHERE c1 > 100'],
  cast: [[ALL_FLOATS], 'FROM t'],
  trim: [['trim: {}'], 'SELECT trim(COLUMNS(*)::TEXT) FROM t'],
  clean: [['clean: {}'], `SELECT ${squeezed('COLUMNS(*)::TEXT')} FROM t`],
  fill_null: [['fill_null: {value: "0.0"}'], 'SELECT coalesce(COLUMNS(*), 0) FROM t'],
  '100 derives': [
    derive(Object.fromEntries(times(100, (index) => [`d${index}`, `float(c${index}) * 2`]))),
    `SELECT *, ${times(100, (index) => `c${index} * 2 AS d${index}`)} FROM t`,
  ],
  sort: [['sort: {by: c1}'], numbered('FROM n', 'c1, ')],
  'deduplicate, by key': [['deduplicate: {columns: c1}'], firstBy('c1')],
  'deduplicate, whole rows': [['deduplicate: {}'], 'SELECT DISTINCT * FROM t ORDER BY id'],
  aggregate: [
    [ALL_FLOATS, `aggregate: {agg: {${WIDE_COLUMNS.map((name) => `${name}: sum`).join(', ')}}}`],
    'SELECT sum(COLUMNS(* EXCLUDE id)) FROM t',
  ],
  join: [
    ['join: {right: customers, left_key: id, right_key: customer_id}'],
    numbered('FROM n JOIN $customers ON id = customer_id'),
  ],
  merge: [
    ['merge: {right: wide, key: id}'],
    `SELECT id, ${WIDE_COLUMNS.map((name) => `if(r.id IS NULL, t.${name}, r.${name}) AS ${name}`)} FROM t FULL JOIN $wide AS r USING (id) ORDER BY id`,
  ],
  window: [
    ['window: {order_by: c1, columns: {rank: rank}}'],
    numbered('SELECT *, rank() OVER (ORDER BY c1) AS rank FROM n'),
  ],
  unpivot: [
    ['limit: {rows: 1000}', 'unpivot: {id_vars: id}'],
    'FROM (FROM t LIMIT 1000) UNPIVOT INCLUDE NULLS (value FOR variable IN (COLUMNS(* EXCLUDE id))) ORDER BY variable[2:]::INT, id',
  ],
  transpose: [
    ['limit: {rows: 1000}', 'transpose: {index_col: id}'],
    `FROM (PIVOT (UNPIVOT (FROM t LIMIT 1000) ON COLUMNS(* EXCLUDE id) INTO NAME "column" VALUE v) ON id IN (${times(1000, (index) => index + 1)}) USING first(v)) ORDER BY "column"[2:]::INT`,
  ],
}

const SORT_KEYS = ['city', 'amount', 'status', 'customer_id']

const few: Record<string, Case> = {
  '200 sorts': [
    times(200, (index) => `sort: {by: ${SORT_KEYS[index % 4]}}`),
    numbered('FROM n', `${SORT_KEYS.toReversed()}, `),
  ],
  '100 sorts by new columns': [
    times(100, (index) => [...derive({ k: `int(customer_id) % ${index + 2}` }), 'sort: {by: k}']).flat(),
    numbered('SELECT *, customer_id % 101 AS k FROM n', `${times(100, (index) => `customer_id % ${101 - index}`)}, `),
  ],
  '50 joins': [
    times(50, (index) => [
      'join: {right: {from: few, steps: [select: {columns: [order_id, city]}]}, key: order_id}',
      `rename: {mapping: {city_r: city_${index}}}`,
    ]).flat(),
    `SELECT t.*, ${times(50, (index) => `r${index}.city AS city_${index}`)} FROM t ${times(50, (index) => `JOIN t AS r${index} USING (order_id)`).join(' ')} ORDER BY order_id`,
  ],
}

/** By the input that they start from. */
export const CASES: Partial<Record<Input, Record<string, Case>>> = { orders, skewed, texts, wide, few }
