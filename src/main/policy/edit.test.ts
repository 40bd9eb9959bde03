import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parse, stringify } from 'yaml'
import { withToolAllowed, withToolDenied, withToolHeld } from './edit.ts'
import { parsePolicy } from './parse.ts'

const verdictOf = (text, tool) => parsePolicy(text).policy.judge({ tool, arguments: '{}' }, () => 0)
const commentsOf = (text) => text.match(/# keep.*/g)

const PLAIN = `# Top
version: 1
tools:
  a:   # about a
    rules:
      - name: ask
        action: require_approval
      # about the limit
      - {name: pace,   rate_limit: 5/day}

  '*':
    rules:
      - name: all
        action: require_approval # why
# End
`

test.each(['\n', '\r\n'])('only the lines concerned change, with %j', (newline) => {
  const saved = (text) => `\uFEFF${text.replaceAll('\n', newline)}`
  const changed = (from, to) => saved(PLAIN.replace(from, to))
  expect(withToolAllowed(saved(PLAIN), 'a', 'ask')).toBe(
    changed('      - name: ask\n        action: require_approval\n', ''),
  )
  expect(withToolAllowed(saved(PLAIN), 'b', 'all')).toBe(
    changed('# why\n', '# why\n        except:\n          - b\n'),
  )
  expect(withToolDenied(saved(PLAIN), 'a', 'Not: now')).toBe(
    changed(
      '5/day}\n',
      '5/day}\n      - name: always deny\n        action: deny\n        on_deny: "Not: now"\n',
    ),
  )
})

const ASK = '{ name: ask, action: require_approval }'
const LAYOUTS = [
  `tools:\n  a: &t # keep 1\n    rules: # keep: 2\n    # keep 3\n    - name: ask\n      action: require_approval\n  b: *t # keep 4\n  c: { <<: *t }`,
  `tools:\n  a:\n    rules: &r\n      - &ask\n        name: ask\n        action: require_approval\n      - rate_limit: 1/day\n  b: { rules: *r }\n  c:\n    rules:\n      - *ask # gone\n`,
  `x-a: &x\n  rules: [${ASK}]\nx-b: &y { description: d }\nx-all: &all { c: *x }\ntools:\n  <<: *all\n  a:\n    <<: [*y, *x]\n  b:\n    <<: *x\n`,
  `default: deny\ntools:\n  a: { rules: [${ASK}, { rate_limit: 1/day }, ${ASK}] }\n  b:\n    rules: [ # keep 1\n      { rate_limit: 1/day }, # keep 2\n      ${ASK},\n    ]\n  c:\n    rules:\n      - ${ASK}`,
  `hide: &h [z]\ntools:\n  a:\n  b: ~ # keep 1\n  c: { rules: }\n  "*": { rules: [{ name: ask, action: require_approval, except: *h }, { action: allow, except: *h }] }`,
  `tools:\n  a: &t\n    rules:\n      - name: ask\n        action: require_approval\n        description: |\n          Two\n          lines\n\n  # keep 1\n  "*": *t\n  b: {}\n  c:\n    rules: [] # keep 2\n`,
  `tools:\n    "*":\n        rules:\n        -   name: ask\n            except: []\n            action: require_approval\n    a:\n        rules: # keep 1\n    b: # keep 2\n...\n`,
].map((text) => `version: 1\n${text}`)
const TOOLS = ['a', 'b', 'c', 'new']
const cases = [
  ...LAYOUTS,
  ...LAYOUTS.map((text) => JSON.stringify(parse(text, { merge: true }), null, 1)),
].flatMap((text, layout) => TOOLS.map((tool) => ({ text, layout, tool })))

test.each(cases)('$tool in layout $layout changes alone', ({ text, tool }) => {
  const others = (policy) => TOOLS.filter((other) => other !== tool).map((other) => verdictOf(policy, other))
  const [allowed, denied] = [withToolAllowed(text, tool, 'ask'), withToolDenied(text, tool, 'No.')]
  const limitsOf = (policy) => verdictOf(policy, tool).claims?.map(({ name }) => name)
  expect(verdictOf(allowed, tool).approval).toBeUndefined()
  expect(limitsOf(allowed)).toEqual(limitsOf(text))
  expect(verdictOf(denied, tool)).toEqual({ kind: 'refuse', rule: 'always deny', message: 'No.' })
  for (const edited of [allowed, denied]) {
    expect(others(edited)).toEqual(others(text))
    expect(commentsOf(edited)).toEqual(commentsOf(text))
  }
  expect([withToolAllowed(allowed, tool, 'ask'), withToolDenied(denied, tool)]).toEqual([allowed, denied])
})

test('any name and reason can be written, into any start', () => {
  const start = fc.constantFrom(
    '',
    '# only a comment',
    '---\n',
    'version: 1\ntools:',
    'version: 1\ntools: {} # none\n',
    '{ version: 1 }',
    PLAIN,
    stringify({ version: 1 }),
  )
  const word = fc.oneof(
    fc.string({ unit: 'binary', minLength: 1 }),
    fc.constantFrom('<<', '__proto__', 'null', '1_0', 'a: b', 'a #b', 'x\u0085y', '-', 'no'),
  )
  fc.assert(
    fc.property(
      start,
      word.filter((name) => name !== '*'),
      word,
      (text, tool, reason) => {
        expect(verdictOf(withToolDenied(text, tool, reason), tool).message).toBe(reason)
        const held = withToolHeld(text, tool)
        expect(verdictOf(held, tool).approval).toBeDefined()
        expect(withToolHeld(held, tool)).toBe(held)
        expect(verdictOf(withToolAllowed(PLAIN, `${tool}.`, 'all'), `${tool}.`).approval).toBeUndefined()
      },
    ),
  )
})

test('what cannot be written says why', () => {
  expect(() => withToolDenied('version: 2', 'a')).toThrow('policy:1:10: version must be')
  expect(() => withToolDenied(PLAIN, '*')).toThrow('cannot have rules of its own')
  expect(() => withToolAllowed(PLAIN, 'a', 'pace')).toThrow('no longer has an approval rule "pace"')
  expect(() => withToolAllowed(PLAIN, 'a', '(spend)')).toThrow('approve_above')
})
