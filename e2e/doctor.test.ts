// Real servers, broken and healthy, behind the wrapper and under `sluice doctor`.
import { existsSync, mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { describe, expect } from 'vitest'
import { tryServer } from '../src/main/diagnose/trial.ts'
import { ScanTransport } from '../src/main/policy/scan-transport.ts'
import { codesOf, faultsIn, INITIALIZE } from './support/faults.ts'
import { fixture } from './support/sandbox.ts'
import { modernClient } from './support/sdk.ts'
import { eventually, isRunning, isWindows, test } from './support/test.ts'

const like = (pattern) => expect.stringMatching(pattern)
const broken = (...fault) => fixture('broken-server.js', ...fault)
const linesOf = (stdout) =>
  stdout
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))

/** Runs a command as the wrapper would, but from this process. Resolves when it has ended or `isDone`. */
async function start(box, name, server, isDone = () => false) {
  const transport = new ScanTransport({ ...server, recording: { home: box.home, name } })
  box.defer(() => transport.close())
  await transport.start()
  await transport.send({ jsonrpc: '2.0', ...INITIALIZE })
  await eventually(() => transport.failure ?? isDone())
}

describe.concurrent('diagnosis of real servers', () => {
  test('each broken server gets its own finding', async ({ box }) => {
    const faults = faultsIn(box)
    const expected = {
      glued: ['stdout-noise', /shares a line/],
      pretty: ['wrong-framing', /several lines/],
      'content-length': ['wrong-framing', /Content-Length/],
      'no-newline': ['handshake-unanswered', /no newline/],
      latin1: ['invalid-utf8', /not UTF-8/],
      quits: ['server-exited', /code 0 before/],
      refuses: ['no-common-revision', /offers 2024-10-07/],
      future: ['no-common-revision', /offers 2031-01-01/],
    }
    await Promise.all(
      Object.entries(expected).map(async ([server, [code, message]]) => {
        const found = () =>
          faults({ server, after: 4000 }).find((each) => each.code === code && message.test(each.message))
        await start(box, server, { command: broken(server) }, found)
        expect(found(), server).toMatchObject({ severity: 'error', fix: like(/\w/) })
      }),
    )
  })

  test.for(['glued', 'pretty', 'content-length', 'no-newline'])(
    'a trial does not wait out its time after a reply that is %s',
    async (fault) => {
      const limits = { timeoutMs: 3_600_000, signal: new AbortController().signal }
      const { findings } = await tryServer({ command: broken(fault) }, fault, limits)
      expect(codesOf(findings)).toContain('handshake-unanswered')
      expect(codesOf(findings)).not.toContain('server-exited')
    },
  )

  test.skipIf(isWindows)('each reason for not starting is told apart', async ({ box }) => {
    const file = (path, text, mode = 0o755) => {
      mkdirSync(dirname(join(box.folder, path)), { recursive: true })
      writeFileSync(join(box.folder, path), text, { mode })
      return join(box.folder, path)
    }
    const cases = [
      [['node'], /in no folder of the PATH/, /absolute path: \/.*\/node$/],
      [['no-such-brewer'], /Nor is it in the usual places/, /Install "no-such-brewer"/],
      [['node server.js --fast'], /taken as the name/, /"command": "node", "args": \["server.js","--fast"\]/],
      [[join(box.folder, 'gone/node')], /gone\/node does not exist/, /absolute path: \/.*\/node$/],
      [['~/gone'], /not expanded/, /Correct the path/],
      [[box.folder], /is a folder/, /first argument/],
      [[file('plain', '#!/bin/sh\n', 0o644)], /not executable/, /chmod \+x ".*plain"/],
      [[file('moved', '#!/gone/bin/sh\n')], /interpreter \/gone\/bin\/sh/, /#!\/.*sh/],
      [[file('crlf', '#!/bin/sh\r\n')], /Windows line endings/, /LF/],
      [[file('crlf-env', '#!/usr/bin/env node\r\n')], /Windows line endings/, /LF/],
      [[file('script', '#!/usr/bin/env node\n')], /needs "node"/, /"PATH": "\/.*:\/nowhere"/],
      [['/bin/sh', '-c', 'no-such-brewer'], /needs "no-such-brewer"/, /Install/],
      [[process.execPath], /working directory .*gone does not exist/, /Create it/, join(box.folder, 'gone')],
    ]
    const faults = faultsIn(box)
    for (const [index, [command, message, fix, cwd = box.folder]] of cases.entries()) {
      await start(box, `case${index}`, { command, cwd, env: { PATH: '/nowhere' } })
      const findings = faults({ server: `case${index}` })
      expect(findings, command.join()).toMatchObject([
        { code: 'spawn-failed', message: like(message), fix: like(fix) },
      ])
      expect(findings[0].evidence).toContainEqual({ label: "The client's PATH", text: '/nowhere' })
    }
  })

  test('a client that probes and falls back is healthy, and one that cannot is not', async ({ box }) => {
    const connect = (name, mode) => modernClient(box, box.wrapped(broken(), '--name', name), 'client', mode)
    await Promise.all([
      connect('auto', 'auto').then((client) => client.close()),
      expect(connect('pinned', { pin: '2026-07-28' })).rejects.toThrow(/2026-07-28/),
    ])
    const errors = faultsIn(box)({ after: 60_000 }).filter(({ code }) => code !== 'handshake-slow')
    expect(errors).toMatchObject([{ server: 'pinned', code: 'no-common-revision', side: 'server' }])
  })

  test("doctor explains each server's latest session", async ({ box }) => {
    const run = async (name, command, act) => {
      const peer = box.start(['--name', name, '--', ...command])
      await peer.initialize()
      await act(peer)
    }
    const crash = (peer) => (
      peer.send({ id: 9, method: 'tools/call', params: { name: 'brew' } }),
      peer.exited
    )
    await Promise.all([
      run('mended', broken(), crash).then(() => run('mended', broken(), (peer) => peer.end())),
      run('noisy', broken('banner'), crash),
    ])
    const [all, json] = await Promise.all([box.run('doctor'), box.run('doctor', '--json')])
    expect(all).toMatchObject({ code: 1, stdout: like(/exited with code 9 with 1 call unanswered/) })
    expect(all.stdout).toContain('\\u001b[32mwarming up')
    expect(all.stdout).toMatch(/^mended \(session/m)
    const errors = linesOf(json.stdout).filter(({ severity }) => severity === 'error')
    expect(errors).toMatchObject([
      {
        server: 'noisy',
        code: 'stdout-noise',
        count: 2,
        message: like(/stdout/),
        fix: like(/console\.error/),
      },
      { server: 'noisy', code: 'server-exited', lastAt: like(/^\d{4}-/) },
    ])
  })

  test('doctor tries a server, calls no tool, and leaves nothing behind', async ({ box }) => {
    const scratch = join(box.folder, 'tmp')
    mkdirSync(scratch)
    Object.assign(box.env, { TMPDIR: scratch, TEMP: scratch })
    const [healthy, crashes, unlisted, silent] = await Promise.all([
      box.run('doctor', '--', ...broken()),
      box.run('doctor', '--json', '--', ...broken('crashes')),
      box.run('doctor', '--json', '--', ...broken('no-list')),
      box.run('doctor', '--json', '--timeout', '1s', '--', ...broken('silent')),
    ])
    expect(healthy).toMatchObject({ code: 0, stdout: like(/café speaks MCP 2025-11-25\n {2}1 tool: brew/) })
    expect([crashes, unlisted, silent].map(({ code, stdout }) => [code, linesOf(stdout)[0].code])).toEqual([
      [1, 'server-exited'],
      [1, 'trial-failed'],
      [1, 'handshake-unanswered'],
    ])
    expect(linesOf(crashes.stdout)[0].fix).toContain('WEATHER_API_KEY')
    // On a busy machine it may be stopped before it has said its pid.
    const pids = [...silent.stdout.matchAll(/pid (\d+)/g)].map(([, pid]) => Number(pid))
    expect(pids.filter(isRunning)).toEqual([])
    expect([existsSync(box.home), readdirSync(scratch)]).toEqual([false, []])
    expect(codesOf(linesOf(silent.stdout))).toHaveLength(1)
  })

  test('wrong usage exits with 2', async ({ box }) => {
    const runs = await Promise.all(
      [['last'], ['--timeout', '5s'], ['--session', 'last', '--', 'x']].map((args) =>
        box.run('doctor', ...args),
      ),
    )
    expect(runs).toMatchObject(
      [/Put --/, /--timeout is for/, /not both/].map((text) => ({ code: 2, stderr: like(text) })),
    )
  })
})
