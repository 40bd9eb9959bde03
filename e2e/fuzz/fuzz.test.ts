import fc from 'fast-check'
import { expect } from 'vitest'
import { test } from '../support/test.ts'
import { watched } from './watched.ts'

test('each parser names its limits, and reads damaged input or refuses it in its own words', async ({
  box,
}) => {
  const reports = await watched(['cases', 'fuzz'], box.home, {
    seed: fc.readConfigureGlobal().seed,
    runs: 25,
  })
  expect(reports.flatMap(({ fault }) => fault ?? [])).toEqual([])
  expect(reports.filter(({ runs }) => runs === 0)).toEqual([])
})
