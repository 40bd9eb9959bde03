import { expect, test } from 'vitest'
import { alertOnNewServers } from './server-alerts.ts'

test('a new server is announced once, unless a window offers it', () => {
  const shown = new Set()
  let [count, hasWindow] = [0, false]
  const update = alertOnNewServers(
    (_id, { body }) => {
      count++
      shown.add(body)
      return () => shown.delete(body)
    },
    () => hasWindow,
  )
  const after = (...added) => {
    const servers = ['old', ...added].map((name) => ({ key: name, name, isNew: name !== 'old' }))
    update({ files: [{ path: 'mcp.json', servers }] })
    return [...shown]
  }
  expect(after()).toEqual([])
  expect([after('a'), after('a'), count]).toEqual([
    ['Open Sluice to connect a.'],
    ['Open Sluice to connect a.'],
    1,
  ])
  expect(after('a', 'b')).toEqual(['Open Sluice to connect a, b.'])
  expect(after()).toEqual([])
  hasWindow = true
  expect(after('c')).toEqual([])
})
