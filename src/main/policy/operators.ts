// The operators, each compiled with its value into a test.
import { createRequire } from 'node:module'
import type * as Re2 from 're2js'
import { messageOf } from '../../shared/errors.ts'
import { goListText, goMapText, type Argument } from './arguments.ts'
import { compare, decimalOf, goFloatText } from './decimal.ts'
import type { Value } from './yaml-tree.ts'

/** Undefined where it cannot be judged, because the argument is missing or of the wrong type. */
export type Test = (argument: Argument | undefined) => boolean | undefined

/** Gives a test, or what is wrong with the value. */
type Operator = (value: Value | undefined, name: string) => Test | string

function goText(value: Value | undefined): string {
  switch (value?.kind) {
    case undefined:
    case 'null':
      return '<nil>'
    case 'string':
      return value.text
    case 'boolean':
      return value.text.toLowerCase()
    case 'number':
      return /^-?\d+$/.test(value.digits) ? value.digits : goFloatText(decimalOf(value.digits))
    case 'list':
      return goListText(value.items.map(goText))
    case 'map':
      return goMapText([...value.entries].map(([key, entry]) => [key, goText(entry.value)]))
  }
}

/** Two numbers are equal by value, and any other pair by the text that Go prints for them. */
function equalsOneOf(values: (Value | undefined)[]): (argument: Argument) => boolean {
  const texts = new Set(values.map(goText))
  const forNumbers = new Set(
    values.map((value) => (value?.kind === 'number' ? goFloatText(decimalOf(value.digits)) : goText(value))),
  )
  return (argument) => (argument.kind === 'number' ? forNumbers : texts).has(argument.text)
}

function equality(values: (Value | undefined)[], wanted: boolean): Test {
  const equals = equalsOneOf(values)
  return (argument) => argument && equals(argument) === wanted
}

const membership =
  (wanted: boolean): Operator =>
  (value, name) =>
    value?.kind === 'list' ? equality(value.items, wanted) : `operator "${name}" requires a list value`

const comparison =
  (holds: (order: number) => boolean): Operator =>
  (value, name) => {
    if (value?.kind !== 'number') return `operator "${name}" requires a numeric value`
    const bound = decimalOf(value.digits)
    return (argument) => (argument?.kind === 'number' ? holds(compare(argument.number, bound)) : undefined)
  }

export function regex(value: Value | undefined): Test | string {
  if (value?.kind !== 'string') return 'regex value must be a string'
  // Loaded here, because most policies have no pattern and a proxy should start quickly.
  const { RE2JS } = createRequire(import.meta.url)('re2js') as typeof Re2
  try {
    const pattern = RE2JS.compile(value.text)
    return (argument) => (argument?.kind === 'string' ? pattern.test(argument.text) : undefined)
  } catch (error) {
    return `invalid regex ${JSON.stringify(value.text)}: ${messageOf(error)}`
  }
}

const contains: Operator = (value) => {
  const equals = equalsOneOf([value])
  return (argument) => {
    if (argument?.kind === 'list') return argument.items.some(equals)
    return argument?.kind === 'string' && value?.kind === 'string'
      ? argument.text.includes(value.text)
      : undefined
  }
}

const exists: Operator = (value) => {
  if (value?.kind !== 'boolean') return 'operator "exists" requires a boolean value'
  const wanted = goText(value) === 'true'
  return (argument) => (argument !== undefined && argument.kind !== 'null') === wanted
}

export const OPERATORS = new Map<string, Operator>([
  ['eq', (value) => equality([value], true)],
  ['neq', (value) => equality([value], false)],
  ['in', membership(true)],
  ['not_in', membership(false)],
  ['lt', comparison((order) => order < 0)],
  ['lte', comparison((order) => order <= 0)],
  ['gt', comparison((order) => order > 0)],
  ['gte', comparison((order) => order >= 0)],
  ['regex', regex],
  ['contains', contains],
  ['exists', exists],
])
