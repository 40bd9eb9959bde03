import fc from 'fast-check'
import { expect, test } from 'vitest'
import { readSpec } from '../../../shared/outgoing/protocols.ts'
import { safeStem } from '../../mock/file-names.ts'
import { Book } from './book.ts'
import { outgoingMockText, parseOutgoingMock } from './file.ts'
import { derivedName } from './name.ts'
import { Collector } from './record.ts'

const query = (sql, parameters, answer, target = 'db:5432') => ({
  protocol: 'postgres',
  target,
  request: { sql, parameters },
  ...(answer !== undefined && { response: { results: [{ columns: [{ name: 'a' }], rows: [[answer]] }] } }),
})
const fetched = (url) => ({
  protocol: 'http',
  target: 'a:1',
  request: { method: 'GET', url },
  response: { status: 200 },
})
const answerOf = (entry) => entry?.response.results[0].rows[0][0]
const problemsIn = (text) => parseOutgoingMock(text).problems.map(({ line, message }) => `${line} ${message}`)

test('any text comes back from the file as it went in', () => {
  const odd = fc.constantFrom(
    '',
    'null',
    '~',
    '007',
    '1e3',
    'true',
    'a, b',
    '[',
    ' x',
    'x\r\ny',
    '\n',
    'x\n',
    '#',
    '\t\n a',
    '\u2028',
  )
  const text = fc.oneof(
    fc.string({ unit: 'grapheme' }),
    fc.array(odd, { maxLength: 3 }).map((parts) => parts.join('')),
  )
  fc.assert(
    fc.property(text, fc.array(fc.option(text)), text, (sql, parameters, answer) => {
      const mock = { services: [], calls: [query(sql, parameters, answer)] }
      expect(parseOutgoingMock(outgoingMockText(mock)).mock).toEqual(mock)
    }),
    { seed: 9, numRuns: 300 },
  )
})

test('a file may be typed loosely, and its mistakes are named at their lines', () => {
  const head = 'format: 1\nkind: outgoing\ncalls:\n  - protocol: postgres\n    target: db:5432\n'
  const typed = `${head}    request: { sql: x, parameters: [9007199254740993, true, null] }\n    response: {}\n`
  expect(parseOutgoingMock(typed).mock.calls[0].request.parameters).toEqual([
    '9007199254740993',
    'true',
    null,
  ])
  expect(problemsIn(`${head}    request: { sql: x }\n`)).toEqual([
    '4 calls[0]: a call needs a "response" or a "failure"',
  ])
  expect(problemsIn(`${head}    request: { sql: x }\n    response:\n      rowz: 1\n`)).toEqual([
    '8 calls[0].response: Unrecognized key: "rowz"',
  ])
  expect(problemsIn(`${head}    request: {}\n    response: {}\n`)).toEqual([
    '6 calls[0].request.sql: it needs a value',
  ])
  expect(problemsIn('format: 2\nkind: outgoing')).toEqual([expect.stringContaining('newer Sluice')])
  expect(problemsIn('format: 1\nkind: mcp')).toEqual([expect.stringContaining('sluice mock serve')])
})

test("repeats are answered in order by their own service's entries, and a miss names the nearest", () => {
  const calls = [
    query('select n from stock where id = $1', ['1'], 'first'),
    query('select n from stock where id = $1', ['1'], 'elsewhere', 'other:5432'),
    query('delete from orders', [], 'gone'),
    query('select n from stock where id = $1', ['1'], 'second'),
  ]
  const book = new Book({ services: [], calls }, [10, 20, 30, 40], false)
  const take = (target) =>
    answerOf(book.take(query('select n from stock where id = $1', ['1'], undefined, target)))
  expect([take(), take('other:5432'), take(), take(), take('moved:1')]).toEqual([
    'first',
    'elsewhere',
    'second',
    'second',
    'first',
  ])

  const changed = query('select n from stock where id = $1', ['2'])
  expect(book.take(changed)).toBeUndefined()
  book.miss(changed)
  expect(book.miss(changed)).toContain('The nearest is on line 10: select n from stock where id = $1 [1]')
  expect([book.replayed, book.missed, [...book.misses.values()].map(({ times }) => times)]).toEqual([
    5,
    2,
    [2],
  ])
})

test('a call with more values than a file could be opened with is left out, and counted', () => {
  const collector = new Collector([])
  const calls = [query('wide', Array(1_000_000).fill(null), 'a'), query('small', [], 'b')]
  for (const call of calls) collector.begin()(call)
  expect([collector.calls.map(answerOf), collector.dropped]).toEqual([['b'], 1])
})

test('a name comes from hosts, endpoints and tables, and is safe on every system', () => {
  const calls = [fetched('https://api.github.com/v3/repos/a?x=1'), query('SELECT * FROM public."users"', [])]
  expect(derivedName(calls)).toBe('github-repos-postgres-users')
  expect(derivedName([fetched('http://127.0.0.1:8080/12345')])).toBe('http')
  expect(['../../etc/passwd', 'NUL', '', 'a:b\\c\n'].map(safeStem)).toEqual([
    'etc-passwd',
    'NUL-mock',
    'mock',
    'a-b-c',
  ])
  expect(Buffer.byteLength(safeStem('𠀀'.repeat(300)))).toBeLessThan(245)
})

test('a --tcp value is read, or refused without being repeated', () => {
  expect(readSpec('redis:1:[::1]:6379')).toEqual({
    protocol: 'redis',
    listenPort: 1,
    host: '::1',
    port: 6379,
  })
  for (const spec of ['mongo:1:a:2', 'redis:0:a:2', 'redis:1:user:hunter2@a:2'])
    expect(readSpec(spec).problem).toMatch(/^it(?!.*hunter2)/)
})
