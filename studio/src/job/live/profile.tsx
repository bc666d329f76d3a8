import type { ColumnProfile } from '../../../../src/core/api/profile.ts'
import { counted, grouped } from '../../../../src/core/diagnostics/wording.ts'

const TOP_SHOWN = 2

/** What a column holds, in the room of a few lines. `rows` is how many the profile covers. */
export function Profile({ profile, rows }: { profile: ColumnProfile | undefined; rows: number }) {
  // Its room is kept, so that the rows stay where they are when it comes.
  if (!profile || rows === 0) return <div className="profile" />
  const { nulls, distinct, top, histogram } = profile
  return (
    <div className="profile">
      <div className="profile-chart">
        {histogram ? <Histogram {...histogram} /> : <TopValues top={top} rows={rows} />}
      </div>
      <div className="profile-line">
        <span>{grouped(distinct)} distinct</span>
        <span className={nulls > 0 ? 'has-nulls' : undefined}>{counted(nulls, 'null')}</span>
      </div>
    </div>
  )
}

function Histogram({ min, max, counts }: NonNullable<ColumnProfile['histogram']>) {
  const tallest = Math.max(...counts)
  return (
    <>
      <div className="profile-bars" role="img" aria-label={`Histogram from ${min} to ${max}`}>
        {counts.map((count, index) => (
          <span
            // biome-ignore lint/suspicious/noArrayIndexKey: a bar is its place
            key={index}
            title={counted(count, 'row')}
            style={{ height: count && `max(2px, ${(100 * count) / tallest}%)` }}
          />
        ))}
      </div>
      <div className="profile-line" title={`${min} to ${max}`}>
        <span className="truncate">{min}</span>
        <span className="truncate">{max}</span>
      </div>
    </>
  )
}

function TopValues({ top, rows }: { top: ColumnProfile['top']; rows: number }) {
  const all = top.map(({ value, count }) => `${value}: ${grouped(count)}`).join('\n')
  return top.slice(0, TOP_SHOWN).map(({ value, count }) => (
    <div
      key={value}
      className="profile-line profile-top"
      title={all}
      style={{ backgroundSize: `${(100 * count) / rows}% 100%` }}
    >
      <span className="truncate">{value}</span>
      <span>{grouped(count)}</span>
    </div>
  ))
}
