import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { describe, expect } from 'vitest'
import { record } from './support/recording.ts'
import { fixture, ROOT, SLUICE } from './support/sandbox.ts'
import { test } from './support/test.ts'

test('--version, and --help with examples on every command', async ({ box }) => {
  const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'))
  expect(await box.run('--version')).toEqual({ code: 0, stdout: `${version}\n`, stderr: '' })
  const help = await box.run('--help')
  expect(help.stdout).toContain('--filter-stdout')
  const commands = [
    ...help.stdout
      .split('Commands:')[1]
      .split('\n\n')[0]
      .matchAll(/^ {2}(?!help)([a-z]+)/gm),
  ].map(([, name]) => name)
  expect(commands).toEqual(expect.arrayContaining(['ui', 'sessions', 'calls', 'frames']))
  for (const result of await Promise.all(commands.map((name) => box.run(name, '--help'))))
    expect(result).toMatchObject({ code: 0, stdout: expect.stringMatching(/Examples:\n {2}sluice/) })
})

test.for([
  [['--'], 2, 'Give the server'],
  [['--name', 'x', 'node', 'server.js'], 2, 'goes after "--"'],
  [['--nmae', 'x', '--', 'node'], 2, 'no flag --nmae'],
  [['--name', '--', 'node'], 2, '--name needs a value'],
  [['--log-level', 'loud', '--', 'node'], 2, 'debug, info, warn, error'],
  [['sesions'], 2, 'Did you mean sessions'],
  [['frames'], 2, '--session'],
  [['calls', '--limit', 'few'], 2, 'whole number'],
  [['calls', '--filter', 'a (b'], 2, 'never closed.\n  a (b\n    ^'],
  [['calls', '--session', 'last'], 1, 'No session has been recorded'],
  [['frames', '--session', 'ffff'], 1, 'no session "ffff"'],
])('sluice %j fails with %i', async ([args, code, message], { box }) => {
  const result = await box.run(...args)
  expect(result).toEqual({ code, stdout: '', stderr: expect.stringContaining(message) })
  expect(result.stderr).not.toMatch(/^\s+at /m)
})

test('sessions are newest first, calls oldest first, and both can be narrowed', async ({ box }) => {
  const [first, second] = [record(box, 'first'), record(box, 'second')]
  second.call('one')
  first.call('two', {}, { isError: true, content: [{ type: 'text', text: 'No such file' }] })
  second.call('three')
  first.end()
  const names = async (...args) => (await box.json(...args)).map(({ name }) => name)
  expect(await names('sessions')).toEqual(['second', 'first'])
  expect(await names('calls')).toEqual(['one', 'two', 'three'])
  expect(await names('calls', '--limit', '2')).toEqual(['one', 'two'])
  expect(await names('calls', '--session', 'last')).toEqual(['one', 'three'])
  expect(await names('calls', '--session', first.id.slice(0, 8))).toEqual(['two'])
  expect((await box.run('calls', '--count', '--filter', '-status:error')).stdout).toBe('2\n')
  expect((await box.run('calls')).stdout).toMatch(/ one {}\n.* error .* two \[No such file\] {}\n/)
  expect((await box.run('sessions')).stdout).toMatch(/^ID +NAME.*\n.*second.*live\n.*first.*exit 0\n$/)
})

test('--follow prints each call once, when it is over', async ({ box }) => {
  const { call, say } = record(box)
  call('past')
  say('client', { id: 'slow', method: 'tools/call', params: { name: 'slow' } })
  const follower = box.start(['calls', '--follow', '--json', '--limit', '3', '--filter', '-tool:skipped'])
  await follower.nextLine()
  call('skipped')
  call('new')
  await follower.nextLine()
  say('server', { id: 'slow', result: {} })
  expect(await follower.exited).toBe(0)
  expect(follower.lines.map((line) => JSON.parse(line))).toMatchObject(
    ['past', 'new', 'slow'].map((name) => ({ name, status: 'ok' })),
  )
})

test('what a server sends cannot drive the terminal', async ({ box }) => {
  const { call, recorder } = record(box, 'name\u001b[2J')
  call('tool\u001b]0;title\u0007\u009b\u202e')
  recorder.chunk('stderr', Buffer.from('\u001b[31mred\r\u0008\n'))
  for (const command of [
    ['sessions'],
    ['calls'],
    ['calls', '--json'],
    ['frames', '-s', 'last', '--reveal'],
  ]) {
    const { stdout } = await box.run(...command)
    expect(stdout).toContain('\\u001b')
    expect(stdout.replaceAll('\n', '')).not.toMatch(/[\p{Cc}\u202e]/u)
  }
})

const oldNode = process.env.PATH.split(delimiter)
  .map((folder) => join(folder, 'node'))
  .find((file) => existsSync(file) && Number(spawnSync(file, ['-p', 'process.versions.napi']).stdout) < 10)

describe.skipIf(!oldNode)('on a Node too old for SQLite (if one is on PATH)', () => {
  test("the wrapper runs as it is, and reading runs under a newer Node, which stays off the server's PATH", async ({
    box,
  }) => {
    const env = { PATH: '/usr/bin:/bin' }
    const peer = box.spawn([oldNode, SLUICE, '--', ...fixture('raw-server.js')], { env })
    expect(JSON.parse((await peer.call('surroundings')).result.content[0].text).env.PATH).toBe(env.PATH)
    const reader = box.spawn([oldNode, SLUICE, 'calls', '--count'], { env })
    expect([await reader.end(), reader.lines, reader.stderr]).toEqual([0, ['1'], ''])
    expect(await box.spawn([oldNode, SLUICE, 'calls', '--nonsense']).end()).toBe(2)
  })

  test('killing the launcher ends the app that it started', async ({ box }) => {
    const app = box.spawn([oldNode, SLUICE, 'ui', '--no-open'])
    const url = await app.nextLine()
    await app.kill()
    await app.exited
    await expect(fetch(url)).rejects.toThrow('fetch failed')
  })
})
