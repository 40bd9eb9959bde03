// One rule of a policy file, checked and compiled. The wording of the format's own errors is fixed.
import { pathOf, type Path } from './arguments.ts'
import { decimalOf, hasFraction, wholePart } from './decimal.ts'
import { didYouMean, parseMoney, quoted, type Fields } from './fields.ts'
import { WINDOW_MS, type CounterName, type Window } from './model.ts'
import { OPERATORS, regex, type Test } from './operators.ts'
import type { Value } from './yaml-tree.ts'

export const EVERY_TOOL = '*'
export const ACTIONS = ['evaluate', 'deny', 'require_approval', 'allow']
export const APPROVAL_TIMEOUT_MS = 15 * 60_000

/** `counter` is undefined for a path that names none, which reads 0. */
export type Condition = { test: Test } & ({ path: Path } | { counter: CounterName | undefined })

interface Limit extends CounterName {
  /** Without one the counter never moves. */
  limit: number | undefined
  increment: number | Path
  message: string
}

export interface Rule {
  name: string
  action: 'evaluate' | 'deny' | 'require_approval'
  /** What the client is told if it refuses. */
  message: string
  except: Set<string>
  when: { path: Path; test: Test }[]
  /** Without the one that sets `counter.limit`. */
  conditions: Condition[]
  counter?: Limit
  budget?: CounterName & { limit: number; message: string }
  approvalTimeoutMs: number
  idempotentMs: number | undefined
}

/** A rule before it is checked. Conditions may read counters that are declared further down. */
export interface RuleSource {
  tool: string
  index: number
  fields: Fields<'rule'>
  counters: ReadonlyMap<string, { counter: CounterName }>
}

const WINDOWS = '"minute", "hour", or "day"'
const isWindow = (text: string): text is Window => Object.hasOwn(WINDOW_MS, text)
export const scopeOf = (tool: string): string => (tool === EVERY_TOOL ? '_global' : tool)

function textIn(value: Value | undefined, key: string): string {
  const found = value?.kind === 'map' ? value.entries.get(key)?.value : undefined
  return found && 'text' in found && found.kind !== 'null' ? found.text : ''
}

/** The counters that a rule declares, without their scope. It reports nothing: `readRule` does. */
export function countersDeclaredBy(rule: Value): CounterName[] {
  const state = rule.kind === 'map' ? rule.entries.get('state')?.value : undefined
  const stateWindow = textIn(state, 'window')
  const name = textIn(state, 'counter')
  const declared: CounterName[] = name ? [{ name, window: isWindow(stateWindow) ? stateWindow : 'day' }] : []
  for (const kind of ['rate', 'spend']) {
    const window = textIn(rule, `${kind}_limit`).split('/')[1] ?? ''
    if (isWindow(window)) declared.push({ name: `_${kind}_${window}`, window })
  }
  return declared
}

function readRateLimit({ tool, fields }: RuleSource, onDeny: string | undefined): Limit | undefined {
  const text = fields.text('rate_limit')
  if (text === undefined) return undefined
  const fail = (message: string) => fields.error('rate_limit', `rate_limit ${message}`)
  const [, count, window = ''] = /^([^/]*)\/(.*)$/s.exec(text) ?? []
  if (count === undefined)
    return fail(`must be in the format "N/window" (e.g. "5/hour"), got ${quoted(text)}`)
  if (!/^\+?\d+$/.test(count) || Number(count) < 1 || !Number.isSafeInteger(Number(count)))
    return fail(`count must be a positive integer, got ${quoted(count)}`)
  if (!isWindow(window)) return fail(`window must be ${WINDOWS}, got ${quoted(window)}`)
  if (fields.list('conditions').length > 0 || fields.has('state'))
    return fail('cannot be combined with conditions or state; use separate rules or the full syntax instead')
  const action = fields.text('action')
  if (action === 'deny' || action === 'require_approval')
    return fail(`cannot be used with action "${action}"`)
  if (action && !ACTIONS.includes(action))
    fields.warn('action', `action ${quoted(action)} has no effect beside rate_limit`)
  const limit = Number(count)
  const message = onDeny ?? `Rate limit of ${limit} per ${window} reached. Try again later.`
  return { name: `${scopeOf(tool)}._rate_${window}`, window, limit, increment: 1, message }
}

function readSpendLimit({ tool, fields }: RuleSource, onDeny: string | undefined): Rule['budget'] {
  const text = fields.text('spend_limit')
  if (text === undefined) return undefined
  const [, amount = '', window = ''] = /^([^/]*)\/(.*)$/.exec(text) ?? []
  const limit = parseMoney(amount)
  if (limit === undefined || !isWindow(window))
    return fields.error(
      'spend_limit',
      `spend_limit must be in the format "$N/window" (e.g. "$20/day"), got ${quoted(text)}`,
    )
  if (fields.has('when')) fields.error('when', 'spend_limit cannot be combined with when')
  const message = onDeny ?? `This payment would exceed the spend limit of ${amount} per ${window}.`
  return { name: `${scopeOf(tool)}._spend_${window}`, window, limit, message }
}

function readAction(fields: Fields<'rule'>, hasConditions: boolean): Rule['action'] {
  const action = fields.text('action') || 'evaluate'
  const limitsOtherwise = fields.has('idempotent_window') || fields.has('spend_limit')
  if (action === 'deny' || action === 'require_approval') {
    if (action === 'deny' && hasConditions) fields.error('conditions', 'deny rules must not have conditions')
    for (const key of ['idempotent_window', 'spend_limit', 'state'] as const)
      if (fields.has(key) && (key !== 'state' || action !== 'deny'))
        fields.error(key, `${key} cannot be used with action "${action}"; use separate rules`)
    return action
  }
  if (action === 'evaluate') {
    if (!hasConditions && !limitsOtherwise)
      fields.error('action', 'evaluate rules must have at least one condition')
  } else if (action !== 'allow' || hasConditions || fields.has('when')) {
    // With conditions, "allow" would read as letting a call past the later rules, which no rule can do.
    const hint = didYouMean(action, ACTIONS)
    const isForApproval = /approv|^ask$/i.test(action) || hint.includes('approval')
    fields.error(
      'action',
      `action must be "evaluate" or "deny", got ${quoted(action)}${isForApproval ? '; did you mean "require_approval"?' : ''}`,
    )
  }
  return 'evaluate'
}

// Spellings from other languages, which are far from the right one letter by letter.
const OPERATOR_SYNONYMS = new Map(
  Object.entries({
    '==': 'eq',
    '=': 'eq',
    equals: 'eq',
    '!=': 'neq',
    ne: 'neq',
    not_equals: 'neq',
    '<': 'lt',
    '<=': 'lte',
    le: 'lte',
    '>': 'gt',
    '>=': 'gte',
    ge: 'gte',
    matches: 'regex',
    nin: 'not_in',
  }),
)

function readCondition(fields: Fields<'condition'>) {
  const path = fields.text('path') ?? ''
  const op = fields.text('op') ?? ''
  const value = fields.get('value')
  if (!/^(args|state)\./.test(path))
    fields.error('path', `path must start with "args." or "state.", got ${quoted(path)}`)
  const test =
    OPERATORS.get(op)?.(value, op) ??
    fields.error(
      'op',
      `unknown operator ${quoted(op)}${op && didYouMean(OPERATOR_SYNONYMS.get(op) ?? op, [...OPERATORS.keys()])}`,
    )
  if (typeof test === 'string') fields.error('value', test)
  if (value?.kind === 'number' && /^[+-]?0\d/.test(value.text))
    fields.warn(
      'value',
      `${value.text} is read as the number ${value.digits}; put it in quotes if it is text`,
    )
  return { fields, path, op, value, test: typeof test === 'function' ? test : () => undefined }
}

type ReadCondition = ReturnType<typeof readCondition>

function wholeNumberAt<S extends 'state' | 'condition'>(
  fields: Fields<S>,
  value: Value & { kind: 'number' },
): number {
  const number = decimalOf(value.digits)
  // One below the most that a call can add, so that a larger amount never fits.
  const whole = wholePart(number, Number.MAX_SAFE_INTEGER - 1)
  if (hasFraction(number))
    fields.warn(value, `counters are whole numbers, so ${value.text} counts as ${whole}`)
  return whole
}

function readIncrement(state: Fields<'state'>): Limit['increment'] {
  const fixed = state.get('increment')
  const isValid = fixed?.kind === 'number' && !fixed.digits.startsWith('-')
  if (fixed && !isValid) state.error('increment', 'increment must be a number, and not negative')
  const from = state.text('increment_from')
  if (from && !from.startsWith('args.'))
    state.error('increment_from', `increment_from must start with "args.", got ${quoted(from)}`)
  return from ? pathOf(from) : (isValid && wholeNumberAt(state, fixed)) || 1
}

/** Takes the condition that sets the limit out of `conditions`. */
function readState(
  { tool, fields }: RuleSource,
  conditions: ReadCondition[],
  message: string,
): Limit | undefined {
  const state = fields.section('state')
  if (!state) return undefined
  const counter = state.text('counter') || state.error('counter', 'counter must not be empty')
  const window = state.text('window') ?? ''
  if (!isWindow(window)) state.error('window', `window must be ${WINDOWS}, got ${quoted(window)}`)
  const increment = readIncrement(state)
  if (!counter || !isWindow(window)) return undefined
  const name = `${scopeOf(tool)}.${counter}`
  const at = conditions.findIndex(({ path, op }) => path === `state.${name}` && (op === 'lt' || op === 'lte'))
  const [bound] = at < 0 ? [] : conditions.splice(at, 1)
  if (!bound)
    state.warn(
      'counter',
      `the counter never moves, because this rule has no lt or lte condition on state.${name}`,
    )
  const limit =
    bound?.value?.kind === 'number'
      ? wholeNumberAt(bound.fields, bound.value) - (bound.op === 'lt' ? 1 : 0)
      : undefined
  return { name, window, limit, increment, message }
}

function linked({ fields, counters }: RuleSource, { path, test, fields: own }: ReadCondition): Condition {
  if (!path.startsWith('state.')) return { path: pathOf(path), test }
  const name = path.slice('state.'.length)
  const counter = counters.get(name)?.counter
  if (!name.includes('.')) own.warn('path', `${path} names no counter, so it is always 0`)
  else if (!counter)
    own.error('path', `condition references ${path} but no matching state block found`, fields.place)
  return { counter, test }
}

function readWhen(fields: Fields<'rule'>): Rule['when'] {
  return fields.map('when').flatMap(([path, { key, value }]) => {
    const place = `${fields.place}.when`
    if (!path.startsWith('args.'))
      fields.error(key, `path must start with "args.", got ${quoted(path)}`, place)
    const test = regex(value)
    return typeof test === 'string'
      ? (fields.error(value, test, place) ?? [])
      : [{ path: pathOf(path), test }]
  })
}

/** Undefined after an error in `rate_limit`, which hides the rule's other errors. */
export function readRule(source: RuleSource): Rule | undefined {
  const { tool, index, fields } = source
  const onDeny = fields.text('on_deny') || undefined
  const isRateLimit = fields.has('rate_limit')
  const rateLimit = readRateLimit(source, onDeny)
  if (isRateLimit && !rateLimit) return undefined

  const name = fields.text('name') ?? `${tool} rule ${index + 1}`
  if (name === '') fields.error('name', 'rule must have a name')
  const written = fields.list('conditions')
  const action = isRateLimit ? 'evaluate' : readAction(fields, written.length > 0)
  const conditions = written.map((value, at) =>
    readCondition(fields.child('condition', value, `conditions[${at}]`)),
  )
  const counter = rateLimit ?? readState(source, conditions, onDeny ?? `Rate limit exceeded for ${name}`)
  const rule: Rule = {
    name,
    action,
    message: onDeny ?? `Denied by rule ${quoted(name)}`,
    conditions: conditions.map((condition) => linked(source, condition)),
    counter,
    when: readWhen(fields),
    except: fields.toolNames('except'),
    budget: readSpendLimit(source, onDeny),
    approvalTimeoutMs: fields.duration('approval_timeout') ?? APPROVAL_TIMEOUT_MS,
    idempotentMs: fields.duration('idempotent_window'),
  }
  if (fields.has('except') && tool !== EVERY_TOOL)
    fields.error('except', 'except belongs only on a rule under "*"')
  if (fields.has('approval_timeout') && action !== 'require_approval')
    fields.error('approval_timeout', 'approval_timeout needs action "require_approval"')
  return rule
}
