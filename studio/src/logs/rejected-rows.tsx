import { counted } from '../../../src/core/diagnostics/wording.ts'
import { useApi } from '../api/queries.ts'
import { Grid } from '../grid/grid.tsx'
import { Failure, Loading } from '../ui/feedback.tsx'

/** The rows that one step of a run set aside. `index` is its place in the run's `rejected`. */
export function RejectedRows({ project, run, index }: { project: string; run: string; index: number }) {
  const { data, error } = useApi('readRejected', { project, run, query: { index, limit: 1000 } })
  if (!data) return error ? <Failure title="The rejected rows cannot be read" error={error} /> : <Loading />
  return (
    <>
      <Grid label="Rejected rows" columns={data.columns.map((name) => ({ name }))} rows={data.rows} />
      {data.hasMore && (
        <p className="log-more field-help">
          These are the first {counted(data.rows.length, 'row')}. The file has them all.
        </p>
      )}
    </>
  )
}
