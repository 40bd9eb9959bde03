import { expect, test } from 'vitest'
import { timeScale } from './time-scale.ts'

const HOUR = 3_600_000
const call = (startedAt, durationMs, method = 'tools/call') => ({
  startedAt,
  durationMs,
  method,
  status: durationMs === null ? 'pending' : 'ok',
})

test('is linear while something runs', () => {
  const { place, cuts } = timeScale([call(1500, 500), call(1000, 600)], HOUR)
  expect([1000, 1250, 2000].map(place)).toEqual([0, 0.25, 1])
  expect(cuts).toEqual([])
})

test('keeps the lengths of calls an hour apart comparable, and marks the pause', () => {
  const { place, cuts, spanMs } = timeScale([call(0, 100), call(HOUR, 200)], 2 * HOUR)
  expect(place(100)).toBeGreaterThan(0.25)
  expect(1 - place(HOUR)).toBeCloseTo(2 * place(100))
  expect(cuts).toEqual([expect.closeTo((place(100) + place(HOUR)) / 2)])
  expect(spanMs).toBe(HOUR + 200)
})

test('lets neither a subscription nor a hung call flatten the others', () => {
  expect(timeScale([call(0, null, 'subscriptions/listen'), call(0, 100)], HOUR).place(50)).toBe(0.5)
  expect(timeScale([call(0, null), call(0, 1000)], HOUR).place(1000)).toBe(0.1)
})

test('spans all the time that a hung call has taken', () => {
  expect(timeScale([call(0, null)], HOUR).spanMs).toBe(HOUR)
})

test('finds the time under a place, across shortened pauses', () => {
  const { place, timeAt } = timeScale([call(0, 100), call(HOUR, 200), call(3 * HOUR, 50)], 4 * HOUR)
  for (const at of [0, 50, HOUR / 2, HOUR + 120, 3 * HOUR + 50]) expect(timeAt(place(at))).toBeCloseTo(at)
})
