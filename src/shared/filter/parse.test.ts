import fc from 'fast-check'
import { expect, test } from 'vitest'
import { FilterError, parseFilter } from './parse.ts'
import { fitsPattern } from './wildcard.ts'

const body = (pattern) => ({ kind: 'body', pattern })

test('AND binds tighter than OR, and a minus takes one term', () => {
  expect(parseFilter('a b OR -(c OR "d e")')).toEqual({
    kind: 'or',
    terms: [
      { kind: 'and', terms: [body('a'), body('b')] },
      { kind: 'not', term: { kind: 'or', terms: [body('c'), body('d e')] } },
    ],
  })
})

test.each([
  ['duration:>1.5s', { kind: 'number', field: 'duration', comparison: '>', value: 1500 }],
  ['size:<=2MB', { kind: 'number', field: 'size', comparison: '<=', value: 2_000_000 }],
  ['Method:tools/call', { kind: 'text', field: 'method', pattern: 'tools/call' }],
  ['args.file.Path:"/my docs/*"', { kind: 'argument', path: ['file', 'Path'], pattern: '/my docs/*' }],
  ['https://example.com/a', body('https://example.com/a')],
  ['C:\\Users', body('C:\\Users')],
  ['ORDER', body('ORDER')],
  ['  ', null],
])('reads %s', (text, filter) => {
  expect(parseFilter(text)).toEqual(filter)
})

test.each([
  ['a tol:x', /no field "tol". Use tool,/, 2],
  ['status:broken', /no status "broken"/, 0],
  ['duration:soon', /duration:>500ms/, 0],
  ['duration>5s', /duration:>5s/, 0],
  ['a (b', /never closed/, 2],
  ['a) b', /closes nothing/, 1],
  ['a "b', /quote is never closed/, 2],
  ['a OR', /term is missing/, 4],
  ['tool:', /value is missing/, 0],
  ['('.repeat(100), /nest 32 deep/, 33],
])('refuses %s', (text, message, position) => {
  expect(() => parseFilter(text)).toThrow(
    expect.objectContaining({ message: expect.stringMatching(message), position }),
  )
})

test('any text gives a filter or a FilterError', () => {
  const piece = fc.constantFrom(
    '(',
    ')',
    '"',
    '\\',
    '-',
    ' ',
    'OR',
    'AND',
    'tool:',
    'size:',
    '>',
    '1',
    'a',
    '*',
    'args.',
  )
  const outcome = (text) => {
    try {
      return parseFilter(text) !== undefined
    } catch (error) {
      return error instanceof FilterError
    }
  }
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      expect(outcome(pieces.join(''))).toBe(true)
    }),
    { numRuns: 1000 },
  )
})

test('a wildcard matches as the same regular expression would', () => {
  const word = (...letters) => fc.string({ unit: fc.constantFrom(...letters), maxLength: 6 })
  fc.assert(
    fc.property(word('a', 'B'), word('A', 'b', '*'), (text, pattern) => {
      expect(fitsPattern(text, pattern)).toBe(
        new RegExp(`^${pattern.replaceAll('*', '.*')}$`, 'i').test(text),
      )
    }),
    { numRuns: 1000 },
  )
})
