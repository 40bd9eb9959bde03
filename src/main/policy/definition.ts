// A whole policy file, checked in the order that its errors are reported in.
import { Fields, quoted, type Finding } from './fields.ts'
import type { CounterName, Policy } from './model.ts'
import { countersDeclaredBy, readRule, scopeOf, type Rule } from './rules.ts'
import type { Value } from './yaml-tree.ts'

/** Money is in microdollars. */
interface Spend {
  isShadow: boolean
  perCall: number | undefined
  perDay: number | undefined
  approveAbove: number | undefined
}

export interface Definition extends Pick<Policy, 'isShadow' | 'hidesChanged' | 'holdForMs' | 'webhook'> {
  deniesUnlisted: boolean
  hidden: Set<string>
  spend: Spend | undefined
  /** In file order, with `"*"` among them. */
  tools: Map<string, Rule[]>
}

const HOLD_FOR_MS = 50_000

function readWebhook(fields: Fields<'webhook'> | undefined): Policy['webhook'] {
  if (!fields) return undefined
  const url = fields.text('url') ?? ''
  // Neither value is repeated in a message: one may hold a token, and the other be the secret itself by mistake.
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    fields.error('url', 'url must be an http or https address')
  const secretEnv = fields.text('secret_env')
  if (secretEnv !== undefined && !/^[A-Za-z_]\w*$/.test(secretEnv))
    fields.error('secret_env', 'secret_env must be the name of an environment variable')
  return { url, secretEnv }
}

const readSpend = (fields: Fields<'spend'> | undefined): Spend | undefined =>
  fields && {
    isShadow: fields.isSwitched('mode', 'enforce', 'shadow'),
    perCall: fields.money('per_call'),
    perDay: fields.money('per_day'),
    approveAbove: fields.money('approve_above'),
  }

type Counters = Map<string, { counter: CounterName; tool: string; index: number }>

/** Each by the first rule that declares it. */
function declaredCounters(tools: [string, Value][]): Counters {
  const counters: Counters = new Map()
  for (const [tool, value] of tools) {
    const rules = value.kind === 'map' ? value.entries.get('rules')?.value : undefined
    for (const [index, rule] of (rules?.kind === 'list' ? rules.items : []).entries())
      for (const { name: own, window } of countersDeclaredBy(rule)) {
        const name = `${scopeOf(tool)}.${own}`
        if (!counters.has(name)) counters.set(name, { counter: { name, window }, tool, index })
      }
  }
  return counters
}

function readTool(tool: string, fields: Fields<'tool'>, counters: Counters): Rule[] {
  const written = fields.list('rules')
  for (const [index, rule] of written.entries())
    for (const { name } of countersDeclaredBy(rule)) {
      const first = counters.get(`${scopeOf(tool)}.${name}`)
      if (!first || (first.tool === tool && first.index === index)) continue
      const other = `${first.tool === tool ? '' : `tools.${first.tool}.`}rules[${first.index}]`
      fields.error(
        rule,
        `duplicate state counter ${quoted(name)} (also used by ${other})`,
        `${fields.place}.rules[${index}]`,
      )
    }

  const rules: Rule[] = []
  for (const [index, value] of written.entries()) {
    const own = fields.child('rule', value, `rules[${index}]`)
    const rule = readRule({ tool, index, fields: own, counters })
    if (!rule) continue
    const followsConditions = rules.some(
      ({ action, conditions }) => action === 'evaluate' && conditions.length > 0,
    )
    if (rule.action === 'deny' && rule.when.length === 0 && followsConditions)
      own.warn(
        'action',
        'this rule refuses every call, even one that meets the conditions above; it does not mean "otherwise"',
      )
    rules.push(rule)
  }
  return rules
}

/** The definition means nothing if a finding is an error. */
export function readDefinition(root: Value, findings: Finding[]): Definition {
  const top = new Fields('policy', root, '', findings)
  const version = top.text('version') ?? ''
  if (version !== '1') top.error('version', `version must be "1", got ${quoted(version)}`)
  top.text('description')
  const deniesUnlisted = top.isSwitched('default', 'allow', 'deny')
  const hidden = top.toolNames('hide')
  const hidesChanged = top.isOn('hide_changed_tools')
  const isShadow = top.isSwitched('mode', 'enforce', 'shadow')
  const approvals = top.section('approvals')
  const holdForMs = approvals?.duration('hold_for', 0) ?? HOLD_FOR_MS
  const webhook = readWebhook(approvals?.section('webhook'))
  const spend = readSpend(top.section('spend'))

  const written = top.map('tools').map(([tool, { key, value }]): [string, Value] => {
    top.warnIfPattern(tool, key)
    return [tool, value]
  })
  const tools = new Map<string, Rule[]>(written.map(([tool]) => [tool, []]))
  const sorted = written.toSorted(([a], [b]) => (a < b ? -1 : 1))
  const counters = declaredCounters(sorted)
  for (const [tool, value] of sorted)
    tools.set(tool, readTool(tool, top.child('tool', value, `tools.${tool}`), counters))
  return { isShadow, hidesChanged, holdForMs, webhook, deniesUnlisted, hidden, spend, tools }
}
