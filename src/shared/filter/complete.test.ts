import { expect, test } from 'vitest'
import { complete, fixedCompletions, lookupsFor, spotAt } from './complete.ts'
import { lateFieldIn } from './match.ts'
import { culpritEnd, filterTerm, parseFilter } from './parse.ts'

/** The bar is the caret. */
const at = (marked) => spotAt(marked.replace('|', ''), marked.indexOf('|'))

test.each([
  ['s|', ['server:', 'status:', 'size:', 'session:']],
  ['a (-Status:c|) b', ['status:cancelled']],
  ['duration:>2|', ['duration:>2ms', 'duration:>2s', 'duration:>2min']],
  ['size:5m|', ['size:>5mb', 'size:<5mb']],
  ['a o|', ['OR']],
  ['a OR o|', []],
  ['o|', []],
  ['"a s|', []],
])('offers for %s', (marked, terms) => {
  expect(fixedCompletions(at(marked)).map(({ term }) => term)).toEqual(terms)
})

test.each([
  ['-tool:wr|', [{ field: 'tool', text: 'wr' }]],
  ['server:"my fi|', [{ field: 'server', text: 'my fi' }]],
  ['args.pa|', [{ field: 'args', text: 'pa' }]],
  ['args.filePath:/e|', [{ field: 'args.filePath', text: '/e' }]],
  ['status:|', []],
])('asks the store for %s', (marked, lookups) => {
  expect(lookupsFor(at(marked))).toEqual(lookups)
})

test.each([
  ['-to|', 'tool:', '-tool:|'],
  ['tool:e|', 'tool:echo', 'tool:echo |'],
  ['(tool:e|xit OR a) b', 'tool:echo', '(tool:echo| OR a) b'],
  ['a server:"my f|', 'server:"my files"', 'a server:"my files" |'],
])('completes %s with %s', (marked, term, expected) => {
  const { text, caret } = complete(marked.replace('|', ''), at(marked), term)
  expect(`${text.slice(0, caret)}|${text.slice(caret)}`).toBe(expected)
})

test.each(['my files', 'a"b', 'f(x)', '//share/x', 'file:///x'])('the term for %s reads back', (pattern) => {
  expect(parseFilter(filterTerm('name', pattern))).toEqual({ kind: 'text', field: 'name', pattern })
})

test.each([
  ['a colour:"dark red" b', 'colour:"dark red"'],
  ['(a status:odd)', 'status:odd'],
  ['a (b c', '('],
  ['a "b c', '"b c'],
  ['a OR', ''],
])('blames the right part of %s', (text, culprit) => {
  const blamed = () => {
    try {
      return parseFilter(text)
    } catch (error) {
      return text.slice(error.position, culpritEnd(text, error))
    }
  }
  expect(blamed()).toBe(culprit)
})

test('finds the fields that a breakpoint could never match', () => {
  expect(lateFieldIn(parseFilter('tool:a (b OR -is:starred)'))).toBe('is')
  expect(lateFieldIn(parseFilter('tool:a -status:ok note'))).toBeUndefined()
})
