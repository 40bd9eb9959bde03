import { expect, test } from 'vitest'
import { timeTicks } from './time-ticks.ts'

const from = new Date(2026, 2, 9, 22, 59, 58, 930).getTime()
const labels = (spanMs) => timeTicks({ from, to: from + spanMs }, 400).map(({ label }) => label)

test('puts ticks on round local times, with the digits that tell them apart', () => {
  expect(labels(3)).toEqual(['22:59:58.930', '22:59:58.931', '22:59:58.932'])
  expect(labels(1500)).toEqual(['22:59:59.0', '22:59:59.5', '23:00:00.0'])
  expect(labels(4 * 3_600_000)).toEqual(['23:00', '2026-03-10', '01:00', '02:00'])
  expect(labels(0)).toEqual([])
})
