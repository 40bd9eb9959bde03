// Judges calls and prices by a policy's rules.
import { formatMoney } from '../../shared/format.ts'
import { Argument } from './arguments.ts'
import { hasFraction, wholePart } from './decimal.ts'
import type { Definition } from './definition.ts'
import { quoted } from './fields.ts'
import type { CounterName, Pass, Policy, Refusal, ToolCall } from './model.ts'
import { APPROVAL_TIMEOUT_MS, EVERY_TOOL, type Condition, type Rule } from './rules.ts'

/** The name that the `spend` block goes by where a rule's is expected. */
export const SPEND_RULE = '(spend)'
const DAILY_SPEND: CounterName = { name: '_global._budget_day', window: 'day' }

type ValueOf = (counter: CounterName) => number

const refusal = (rule: string, message: string): Refusal => ({ kind: 'refuse', rule, message })

/** Undefined if it cannot be judged. */
function holds(condition: Condition, args: Argument, valueOf: ValueOf): boolean | undefined {
  if ('counter' in condition)
    return condition.test(new Argument(String(condition.counter ? valueOf(condition.counter) : 0)))
  const found = args.at(condition.path)
  return found === 'unclear' ? undefined : condition.test(found === 'missing' ? undefined : found)
}

/** An absent argument matches no pattern. One that cannot be judged does, so that a rule is not escaped by it. */
const applies = ({ when }: Rule, args: Argument) =>
  when.every(({ path, test }) => {
    const found = args.at(path)
    return found === 'unclear' || (found !== 'missing' && found.kind !== 'null' && test(found) !== false)
  })

function addClaim(pass: Pass, { name: rule, counter }: Rule, args: Argument): Refusal | undefined {
  if (!counter) return undefined
  const { name, window, limit, increment, message } = counter
  let amount = increment
  if (typeof amount !== 'number') {
    const found = args.at(amount)
    if (typeof found === 'string' || found.kind !== 'number' || found.number.sign < 0)
      return refusal(rule, 'Internal policy error')
    amount = wholePart(found.number)
    if (hasFraction(found.number))
      pass.warning = `rule ${quoted(rule)} counts whole numbers, and left out the fraction of an argument`
  }
  if (limit !== undefined) pass.claims.push({ name, window, amount, limit, rule, message })
  return undefined
}

function quotasOf({ tools, spend }: Definition): Policy['quotas'] {
  const quotas: Policy['quotas'] = []
  for (const [listed, rules] of tools)
    for (const { name: rule, counter, budget } of rules)
      for (const [limited, unit] of [
        [counter, 'count'],
        [budget, 'money'],
      ] as const) {
        if (limited?.limit === undefined) continue
        const { name, window, limit } = limited
        quotas.push({ name, window, limit, rule, unit, tool: listed === EVERY_TOOL ? null : listed })
      }
  if (spend?.perDay !== undefined)
    quotas.push({ ...DAILY_SPEND, limit: spend.perDay, rule: SPEND_RULE, unit: 'money', tool: null })
  return quotas
}

function planOf(rules: Rule[]) {
  const read = rules.flatMap(({ conditions }) =>
    conditions.flatMap((condition) => ('counter' in condition && condition.counter) || []),
  )
  return { rules, counters: [...new Set(read)] }
}

export function policyOf(definition: Definition): Policy {
  const { isShadow, hidesChanged, holdForMs, webhook, deniesUnlisted, hidden, spend, tools } = definition
  const common = tools.get(EVERY_TOOL) ?? []
  const named = new Set([...tools.keys(), ...common.flatMap(({ except }) => [...except])])
  named.delete(EVERY_TOOL)
  const plans = new Map(
    [...named].map((tool) => [
      tool,
      planOf([...(tools.get(tool) ?? []), ...common.filter(({ except }) => !except.has(tool))]),
    ]),
  )
  const commonPlan = planOf(common)
  const planFor = (tool: string | null) => (tool !== null && plans.get(tool)) || commonPlan
  const hides = (tool: string) => hidden.has(tool) || hidden.has(EVERY_TOOL)
  const quotas = quotasOf(definition)

  function judge(call: ToolCall, valueOf: ValueOf): Refusal | Pass {
    const { tool } = call
    if (hides(tool)) return refusal('(hidden)', `Tool ${quoted(tool)} is hidden by policy`)
    if (hidesChanged && call.unaccepted)
      return refusal('(changed tool)', `Tool ${quoted(tool)} ${call.unaccepted}`)
    if (deniesUnlisted && (tool === EVERY_TOOL || !tools.has(tool)))
      return refusal('(default deny)', `Tool ${quoted(tool)} is not permitted by policy`)

    const args = new Argument(call.arguments.trim())
    const pass: Pass = { kind: 'pass', claims: [] }
    let badIncrement: Refusal | undefined
    for (const rule of planFor(tool).rules) {
      if (!applies(rule, args)) continue
      const { name, action, conditions, idempotentMs } = rule
      if (action === 'require_approval') {
        if (conditions.every((condition) => holds(condition, args, valueOf) !== false))
          pass.approval ??= { rule: name, timeoutMs: rule.approvalTimeoutMs }
      } else if (action === 'deny' || !conditions.every((condition) => holds(condition, args, valueOf)))
        return refusal(name, rule.message)
      if (idempotentMs) pass.idempotentMs = Math.max(pass.idempotentMs ?? 0, idempotentMs)
      badIncrement ??= addClaim(pass, rule, args)
    }
    return badIncrement ?? pass
  }

  function judgePrice(tool: string | null, price: number | undefined): Refusal | Pass {
    const { perCall, perDay, approveAbove } = spend ?? {}
    const budgets = planFor(tool).rules.flatMap(({ name, budget }) =>
      budget ? { ...budget, rule: name } : [],
    )
    if (perDay !== undefined) {
      const message = `This payment would exceed the spend limit of ${formatMoney(perDay)} per day.`
      budgets.push({ ...DAILY_SPEND, limit: perDay, rule: SPEND_RULE, message })
    }
    if (price === undefined) {
      const rule = budgets[0]?.rule ?? ((perCall ?? approveAbove) === undefined ? undefined : SPEND_RULE)
      if (rule === undefined) return { kind: 'pass', claims: [] }
      return refusal(
        rule,
        'The price cannot be converted to US dollars, so it cannot be checked against the spend limit.',
      )
    }
    if (perCall !== undefined && price > perCall)
      return refusal(
        SPEND_RULE,
        `The price of ${formatMoney(price)} is above the limit of ${formatMoney(perCall)} per call.`,
      )
    const pass: Pass = { kind: 'pass', claims: budgets.map((budget) => ({ ...budget, amount: price })) }
    if (approveAbove !== undefined && price > approveAbove)
      pass.approval = { rule: SPEND_RULE, timeoutMs: APPROVAL_TIMEOUT_MS }
    return pass
  }

  return {
    isShadow,
    hidesChanged,
    holdForMs,
    webhook,
    limitsSpend: spend !== undefined || quotas.some(({ unit }) => unit === 'money'),
    quotas,
    hides,
    countersFor: (tool) => planFor(tool).counters,
    judge,
    judgePrice: (tool, price) => ({
      ...judgePrice(tool, price),
      isShadow: isShadow || spend?.isShadow === true,
    }),
  }
}
