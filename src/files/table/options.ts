import type { SettingChange } from '../../core/diagnostics/diagnostic.ts'

/** The settings that say where a table starts and ends. One that is set is never doubted. */
export interface TableOptions {
  readonly header?: boolean | undefined
  readonly header_rows?: number | undefined
  readonly skip_footer?: number | undefined
  /** Set for the rows that a destination holds, all of which are data, whatever they look like. */
  readonly isTarget?: boolean | undefined
}

export const AS_TARGET = { header: true, header_rows: 1, skip_footer: 0, isTarget: true } as const

/** For a file that is known to hold a header and then only rows. What the user has set still holds. */
export function withoutGuesses<Options extends TableOptions>(stated: Options): Options {
  const { header = true, skip_footer = 0 } = stated
  return { ...stated, header, header_rows: stated.header_rows ?? (header ? 1 : undefined), skip_footer, isTarget: true }
}

/** How a message names a line or a row, such as `in.csv, line 3`. */
export type PlaceOf = (line: number) => string

export const setting = (key: string, value: SettingChange['value']): SettingChange => ({
  path: ['connection', key],
  value,
})
