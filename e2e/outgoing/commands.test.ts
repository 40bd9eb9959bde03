import { readdirSync, readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import { expect } from 'vitest'
import { mockUpstream } from '../support/mock-upstream.ts'
import { mockRecord, mockTest } from '../support/outgoing.ts'
import { script, SLUICE } from '../support/sandbox.ts'
import { isRunning, isWindows, test } from '../support/test.ts'

test('a recording is saved when its time is up, says if it saw nothing, and replaces no file', async ({
  box,
}) => {
  const [timed, failed, absent] = await Promise.all([
    mockRecord(box, script('setInterval(() => {}, 1000)'), ['--duration', '200ms']),
    mockRecord(box, script('process.exit(4)')),
    mockRecord(box, ['no-such-program']),
  ])
  expect(timed).toMatchObject({ code: 0, success: true, mockCount: 0, protocols: [], calls: [] })
  expect(timed.message).toMatch(/No outgoing call was seen.*time was up/)
  expect(failed.message).toContain('exited with 4')
  expect(absent).toMatchObject({ code: 1, success: false, mockFilePath: null, appExitCode: 127 })
  expect(readdirSync(join(box.folder, 'mocks')).toSorted()).toEqual(['no-calls-2.yaml', 'no-calls.yaml'])
  expect(await mockTest(box, timed.mockFilePath, script('process.exit(4)'))).toMatchObject({
    code: 1,
    success: false,
    mocksMissed: 0,
    appExitCode: 4,
  })
})

test.skipIf(isWindows)(
  'an interrupted recording is saved, and a program that will not go is ended',
  async ({ box }) => {
    const api = await mockUpstream(box, ({ json }) => json({ degrees: 21 }))
    const stubborn = script(`process.on('SIGINT', () => console.log('asked')); setInterval(() => {}, 1000)
    fetch('${api.origin}/weather').then((response) => response.text()).then(() => console.log(process.pid))`)
    const recording = box.start(['mock', 'record', '--', ...stubborn])
    const pid = Number(await recording.nextLine())
    recording.child.kill('SIGINT')
    expect(await recording.exited).toBe(0)
    expect(recording.lines).toEqual([String(pid), 'asked'])
    await expect.poll(() => isRunning(pid)).toBe(false)
    const [, file] = /Saved 1 call \(http\) to (.*\.yaml)\. The command was interrupted/.exec(
      recording.stderr,
    )
    expect(basename(file)).toBe('http-weather.yaml')
    expect(readFileSync(file, 'utf8')).toContain('21')
    expect(readdirSync(dirname(file))).toEqual([basename(file)])

    // The program kills Sluice itself, once there is a file.
    const impatient = script(`fetch('${api.origin}/weather').then((response) => response.text()).then(() => {
      process.on('SIGTERM', () => setInterval(() => {
        if (!require('fs').readdirSync('early').some((name) => require('fs').statSync('early/' + name).size)) return
        process.kill(process.ppid, 'SIGKILL')
        process.exit()
      }, 20))
      setInterval(() => {}, 1000)
      process.kill(process.ppid, 'SIGTERM')
    })`)
    expect((await box.run('mock', 'record', '--path', 'early', '--', ...impatient)).code).toBe('SIGKILL')
    expect(readFileSync(join(box.folder, 'early/http-weather.yaml'), 'utf8')).toContain('21')
  },
)

test('an MCP server is replayed offline, with its own calls answered from a mock', async ({ box }) => {
  const api = await mockUpstream(box, ({ path, send }) => send(200, `sunny in ${path.slice(1)}`))
  const server = script(`readline.createInterface(process.stdin).on('line', async (line) => {
    const { id, method, params } = JSON.parse(line)
    if (id === undefined) return
    const result = method === 'initialize'
      ? { protocolVersion: '2025-11-25', capabilities: { tools: {} }, serverInfo: { name: 'weather', version: '1' } }
      : { content: [{ type: 'text', text: await (await fetch('${api.origin}/' + params.name)).text() }] }
    console.log(JSON.stringify({ jsonrpc: '2.0', id, result }))
  })`)
  const mock = (...args) => [process.execPath, SLUICE, 'mock', ...args, '--', ...server]
  const live = box.start(['--', ...mock('record', '--path', 'mocks')])
  await live.initialize()
  expect((await live.call('Oslo')).result.content[0].text).toBe('sunny in Oslo')
  expect(await live.end()).toBe(0)
  api.close()

  const replay = await box.run('replay', 'last', '--yes', '--', ...mock('test', 'mocks/http-oslo.yaml'))
  expect(replay.code, replay.stdout + replay.stderr).toBe(0)
  expect(api.seen).toHaveLength(1)

  const shrugging = script(`fetch('${api.origin}/Bergen').catch(() => {})`)
  expect(await mockTest(box, 'mocks/http-oslo.yaml', shrugging, ['--fallback-on-miss'])).toMatchObject({
    success: false,
    appExitCode: 0,
    misses: [{ call: expect.stringContaining('/Bergen'), reason: expect.any(String) }],
  })
})
