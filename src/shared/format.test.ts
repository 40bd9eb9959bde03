import { expect, test } from 'vitest'
import { formatBriefDuration } from './format.ts'

test('a brief duration has one unit', () => {
  expect([12, 59_400, 59_600, 750_000, 3_580_000, 90_000_000].map(formatBriefDuration)).toEqual([
    '12 ms',
    '59 s',
    '1.0 min',
    '13 min',
    '1.0 h',
    '25 h',
  ])
})
