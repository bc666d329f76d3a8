import { compare, dataPath, fileSource, fileTarget, hydra, ordersCsv, pandasPython } from '../harness.ts'
import { peer, requireSameRows } from '../workloads.ts'

const ROWS = 1_000_000
const BAND = { inputs: ['amount', 'city'], outputs: { band: 'str' } }
const SCRIPTS = [
  { mode: 'row', ...BAND, code: 'band = "high" if amount >= 250 else city.lower()' },
  { mode: 'vectorized', ...BAND, code: 'band = np.where(amount >= 250, "high", city.str.lower())' },
  { mode: 'table', code: 'df = df[df["amount"] > df.groupby("city")["amount"].transform("median")]' },
]

/** Each mode of a script step, against a Python program that reads and writes the CSV itself. */
export default async function script(): Promise<void> {
  const python = pandasPython()
  if (!python) console.log('Row mode only: set BENCH_PYTHON to a Python that has pandas and pyarrow.')
  const program = python ?? 'python3'
  const orders = await ordersCsv(ROWS)
  const [theirs, ours] = [dataPath('script-python.csv'), dataPath('script-hydra.csv')]
  for (const settings of SCRIPTS.filter(({ mode }) => python || mode === 'row')) {
    const { mode } = settings
    const job = hydra(`script-${mode}`, {
      sources: { orders: fileSource('csv', orders) },
      steps: [{ cast: { mapping: { amount: 'float' } } }, { script: settings }],
      to: fileTarget('csv', ours),
    })
    const contenders = [
      {
        name: mode === 'row' ? "Python's csv module" : 'pandas',
        command: [program, peer('script.py'), mode, orders, theirs],
      },
      { name: 'Hydra', command: ['env', `HYDRA_PYTHON=${program}`, ...job] },
    ]
    await compare(`${ROWS.toLocaleString('en')} rows: script, ${mode} mode`, contenders, () =>
      requireSameRows([theirs, ours]),
    )
  }
}
