import fc from 'fast-check'
import { expect, test } from 'vitest'
import { canonical } from '../json-text.ts'
import { MASK } from '../secrets.ts'
import { diffJson } from './json.ts'
import { viewOfDiff } from './view.ts'

const text = (value) => (typeof value === 'string' ? value : JSON.stringify(value))
const paths = (before, after, ...ignore) =>
  diffJson(text(before), text(after), ignore).map(({ kind, path }) => `${kind} ${path}`)

test('compares meanings, and every digit', () => {
  expect(paths('{"a":1.10,"b":"\\u0041","c":1e2}', '{ "c":100, "b":"A", "a":0, "a":1.1 }')).toEqual([])
  expect(diffJson('[9223372036854775805]', '[9223372036854775806]')).toEqual([
    {
      path: '[0]',
      kind: 'changed',
      before: '9223372036854775805',
      after: '9223372036854775806',
      isSecret: false,
    },
  ])
  expect(paths('[1e400,1,[],null]', '[1e401,"1",{},false]')).toHaveLength(4)
  expect(paths('not json', 'nor this')).toEqual(['changed $'])
})

test('looks into JSON held in text, which is not the same as the value itself', () => {
  expect(paths({ t: '{"a":1,"b":"[1,2]"}' }, { t: '{ "b":"[1,3]", "a":1 }' })).toEqual(['changed t.b[1]'])
  expect(paths({ t: '{"a":1}' }, { t: { a: 1 } })).toEqual(['changed t'])
})

test('aligns arrays, also where an insertion is beside an edit', () => {
  const [a, b, c] = ['a', 'b', 'c'].map((id) => ({ id, n: 1, at: 1 }))
  expect(paths([a, b], [{ id: 'new' }, { ...a, n: 2 }, b])).toEqual(['added [0]', 'changed [1].n'])
  expect(
    paths(
      [a, b, c],
      [b, c].map((each) => ({ ...each, at: 2 })),
      '[*].at',
    ),
  ).toEqual(['removed [0]'])
})

test('ignores paths with wildcards, and says where one is unreadable', () => {
  const of = (n) => ({ at: n, 'a.b': n, list: [{ createdAt: n, deep: { at: n } }] })
  expect(paths(of(1), of(2), '**.at', '["a.b"]')).toEqual(['changed list[0].createdAt'])
  expect(paths(of(1), of(2), '$.list.*.*At', 'a.b', 'at')).toEqual([
    'changed ["a.b"]',
    'changed list[0].deep.at',
  ])
  for (const path of ['', 'a..b', 'a[', 'a[0]b', 'a.', 'a["\\x"]'])
    expect(() => paths(1, 2, path)).toThrow(/Cannot read the path .* at character/)
})

test('tells that a secret changed, and never shows it', () => {
  const of = (n) =>
    text({
      password: `hunter${n}`,
      t: text({ api_key: [`hunter${n}`] }),
      note: `ghp_hunter${'x'.repeat(20)}${n}`,
      [`ghp_hunter${'y'.repeat(20)}`]: n,
      [`new${n}`]: { secret: 'hunter' },
    })
  const view = viewOfDiff(of(1), of(2), [])
  expect(view.changes.filter(({ isSecret }) => isSecret).map(({ path }) => path)).toEqual([
    'note',
    'password',
    't.api_key[0]',
  ])
  expect(text([view, diffJson(of(1), of(2))])).not.toContain('hunter')
  const { line } = view.changes.find(({ path }) => path === 'password')
  expect(view.after.split('\n')[line - 1]).toBe(`  "password": "${MASK}", // changed`)
  expect(viewOfDiff(of(1), of(2), [], true).after).toContain('hunter2')
})

test('copes with deep nesting, long texts and long arrays', () => {
  const deep = (n) => `${'['.repeat(50_000)}${n}${']'.repeat(50_000)}`
  expect(paths(deep(1), deep(2))).toHaveLength(1)
  expect(paths(deep(1), deep(' 1'))).toEqual([])

  const long = 'z '.repeat(100_000)
  expect(diffJson(`"${long}old"`, `"${long}new"`)[0].after).toMatch(/^….{24}new"$/)

  const items = Array.from({ length: 20_000 }, (_, n) => n)
  const shuffled = items.flatMap((n) => (n % 100 === 0 ? [n + 50, n] : n % 100 === 50 ? [] : n))
  expect(paths(items, shuffled)).toHaveLength(400)
  const rows = items.map((n) => `row number ${n}`)
  const view = viewOfDiff(text(rows), text(rows.toSpliced(15_000, 0, 'new')), [])
  expect(view.after.split('\n').length).toBeLessThan(20)
  expect(view.after.split('\n')[view.changes[0].line - 1]).toBe('  "new",')
})

const key = fc.constantFrom('a', 'b', 'a.b', '*', '$', '', '0', '"', 'é ü')
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(0, 1, 1.5, 'x', '1', null, true),
    fc.array(tie('value'), { maxLength: 4 }),
    fc.dictionary(key, tie('value'), { maxKeys: 4 }),
  ),
}))

test('finds a change exactly where meanings differ, and what it prints can be ignored', () => {
  fc.assert(
    fc.property(value, value, (a, b) => {
      const [before, after] = [JSON.stringify(a), JSON.stringify(b, null, 1)]
      expect(diffJson(before, after).length === 0).toBe(canonical(before) === canonical(after))
    }),
  )
  fc.assert(
    fc.property(fc.array(key), value, (keys, leaf) => {
      const nest = (inner) => JSON.stringify(keys.reduce((held, name) => ({ [name]: [held] }), { v: inner }))
      const [change, ...others] = diffJson(nest(leaf), nest('other'))
      expect(others).toEqual([])
      expect(diffJson(nest(leaf), nest('other'), [change.path])).toEqual([])
    }),
  )
})

test('takes any one insertion for one change', () => {
  fc.assert(
    fc.property(fc.array(value), value, fc.nat(), (items, item, at) => {
      const longer = items.toSpliced(at % (items.length + 1), 0, item)
      expect(paths(items, longer)).toEqual([expect.stringMatching(/^added \[\d+\]$/)])
      expect(paths(longer, items)).toEqual([expect.stringMatching(/^removed \[\d+\]$/)])
    }),
  )
})

test('long texts are told apart by any character', () => {
  const text = (end) => `"${'a'.repeat(40_000)}${end}"`
  const paths = (before, after) => diffJson(before, after).map(({ path }) => path)
  expect(paths(`[${text('b')},${text('c')}]`, `[${text('\\u0062')},${text('d')}]`)).toEqual(['[1]'])
})
