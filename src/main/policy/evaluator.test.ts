import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { describeProblems, parsePolicy } from './parse.ts'

function load(text) {
  const { policy, problems } = parsePolicy(`version: "1"\n${text}`)
  if (!policy) throw new Error(describeProblems('policy', problems))
  return policy
}
const withRules = (...rules) => load(`tools: { t: { rules: [${rules.join()}] } }`)
const judge = (policy, args = '{}', tool = 't', counters = {}) =>
  policy.judge({ tool, arguments: args }, ({ name }) => counters[name] ?? 0)
const condition = (op, value, path = 'args.x') =>
  `conditions: [{ path: ${path}, op: ${op}, value: ${value} }]`
const argsOf = (json) => (json === undefined ? '{}' : `{"x": ${json}}`)
const passes = (op, value, json) =>
  judge(withRules(`{ ${condition(op, value)} }`), argsOf(json)).kind === 'pass'

describe('operators', () => {
  test.each([
    ['3.0', '3', true],
    ['"3"', '3', true],
    ['"3.0"', '3', false],
    ['"3"', '3.0', true],
    ['"true"', 'true', true],
    ['true', 'True', true],
    ['1000000', '"1000000"', false],
    ['1000000', '"1e+06"', true],
    ['"1000000"', '1000000', true],
    ['999999', '"999999"', true],
    ['0.0001', '"0.0001"', true],
    ['0.000015', '"1.5e-05"', true],
    ['null', 'null', true],
    ['null', '', true],
    ['["a","b"]', '[a, b]', true],
    ['["a b"]', '[a, b]', true],
    ['{"k":1,"a":[null]}', '{ a: [~], k: 1 }', true],
    ['"\\u0061"', 'a', true],
    ['"A"', 'a', false],
    ['"no"', 'no', true],
    ['9007199254740993', '9007199254740993', true],
    ['9007199254740993', '9007199254740992', false],
    ['1e3', '1_000', true],
    ['255', '0xff', true],
    ['-0.0', '0', true],
  ])('%s equals %s: %s', (json, value, isEqual) => {
    expect([passes('eq', value, json), passes('neq', value, json)]).toEqual([isEqual, !isEqual])
  })

  test.each([
    ['in', '[red, 2]', ['"red"', '2.0', '"2"'], ['"blue"', '["red"]', 'null', undefined]],
    ['not_in', '[red]', ['"blue"', '["red"]', 'null'], ['"red"', undefined]],
    ['neq', 'a', ['null'], [undefined]],
    [
      'lt',
      '7',
      ['6.99999999999999999999', '-8', '0', '1e-999'],
      ['7', '"6"', 'null', '[1]', '1e999', undefined],
    ],
    ['lte', '9007199254740992', ['9007199254740992'], ['9007199254740993']],
    ['gt', '-1.5', ['-1.4', '0'], ['-1.5', '-2', 'true']],
    ['gte', '.5', ['0.5', '10'], ['0.49', '"7"']],
    ['regex', '"b+c"', ['"abbcd"'], ['"BC"', '["bc"]', undefined]],
    ['regex', '"(?i)^ab$"', ['"AB"'], ['"ab\\n"', '"x\\nab"']],
    ['regex', '"1"', ['"1"'], ['1']],
    ['contains', 'ell', ['"hello"', '["ell"]'], ['["hello"]', '{"ell":1}', undefined]],
    ['contains', '1', ['[1.0]', '["1"]'], ['"1"', '1']],
    ['exists', 'true', ['""', '0', 'false'], ['null', undefined]],
    ['exists', 'false', ['null', undefined], ['0']],
  ])('%s %s', (op, value, passing, failing) => {
    expect([...passing, ...failing].filter((json) => passes(op, value, json))).toEqual(passing)
  })

  test('orders integers of any size as BigInt does', () => {
    const big = fc.bigInt({ min: -(10n ** 25n), max: 10n ** 25n })
    fc.assert(
      fc.property(big, fc.oneof(big, fc.bigInt({ min: -2n, max: 2n })), (bound, step) => {
        expect(passes('lte', bound, `${bound + step}.0`)).toBe(step <= 0n)
      }),
    )
  })

  test('neither a pattern that backtracks nor deep nesting stalls it', () => {
    expect(passes('regex', '"^(a+)+$"', `"${'a'.repeat(20_000)}!"`)).toBe(false)
    expect(passes('eq', '[[]]', '['.repeat(20_000) + ']'.repeat(20_000))).toBe(false)
  })
})

describe('paths', () => {
  test.each([
    ['args.a.b', '{"a":{"b":1}}', 'pass'],
    ['args.a.0', '{"a":[1]}', 'refuse'],
    ['args.a.b', '{"a.b":1}', 'refuse'],
    ['args.a', ' { "\\u0061" : 1 , "b": 1, "B": 2 } ', 'pass'],
    ['args.constructor', '{}', 'refuse'],
    ['args.a', 'null', 'refuse'],
  ])('%s in %s', (path, args, kind) => {
    expect(judge(withRules(`{ ${condition('exists', true, path)} }`), args).kind).toBe(kind)
  })

  test.each([
    '{"task":1,"Task":9}',
    '{"TASK":9,"task":1}',
    '{"task":9,"task":1}',
    '{"Task":9}',
    '{"task":1,"ta\u017f\u212a":9}',
  ])('%s is judged the safe way', (args) => {
    const under = (rule) => judge(withRules(`{ ${rule} }`), args)
    expect(under(condition('lt', 5, 'args.task')).kind).toBe('refuse')
    expect(under(condition('exists', false, 'args.task')).kind).toBe('refuse')
    expect(under('action: deny, when: { args.task: x }').kind).toBe('refuse')
    expect(under(`action: require_approval, ${condition('eq', 7, 'args.task')}`).approval).toBeDefined()
    expect(
      under(
        'state: { counter: n, window: day, increment_from: args.task }, ' + condition('lte', 5, 'state.t.n'),
      ).message,
    ).toBe('Internal policy error')
  })
})

describe('order', () => {
  const policy = load(`
default: deny
hide: [secret]
tools:
  "*":
    rules:
      - { name: common, ${condition('exists', true)}, except: [free, unlisted] }
  secret:
  bare:
  free: { rules: [{ action: allow }] }
  t:
    rules:
      - { name: ask, action: require_approval }
      - { name: own, ${condition('exists', true, 'args.y')}, on_deny: Give y. }
`)
  test.each([
    ['secret', '{}', '(hidden)', 'Tool "secret" is hidden by policy'],
    ['unlisted', '{}', '(default deny)', 'Tool "unlisted" is not permitted by policy'],
    ['*', '{"x":1}', '(default deny)', 'Tool "*" is not permitted by policy'],
    ['T', '{}', '(default deny)', 'Tool "T" is not permitted by policy'],
    ['bare', '{}', 'common', 'Denied by rule "common"'],
    ['t', '{}', 'own', 'Give y.'],
    ['t', '{"y":1}', 'common', 'Denied by rule "common"'],
  ])('%s %s is refused by %s', (tool, args, rule, message) => {
    expect(judge(policy, args, tool)).toEqual({ kind: 'refuse', rule, message })
  })

  test('except, and hiding', () => {
    expect(judge(policy, '{}', 'free')).toEqual({ kind: 'pass', claims: [] })
    expect(['secret', 'unlisted'].map((tool) => policy.hides(tool))).toEqual([true, false])
    expect(load('hide: ["*"]').hides('any')).toBe(true)
  })

  test('shadow mode judges as usual', () => {
    const shadow = load('mode: shadow\ndefault: deny')
    expect([shadow.isShadow, judge(shadow).kind]).toEqual([true, 'refuse'])
  })
})

describe('counters', () => {
  const counted = (op, limit, state = '') =>
    withRules(
      `{ name: r, ${condition(op, limit, 'state.t.n')}, state: { counter: n, window: day, ${state} } }`,
    )

  test.each([
    ['lte', 3, '', 3, 1],
    ['lt', 3, 'increment: 0', 2, 1],
    ['lt', 3.9, 'increment: 5', 2, 5],
  ])('%s %s %s', (op, bound, state, limit, amount) => {
    const policy = counted(op, bound, state)
    expect(judge(policy).claims).toEqual([
      { name: 't.n', window: 'day', limit, amount, rule: 'r', message: 'Rate limit exceeded for r' },
    ])
    expect(policy.countersFor('t')).toEqual([])
  })

  test('increment_from', () => {
    const policy = counted('lte', '1e30', 'increment: 4, increment_from: args.x')
    const claimOf = (json) => judge(policy, argsOf(json)).claims[0]
    expect(['12', '1.2e2', '0.9', '0'].map((json) => claimOf(json).amount)).toEqual([12, 120, 0, 0])
    expect(claimOf('1e400').amount).toBeGreaterThan(claimOf('1').limit)
    expect(judge(policy, argsOf('0.9')).warning).toContain('fraction')
    for (const json of [undefined, 'null', '"12"', '-1', '-0.5'])
      expect(judge(policy, argsOf(json))).toEqual({
        kind: 'refuse',
        rule: 'r',
        message: 'Internal policy error',
      })
  })

  test('without a limit it never moves, but its increment must resolve, after all conditions', () => {
    const policy = withRules(
      `{ ${condition('gte', 0, 'state.t.n')}, state: { counter: n, window: day, increment_from: args.n } }`,
      `{ name: later, ${condition('exists', true)} }`,
    )
    expect(judge(policy, '{"n":1,"x":1}').claims).toEqual([])
    expect(judge(policy, '{"x":1}').message).toBe('Internal policy error')
    expect(judge(policy, '{}').rule).toBe('later')
  })

  test("rate limits, and reading another tool's counter", () => {
    const policy = load(`
tools:
  "*": { rules: [{ name: all, rate_limit: 30/minute, on_deny: Slow down. }] }
  a.b: { rules: [{ rate_limit: 12/hour, action: allow }] }
  t: { rules: [{ ${condition('gte', 1, 'state.a.b._rate_hour')} }] }
`)
    expect(judge(policy, '{}', 'a.b').claims).toEqual([
      {
        name: 'a.b._rate_hour',
        window: 'hour',
        amount: 1,
        limit: 12,
        rule: 'a.b rule 1',
        message: 'Rate limit of 12 per hour reached. Try again later.',
      },
      {
        name: '_global._rate_minute',
        window: 'minute',
        amount: 1,
        limit: 30,
        rule: 'all',
        message: 'Slow down.',
      },
    ])
    expect(policy.countersFor('t')).toEqual([{ name: 'a.b._rate_hour', window: 'hour' }])
    expect([0, 1].map((used) => judge(policy, '{}', 't', { 'a.b._rate_hour': used }).kind)).toEqual([
      'refuse',
      'pass',
    ])
    expect(policy.quotas.map(({ tool, limit }) => [tool, limit])).toEqual([
      [null, 30],
      ['a.b', 12],
    ])
  })
})

describe('approvals, when and idempotency', () => {
  test('conditions pick the calls that wait, and one that cannot be judged is true', () => {
    const policy = withRules(
      `{ name: big, action: require_approval, approval_timeout: 1h30m, ${condition('gt', 100)} }`,
    )
    expect(judge(policy, argsOf('100')).approval).toBeUndefined()
    for (const json of ['101', '"5"', 'null', undefined])
      expect(judge(policy, argsOf(json)).approval).toEqual({ rule: 'big', timeoutMs: 5_400_000 })
  })

  test('when refuses what matches or cannot be matched', () => {
    const policy = withRules('{ action: deny, when: { args.x: "(?i)drop" } }')
    const refused = ['"DROP it"', '["drop"]', '"select"', 'null', undefined].filter(
      (json) => judge(policy, argsOf(json)).kind === 'refuse',
    )
    expect(refused).toEqual(['"DROP it"', '["drop"]'])
  })

  test('defaults and settings', () => {
    const policy = withRules(
      '{ action: require_approval }',
      '{ idempotent_window: 5m }',
      '{ idempotent_window: 1s }',
    )
    expect(policy).toMatchObject({
      holdForMs: 50_000,
      webhook: undefined,
      isShadow: false,
      limitsSpend: false,
    })
    expect(judge(policy)).toMatchObject({ approval: { timeoutMs: 900_000 }, idempotentMs: 300_000 })
    expect(
      load('approvals: { hold_for: 0s, webhook: { url: "http://127.0.0.1/h", secret_env: KEY } }'),
    ).toMatchObject({
      holdForMs: 0,
      webhook: { url: 'http://127.0.0.1/h', secretEnv: 'KEY' },
    })
  })
})

describe('spend', () => {
  const tools = 'tools: { t: { rules: [{ name: budget, spend_limit: $500/day }] } }'
  const policy = load(`spend: { per_call: $1, per_day: $20, approve_above: $0.50 }\n${tools}`)

  test('each limit, at its edge', () => {
    expect(policy.judgePrice('t', 500_000)).toMatchObject({
      isShadow: false,
      claims: [
        { name: 't._spend_day', amount: 500_000, limit: 500_000_000, rule: 'budget' },
        { amount: 500_000, limit: 20_000_000, rule: '(spend)' },
      ],
    })
    expect(
      [500_000, 500_001, 1_000_000].map((price) => policy.judgePrice(null, price).approval?.rule),
    ).toEqual([undefined, '(spend)', '(spend)'])
    expect(policy.judgePrice(null, 1_000_001).message).toBe(
      'The price of $1.000001 is above the limit of $1.00 per call.',
    )
  })

  test('an unknown currency is refused only where a limit applies', () => {
    expect(policy.judgePrice(null, undefined).kind).toBe('refuse')
    expect(['t', 'other'].map((tool) => load(tools).judgePrice(tool, undefined).kind)).toEqual([
      'refuse',
      'pass',
    ])
    expect(load(tools).limitsSpend).toBe(true)
  })

  test('has a shadow mode of its own', () => {
    const shadow = load('spend: { per_call: $0, mode: shadow }')
    expect([shadow.isShadow, shadow.judgePrice('t', 1)]).toMatchObject([
      false,
      { kind: 'refuse', isShadow: true },
    ])
  })
})
