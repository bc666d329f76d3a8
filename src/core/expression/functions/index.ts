import { suggest } from '../../diagnostics/nearest.ts'
import { quoted } from '../../diagnostics/wording.ts'
import { type Expression, ExpressionError } from '../tree.ts'
import { CHOICE_FUNCTIONS } from './choice.ts'
import { CONVERSION_FUNCTIONS } from './conversions.ts'
import { DATE_FUNCTIONS } from './dates.ts'
import { arity, type FunctionDefinition, type FunctionGroup } from './function.ts'
import { NUMBER_FUNCTIONS } from './numbers.ts'
import { TEXT_FUNCTIONS } from './text.ts'

export const FUNCTION_GROUPS: Readonly<Record<string, FunctionGroup>> = {
  Choice: CHOICE_FUNCTIONS,
  Numbers: NUMBER_FUNCTIONS,
  Text: TEXT_FUNCTIONS,
  Dates: DATE_FUNCTIONS,
  Conversion: CONVERSION_FUNCTIONS,
}

const FUNCTIONS = new Map(Object.values(FUNCTION_GROUPS).flatMap((group) => Object.entries(group)))

/** The function that a call names, provided that it takes that many arguments. */
export function functionOf({ name, args, range }: Expression<'call'>): FunctionDefinition {
  const definition = FUNCTIONS.get(name)
  if (!definition) {
    throw new ExpressionError(
      `unknown function ${quoted(name)}`,
      { ...range, length: name.length },
      suggest(name, [...FUNCTIONS.keys()], 'functions'),
    )
  }
  const { least, most } = arity(definition)
  if (args.length >= least && args.length <= most) return definition
  throw new ExpressionError(
    `${name}() has too ${args.length < least ? 'few' : 'many'} arguments`,
    range,
    `Write it as ${name}(${definition.parameters}).`,
  )
}
