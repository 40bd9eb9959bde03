import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect } from 'vitest'
import { INITIALIZE, stage } from '../../../../e2e/support/faults.ts'
import { test } from '../../../../e2e/support/test.ts'
import { findCommand } from './find-command.ts'
import { crashAdvice, stallAdvice } from './stderr.ts'

test.for([
  [[0, 'eof'], 'idle', []],
  [[0, 'eof'], 'busy', []],
  [[143, 'signal', 'SIGTERM'], 'busy', []],
  [[1, 'signal'], 'idle', []],
  [[0, 'eof'], 'greeted', ['warning', /closed stdin at once/]],
  [[1, 'eof'], 'idle', ['warning', /code 1 as it shut down/]],
  [[1, 'eof'], 'greeted', ['error', /code 1 before/]],
  [[0], 'idle', ['warning', /still connected/]],
  [[0], 'greeted', ['error', /code 0 before/]],
  [[0], 'busy', ['error', /code 0 with 1 call unanswered/]],
  [[137, null, 'SIGKILL'], 'idle', ['error', /ended by SIGKILL/]],
])('exit %j', ([exit, state, [severity, message]], { box }) => {
  const session = stage(box).begin()
  if (state === 'greeted') session.say('client', INITIALIZE)
  else session.greet()
  if (state === 'busy') session.ask(1, 'work')
  session.exit(...exit)
  expect(session.faults()).toMatchObject(
    severity ? [{ code: 'server-exited', severity, message: expect.stringMatching(message) }] : [],
  )
})

test('three failed starts in a row are a loop', ({ box }) => {
  const { begin, pass } = stage(box)
  const loopsAfter = (name, codes, pause) => {
    const sessions = codes.map((code) => {
      const session = begin({ name }).greet()
      session.exit(code, code ? null : 'eof')
      pass(pause)
      return session
    })
    return sessions[0].codes().filter((code) => code === 'restart-loop').length
  }
  expect([
    loopsAfter('a', [1, 1, 1], 1),
    loopsAfter('b', [1, 1, 0, 1], 1),
    loopsAfter('c', [1, 1, 1], 90),
  ]).toEqual([1, 0, 0])
})

test('common causes on stderr are named', () => {
  const cases = [
    [crashAdvice, "Error [ERR_MODULE_NOT_FOUND]: Cannot find package 'zod' imported from /a.js", /"zod"/],
    [crashAdvice, "Error: Cannot find module '/srv/build/index.js'", /file \/srv\/build\/index.js/],
    [crashAdvice, "ModuleNotFoundError: No module named 'mcp'", /no module "mcp"/],
    [crashAdvice, "KeyError: 'GITHUB_TOKEN'", /variable GITHUB_TOKEN/],
    [crashAdvice, 'Missing required environment variable: DB_URL', /variable DB_URL/],
    [crashAdvice, 'Error: listen EADDRINUSE: address already in use :::3001', /Port 3001/],
    [crashAdvice, 'Error: listen EADDRINUSE: address already in use 127.0.0.1:3001', /Port 3001/],
    [stallAdvice, 'Uvicorn running on http://127.0.0.1:8000', /HTTP server/],
    [stallAdvice, 'Password for admin: ', /asking a question/],
  ]
  for (const [advice, stderr, expected] of cases) expect(advice(stderr)).toMatch(expected)
  expect(stallAdvice('Weather server running on stdio')).toBeUndefined()
  expect(crashAdvice("code: 'ERR_INVALID_ARG_TYPE' must be a string")).toBeUndefined()
})

test('a command is found under version managers, the newest first, and through PATHEXT', ({ box }) => {
  const install = (path) => {
    const file = join(box.folder, path)
    mkdirSync(dirname(file), { recursive: true })
    writeFileSync(file, '', { mode: 0o755 })
    return file
  }
  const [nine, twenty] = ['v9.0.0', 'v20.1.0'].map((version) =>
    install(`.nvm/versions/node/${version}/bin/brewer`),
  )
  const [own, shim] = [install('own/brewer'), install('Roaming/npm/brewer.cmd')]
  install('Roaming/npm/brewer')
  const machine = { isWindows: false, home: box.folder, env: { PATH: dirname(own) } }
  expect(findCommand('brewer', machine)).toEqual([own, twenty, nine])
  const env = { APPDATA: join(box.folder, 'Roaming'), PATHEXT: '.EXE;.CMD' }
  expect(findCommand('brewer', { ...machine, isWindows: true, env })).toEqual([shim])
})
