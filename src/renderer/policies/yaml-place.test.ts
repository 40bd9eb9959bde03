import { expect, test } from 'vitest'
import { placeAfter } from './yaml-place.ts'

const RULES = 'version: "1"\r\ntools:\r\n  # all\r\n  "*":\r\n\r\n    rules:\r\n'
const rule = ['tools', '*', 'rules', 0]

test.each([
  ['ver', [], 'either', 'ver'],
  [`${RULES}      - na`, rule, 'either', 'na'],
  [`${RULES}      - name: a\n        action: `, [...rule, 'action'], 'value', ''],
  [`${RULES}    - name: a\n    - name: b\n      `, rule, 'either', ''],
  [`${RULES}      - name: a\n  get`, ['tools'], 'either', 'get'],
  [`${RULES}      - conditions: [{ path: "a, }", op: l`, [...rule, 'conditions', 0, 'op'], 'value', 'l'],
  [`${RULES}      - conditions:\n          - { value: [1, 2], `, [...rule, 'conditions', 0], 'key', ''],
  ['hide: [a, wi', ['hide', 0], 'value', 'wi'],
])('finds the place after %j', (before, path, expects, typed) => {
  expect(placeAfter(before)).toEqual({ path, expects, typed })
})

test.each(['# ver', 'mode: shadow # or'])('finds none in the comment of %j', (before) => {
  expect(placeAfter(before)).toBeUndefined()
})
