import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { record } from './support/recording.ts'
import { test } from './support/test.ts'

test('diff compares sessions and catalogue files, and its exit code tells how they stand', async ({
  box,
}) => {
  const [a, b] = [1, 2].map((n) => {
    const session = record(box)
    session.call('same')
    session.call('log\u001b[2Jin', { password: `hunter${n}` }, { text: `\u009b${n}` })
    session.end()
    const tools = [{ name: 'search', description: `Version ${n}` }]
    writeFileSync(join(box.folder, `v${n}.json`), `\uFEFF${JSON.stringify({ tools }, null, 2)}`)
    return session.id
  })
  const [changed, ignored, catalogues, unknown] = await Promise.all([
    box.run('diff', a, b),
    box.run('diff', a, b, '--ignore', '**.password', '--ignore', 'result.text'),
    box.run('diff', 'v1.json', 'v2.json', '--json'),
    box.run('diff', 'v1.json', 'nothing'),
  ])
  expect([changed, ignored, catalogues, unknown].map(({ code }) => code)).toEqual([1, 0, 1, 2])
  expect(changed.stdout.split('\n')).toEqual([
    'changed tools/call log\\u001b[2Jin {"password":"••••••••"}',
    '    params.arguments.password: a different secret',
    '    result.text: "\\u009b1" → "\\u009b2"',
    '',
    '1 changed, 1 call the same.',
    '',
  ])
  expect(ignored.stdout).toBe('No differences: 2 calls the same.\n')
  expect(JSON.parse(catalogues.stdout)).toMatchObject({
    kind: 'changed',
    changes: [{ path: 'tools.search.description', after: '"Version 2"' }],
  })
  expect(unknown.stderr).toContain('"nothing"')
})

test('an export of `last` passes over a replay, and equals its session though a call is open', async ({
  box,
}) => {
  const { id, say } = record(box)
  say('client', { id: 1, method: 'tools/call', params: { name: 'slow' } })
  record(box, 'test', undefined, { replayOf: id }).call('other')
  await box.run('export', 'last', '-o', 'copy.sluice')
  expect(await box.run('diff', 'copy.sluice', id)).toMatchObject({ code: 0 })
  expect(await box.run('diff', 'copy.sluice', 'last')).toMatchObject({ code: 1 })
})
