import { readFileSync } from 'node:fs'
import { Ajv } from 'ajv'
import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { parse } from 'yaml'
import { KEYS } from './fields.ts'
import { OPERATORS } from './operators.ts'
import { describeProblems, parsePolicy } from './parse.ts'
import { ACTIONS } from './rules.ts'

const fileAt = (path) => readFileSync(new URL(`../../../${path}`, import.meta.url), 'utf8')
const SAMPLE = fileAt('e2e/fixtures/policy.yaml')
const messagesOf = (text, wanted = 'error') =>
  parsePolicy(text).problems.flatMap(({ severity, message }) => (severity === wanted ? message : []))
const withRules = (rules) => `version: 1\ntools: { t: { rules: [${rules}] } }`
const R = 'tools.t.rules[0]'
const C = `${R}.conditions[0]`
const OK = 'conditions: [{ path: args.a, op: exists, value: true }]'
const testing = (op, value) => `{ conditions: [{ path: args.a, op: ${op}, value: ${value} }] }`

describe('errors', () => {
  test.each([
    ['', 'version must be "1", got ""'],
    ['version: 1.0', 'version must be "1", got "1.0"'],
    ['version: 1\ndefault: block', 'default must be "allow" or "deny", got "block"'],
    ['version: 1\nhide: [a, " "]', 'hide[1]: entry must not be empty'],
    ['version: 1\nhide: [a, a]', 'hide: duplicate entry "a"'],
    ['# Lone CRs\rversion: 1\rhide: a', 'hide must be a list'],
    ['version:\u00a01\nhide: []', 'this is a no-break space; type an ordinary one'],
    ['```yaml\nversion: 1\n```', 'remove the Markdown fences around it'],
    ['version: 1\nhide: a', 'hide must be a list'],
    ['version: 1\ndefualt: &a deny', 'unknown key "defualt"; did you mean "default"?'],
    ['version: 1\ntool: { a: &a {} }', 'unknown key "tool"; did you mean "tools"?'],
    [
      'version: 1\nspend: { per_day: 20 }',
      'spend: per_day must be an amount such as "$20" or "$0.50", got "20"',
    ],
    [
      'version: 1\napprovals: { webhook: { url: "file:///x" } }',
      'approvals.webhook: url must be an http or https address',
    ],
    ['version: 1\ntools: { t: [] }', 'tools.t: expected a map with keys such as description, rules'],
    ['version: 1\ntools: { t: {}, "t": {} }', 'the key "t" is given twice'],
    ['version: 1\n---\ndefault: deny', 'a policy is one YAML document, and a second begins here'],
    ['version: 1\nhide: *a', 'the alias *a has no anchor &a above it'],
    ['version: 1\nhide: &a [*a]', 'the alias *a is inside its own anchor'],
  ])('%j', (text, message) => {
    expect(messagesOf(text)).toEqual([message])
    expect(parsePolicy(text).policy).toBeUndefined()
  })

  test.each([
    [
      '{ rate_limit: 1/day }, { rate_limit: 2/day }',
      'tools.t.rules[1]: duplicate state counter "_rate_day" (also used by rules[0])',
    ],
    [
      '{ rate_limit: 5, name: "" }',
      `${R}: rate_limit must be in the format "N/window" (e.g. "5/hour"), got "5"`,
    ],
    ['{ rate_limit: 0/hour }', `${R}: rate_limit count must be a positive integer, got "0"`],
    ['{ rate_limit: 5/hours }', `${R}: rate_limit window must be "minute", "hour", or "day", got "hours"`],
    [
      `{ rate_limit: 5/day, ${OK} }`,
      `${R}: rate_limit cannot be combined with conditions or state; use separate rules or the full syntax instead`,
    ],
    ['{ rate_limit: 5/day, action: deny }', `${R}: rate_limit cannot be used with action "deny"`],
    [
      '{ rate_limit: 5/day, action: require_approval }',
      `${R}: rate_limit cannot be used with action "require_approval"`,
    ],
    ['{ name: "", action: deny }', `${R}: rule must have a name`],
    ['{ action: block }', `${R}: action must be "evaluate" or "deny", got "block"`],
    [
      '{ action: approve }',
      `${R}: action must be "evaluate" or "deny", got "approve"; did you mean "require_approval"?`,
    ],
    [`{ action: allow, ${OK} }`, `${R}: action must be "evaluate" or "deny", got "allow"`],
    [`{ action: deny, ${OK} }`, `${R}: deny rules must not have conditions`],
    ['{ name: a }', `${R}: evaluate rules must have at least one condition`],
    ['{ conditions: [{ path: a, op: eq }] }', `${C}: path must start with "args." or "state.", got "a"`],
    [testing('regexp', 'a'), `${C}: unknown operator "regexp"; did you mean "regex"?`],
    [testing('"<="', 1), `${C}: unknown operator "<="; did you mean "lte"?`],
    [testing('not_in', 'a'), `${C}: operator "not_in" requires a list value`],
    [testing('lt', '"1"'), `${C}: operator "lt" requires a numeric value`],
    [testing('exists', 'yes'), `${C}: operator "exists" requires a boolean value`],
    [testing('regex', 1), `${C}: regex value must be a string`],
    [testing('regex', '"(?=a)"'), expect.stringContaining(`${C}: invalid regex "(?=a)": `)],
    [`{ ${OK}, state: { window: day } }`, `${R}.state: counter must not be empty`],
    [
      `{ ${OK}, state: { counter: n, window: week } }`,
      `${R}.state: window must be "minute", "hour", or "day", got "week"`,
    ],
    [
      `{ ${OK}, state: { counter: n, window: day, increment_from: n } }`,
      `${R}.state: increment_from must start with "args.", got "n"`,
    ],
    [
      `{ ${OK}, state: { counter: n, window: day, increment: -1 } }`,
      `${R}.state: increment must be a number, and not negative`,
    ],
    [
      '{ conditions: [{ path: state.t.n, op: lt, value: 1 }] }',
      `${R}: condition references state.t.n but no matching state block found`,
    ],
    ['{ action: deny, on_denny: x }', `${R}: unknown key "on_denny"; did you mean "on_deny"?`],
    ['{ action: deny, except: [a] }', `${R}: except belongs only on a rule under "*"`],
    ['{ action: deny, when: { sql: drop } }', `${R}.when: path must start with "args.", got "sql"`],
    [
      '{ spend_limit: 5/day }',
      `${R}: spend_limit must be in the format "$N/window" (e.g. "$20/day"), got "5/day"`,
    ],
    ['{ idempotent_window: 30 }', expect.stringContaining(`${R}: idempotent_window must be a time`)],
  ])('%s', (rules, message) => {
    expect(messagesOf(withRules(rules))).toEqual([message])
  })

  test('all are given in order, each with its place', () => {
    const text =
      '\uFEFFtools:\r\n  z: { rules: [{}] }\r\n  a:\r\n    rules:\r\n      - action: nope\r\ndefault: no\r\nversion: 2\r\n'
    const { problems } = parsePolicy(text)
    expect(describeProblems('p.yaml', problems).split('\n')).toEqual([
      'p.yaml:7:10: version must be "1", got "2"',
      'p.yaml:6:10: default must be "allow" or "deny", got "no"',
      'p.yaml:5:17: tools.a.rules[0]: action must be "evaluate" or "deny", got "nope"',
      'p.yaml:2:16: tools.z.rules[0]: evaluate rules must have at least one condition',
    ])
    expect(problems[2]).toMatchObject({ endLine: 5, endColumn: 21 })
  })

  test('a syntax error has its place', () => {
    expect(parsePolicy('version: 1\ntools:\n\tt: {}').problems[0]).toMatchObject({
      line: 3,
      column: 1,
      message: expect.stringContaining('tabs'),
    })
    expect(messagesOf('version: 1\ntools:\n  *:\n    rules: []')[0]).toBe('write "*" in quotes')
  })

  test('an alias bomb and endless nesting are refused', () => {
    const levels = Array.from(
      { length: 12 },
      (_, n) => `x-${n + 1}: &a${n + 1} [${Array(9).fill(`*a${n}`).join()}]`,
    )
    expect(messagesOf(['version: 1', 'x-0: &a0 a', ...levels].join('\n'))).toEqual([
      'aliases expand to too much (over 100000 values); use fewer of them',
    ])
    const long = ['version: 1', `x-0: &a0 ${'a'.repeat(10_000)}`, ...levels.slice(0, 4)]
    expect(parsePolicy(long.join('\n')).policy).toBeUndefined()
    expect(parsePolicy(`version: 1\nx-a: ${'['.repeat(5000)}${']'.repeat(5000)}`).policy).toBeUndefined()
  })
})

test.each([
  [withRules(`{ ${OK} }, { action: deny }`), 'does not mean "otherwise"'],
  [withRules(`{ ${OK}, state: { counter: n, window: day } }`), 'never moves'],
  [withRules('{ conditions: [{ path: state.n, op: lt, value: 1 }] }'), 'always 0'],
  [
    withRules(
      '{ conditions: [{ path: state.t.n, op: lte, value: 2.5 }], state: { counter: n, window: day } }',
    ),
    '2.5 counts as 2',
  ],
  [withRules(testing('eq', '0123')), 'put it in quotes'],
  ['version: 1\ndefaults: &d { rules: [] }\ntools: { t: *d }', 'only holds anchors'],
])('%j loads with a warning', (text, warning) => {
  expect(parsePolicy(text).policy).toBeDefined()
  expect(messagesOf(text, 'warning')).toEqual([expect.stringContaining(warning)])
})

test("anchors and merge keys load, and a map's own key wins", () => {
  const { policy, problems } = parsePolicy(`version: 1
x-a: &a { name: first, action: deny }
x-b: &b { name: second, on_deny: No. }
tools:
  t: { rules: [{ <<: [*a, *b] }] }
  u: { rules: [{ name: own, <<: *a }] }
`)
  expect(problems).toEqual([])
  expect(['t', 'u'].map((tool) => policy.judge({ tool, arguments: '{}' }, () => 0))).toMatchObject([
    { rule: 'first', message: 'No.' },
    { rule: 'own' },
  ])
})

test('any damage gives a policy that judges, or an error inside the text', () => {
  const piece = fc.constantFrom(
    ...' \n\t:-,#"\'[]{}*&!|>?%0.\0',
    '',
    '<<: ',
    '*ask',
    'null',
    '1e999',
    '__proto__',
  )
  const damage = fc.array(fc.tuple(fc.nat(SAMPLE.length), fc.nat(12), piece), { minLength: 1, maxLength: 3 })
  fc.assert(
    fc.property(damage, fc.json(), (cuts, args) => {
      const text = cuts.reduce(
        (all, [at, length, put]) => all.slice(0, at) + put + all.slice(at + length),
        SAMPLE,
      )
      const { policy, problems } = parsePolicy(text)
      expect(problems.some(({ severity }) => severity === 'error')).toBe(!policy)
      const lines = text.split('\n')
      for (const { line, column } of problems) expect(column - 1).toBeLessThanOrEqual(lines[line - 1].length)
      expect(['pass', 'refuse', undefined]).toContain(
        policy?.judge({ tool: 'refund', arguments: args }, () => 0).kind,
      )
    }),
    { numRuns: 250 },
  )
})

describe('the published schema', () => {
  const schema = JSON.parse(fileAt('resources/policy.schema.json'))
  const fits = new Ajv({ allowUnionTypes: true, strictTypes: false }).compile(schema)

  test.each(Object.entries(KEYS))('describes each key of %s', (section, keys) => {
    const { properties } = section === 'policy' ? schema : schema.definitions[section]
    expect(Object.keys(properties).filter((key) => properties[key].description)).toEqual(keys)
  })

  test('has every operator and action', () => {
    expect(schema.definitions.condition.properties.op.enum).toEqual([...OPERATORS.keys()])
    expect(schema.definitions.rule.properties.action.enum).toEqual(ACTIONS)
  })

  const manual = fileAt('docs/approvals.md') + fileAt('docs/reference/policy.md')
  const examples = [...manual.matchAll(/```yaml\r?\n(version.*?)```/gs)].map(([, text]) => text)
  test.each([SAMPLE, ...examples])('accepts what the parser does, the manual included: %#', (text) => {
    expect(parsePolicy(text).problems).toEqual([])
    expect(fits(parse(text, { merge: true })) || fits.errors).toBe(true)
  })

  test.each([
    '{ rate_limit: 0/day }',
    '{ spend_limit: 5/day }',
    '{ idempotent_window: soon }',
    '{ nam: a }',
    testing('in', 1),
    testing('gt', 'a'),
  ])('rejects %s, as the parser does', (rule) => {
    expect([fits(parse(withRules(rule))), parsePolicy(withRules(rule)).policy]).toEqual([false, undefined])
  })
})

test('a tool name that looks like a pattern is warned of', () => {
  const { policy, problems } = parsePolicy('version: 1\nhide: [delete_*]\ntools:\n  write_*: {}\n  "*": {}\n')
  expect(policy).toBeDefined()
  expect(problems).toMatchObject(
    [2, 4].map((line) => ({ severity: 'warning', line, message: expect.stringContaining('no pattern') })),
  )
})
