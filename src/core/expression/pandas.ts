/** pandas' spellings, and the functions that they stand for. */
export const PANDAS_SPELLINGS: ReadonlyMap<string, string> = new Map([
  ['str.lower', 'lower'],
  ['str.upper', 'upper'],
  ['str.strip', 'trim'],
  ['str.len', 'length'],
  ['str.contains', 'regex_match'],
  ['str.startswith', 'startswith'],
  ['str.endswith', 'endswith'],
  ['dt.year', 'year'],
  ['dt.month', 'month'],
  ['dt.day', 'day'],
  ['dt.strftime', 'strftime'],
  ['round', 'round'],
  ['abs', 'abs'],
])

/** These become operators rather than calls. */
export const PANDAS_TESTS: readonly string[] = ['isna', 'notna', 'isin']
