import { columnsJob } from './columns.ts'

const VALUES = {
  str: ['', ' 007 ', 'a "b", #c\r\n\\n\x01 é😀\u2028', 'None'],
  int: ['9223372036854775807', '-9223372036854775808', '9007199254740993', '0'],
  float: ['0.1', '-1.7976931348623157e308', '5e-324', '260'],
  'decimal(38,10)': ['9999999999999999999999999999.9999999999', '-0.0000000001', '1.10', '0'],
  'decimal(2,2)': ['0.5', '-0.01', '0', '0.99'],
  bool: ['true', 'false', 'false', 'true'],
  date: ['0001-01-01', '9999-12-31', '2024-02-29', '1969-12-31'],
  time: ['00:00', '23:59:59.999999', '09:30:15.25', '12:00'],
  datetime: ['2025-03-04 10:30:00.000001', '1969-12-31 23:59:59.5', '2025-03-04', '1700-01-01'],
  ' datetime': ['9999-12-31 23:59:59.999999', '0001-01-01', '2025-03-04', '2025-03-04 01:02'],
  instant: ['2025-03-04T10:30:00.12+02:00', '1969-12-31T23:59:59Z', '2025-03-04', '2200-01-01'],
  bytes: ['AP8=', 'YQ==', 'AAAA', '/+8K'],
  json: ['{"b":[1,0.1234567890123456789012,null],"2":"é\\n"}', '"12"', '12345678901234567890123', 'true'],
}

/** The columns of `everyTypeJob`, and their types. */
export const EVERY_TYPE = Object.fromEntries(Object.keys(VALUES).map((type, index) => [`c${index}`, type.trim()]))

/** A job whose first step gives awkward values of every type, and a row of nulls. */
export function everyTypeJob(steps, workspace) {
  const columns = Object.fromEntries(Object.values(VALUES).map((values, index) => [`c${index}`, [...values, null]]))
  return columnsJob(columns, [{ cast: { mapping: EVERY_TYPE } }, ...steps], workspace)
}

export async function tableOf(workspace) {
  const { columns, rows } = await workspace.preview()
  return { columns, rows }
}
