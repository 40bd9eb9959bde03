import { expect, test } from 'vitest'
import { Recent, UsedIds } from './memory.ts'

test('a run of ids is remembered whole, also where some came out of turn', () => {
  const ids = new UsedIds()
  for (let id = 1; id < 60_000; id += 3) for (const each of [id, id + 2, id + 1]) ids.add(String(each))
  expect(['1', '60000', '0', '60001', '"1"', '1.5'].filter((id) => ids.has(id))).toEqual(['1', '60000'])
  expect(ids.isComplete).toBe(true)
})

test('other ids are forgotten in time, and that is known', () => {
  const ids = new UsedIds()
  for (let id = 0; id < 20_000; id++) ids.add(`"${id}"`)
  expect([ids.has('"0"'), ids.has('"19999"'), ids.isComplete]).toEqual([false, true, false])
})

test('a recent map stays within twice its size', () => {
  const map = new Recent(10)
  for (let key = 0; key < 95; key++) map.set(key, key)
  expect([map.size, map.get(85), map.get(5)]).toEqual([15, 85, undefined])
})
