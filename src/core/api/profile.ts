import * as z from 'zod'

/** Written out, since the library's types must not need Zod's. */
export interface ColumnProfile {
  nulls: number
  distinct: number
  top: { value: string; count: number }[]
  histogram?: { min: string; max: string; counts: number[] } | undefined
}

export const columnProfile: z.ZodType<ColumnProfile> = z.object({
  nulls: z.int(),
  distinct: z.int().describe('Null is not counted.'),
  top: z
    .array(z.object({ value: z.string(), count: z.int() }))
    .describe('The five most common values, each cut to 200 characters.'),
  histogram: z
    .object({ min: z.string(), max: z.string(), counts: z.array(z.int()).describe('In equal steps from min to max.') })
    .optional()
    .describe('For numbers, dates and times with more than five distinct values.'),
})
