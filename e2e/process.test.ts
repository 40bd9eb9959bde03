// The wrapped server runs, and ends, as it would have without Sluice.
import { once } from 'node:events'
import { chmodSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { delimiter, join } from 'node:path'
import { describe, expect } from 'vitest'
import { fixture, script, SLUICE } from './support/sandbox.ts'
import { isRunning, isWindows, test } from './support/test.ts'

const STUBBORN = `process.on('SIGTERM', () => {}); setInterval(() => {}, 1000); console.log(process.pid)`
const launcher = (after = '') =>
  script(
    `require('child_process').spawn(process.execPath, ['-e', ${JSON.stringify(STUBBORN)}], { stdio: 'inherit' }); ${after}`,
  )

const surroundings = async (peer) => JSON.parse((await peer.call('surroundings')).result.content[0].text)

test('the server gets exactly the environment, directory and arguments that the client gave', async ({
  box,
}) => {
  const args = ['a b', 'x&y', '50%', '', '--help', '--', '"q"']
  const options = { env: { DEMO_FLAG: 'on', ELECTRON_RUN_AS_NODE: '1' }, cwd: box.folder }
  const expected = await surroundings(box.spawn(fixture('raw-server.js', ...args), options))
  const actual = await surroundings(box.start(['--', ...fixture('raw-server.js', ...args)], options))
  expect(actual).toEqual({ ...expected, argv: args, pid: actual.pid })
  expect(await box.json('sessions')).toMatchObject([
    {
      command: fixture('raw-server.js', ...args),
      cwd: box.folder,
      path: process.env.PATH,
      endedAt: null,
      exitCode: null,
    },
  ])
})

test('a server that dies at the handshake gives its exit code and its last words', async ({ box }) => {
  const peer = box.start([
    '--',
    ...script(`process.stdin.once('data', () => { console.error('no config'); process.exit(23) })`),
  ])
  peer.send({ id: 1, method: 'initialize' })
  expect(await peer.exited).toBe(23)
  expect([peer.stdout.toString(), peer.stderr]).toEqual(['', 'no config\n'])
  expect(await box.json('sessions')).toMatchObject([{ exitCode: 23, endedAt: expect.any(String) }])
  expect(await box.json('calls')).toMatchObject([{ status: 'unanswered', durationMs: null }])
  expect((await box.json('frames', '--session', 'last'))[1]).toMatchObject({
    from: 'stderr',
    text: 'no config',
  })
})

test('a command that is not found is named, with the PATH searched, on stderr and in its session', async ({
  box,
}) => {
  const PATH = join(box.folder, 'bare')
  const peer = box.start(['--', 'no-such-server', '--stdio'], { env: { PATH } })
  expect(await peer.exited).toBe(127)
  const message = `Cannot start "no-such-server": command not found. PATH searched: ${PATH}`
  expect(peer.stderr).toBe(`sluice: ${message}\n`)
  expect(await box.json('sessions')).toMatchObject([
    { exitCode: 127, path: PATH, ending: { reason: 'spawn-failed', message } },
  ])
  expect(await box.json('frames', '--session', 'last')).toContainEqual(
    expect.objectContaining({ from: 'sluice', text: message }),
  )
})

test('a grandchild that ignores EOF and SIGTERM is not left behind', async ({ box }) => {
  const peer = box.start(['--', ...launcher()])
  const pid = Number(await peer.nextLine())
  await peer.end()
  await expect.poll(() => isRunning(pid)).toBe(false)
})

test('a server that is still writing after its input ended may finish', async ({ box }) => {
  const peer = box.start([
    '--',
    ...script(
      `let n = 0; const t = setInterval(() => { console.log(++n); if (n === 60) clearInterval(t) }, 50)`,
    ),
  ])
  await peer.nextLine()
  expect(await peer.end()).toBe(0)
  expect(peer.lines.at(-1)).toBe('60')
})

test('when the wrapper is killed outright, the server sees its input close', async ({ box }) => {
  const peer = box.start(['--', ...fixture('raw-server.js')])
  const { pid } = await surroundings(peer)
  await peer.kill()
  await expect.poll(() => isRunning(pid)).toBe(false)
})

test.runIf(isWindows)('a .cmd shim in a folder with spaces gets its arguments unchanged', async ({ box }) => {
  const args = ['a b', 'x&y', '50%']
  writeFileSync(
    join(box.folder, 'demo.cmd'),
    `@${fixture('raw-server.js')
      .map((word) => `"${word}"`)
      .join(' ')} %*\r\n`,
  )
  const peer = box.start(['--', 'demo', ...args], {
    env: { PATH: box.folder + delimiter + process.env.PATH },
  })
  expect((await surroundings(peer)).argv).toEqual(args)
})

describe.skipIf(isWindows)('on POSIX', () => {
  test('taken for Windows, the wrapper finds a .cmd shim by PATHEXT and hands it to cmd, escaped', async ({
    box,
  }) => {
    const [pretend, comspec] = [join(box.folder, 'pretend.cjs'), join(box.folder, 'cmd')]
    writeFileSync(pretend, `Object.defineProperty(process, 'platform', { value: 'win32' })`)
    writeFileSync(comspec, '#!/bin/sh\nprintf "%s\\n" "$@"\n', { mode: 0o755 })
    writeFileSync(join(box.folder, 'demo.CMD'), '@echo off\r\n', { mode: 0o755 })
    const env = { comspec, PATH: box.folder, PATHEXT: '.EXE;.CMD' }
    const peer = box.spawn([process.execPath, '--require', pretend, SLUICE, '--', 'demo', 'a b', 'x&y'], {
      env,
    })
    expect(await peer.end()).toBe(0)
    expect(peer.lines.at(-2)).toBe('/c')
    expect(peer.lines.at(-1)).toMatch(/sluice.*demo\.CMD.*"a\^* b\^*".*"x\^*&y\^*"/)
  })

  test.for(['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGUSR2'])(
    '%s reaches the server, whose exit code counts',
    async (signal, { box }) => {
      const server = script(
        `process.on('${signal}', () => { console.log('bye'); process.exit(5) }); process.stdin.resume(); console.log('up')`,
      )
      const peer = box.start(['--', ...server])
      await peer.nextLine()
      peer.child.kill(signal)
      expect(await peer.exited).toBe(5)
      expect(peer.lines).toEqual(['up', 'bye'])
    },
  )

  test('a signal to reload reaches the server alone, not its helpers', async ({ box }) => {
    const server = script(`const helper = require('child_process').spawn('cat')
      process.on('SIGHUP', () => helper.stdin.write('helper lives\\n')); helper.stdout.pipe(process.stdout)
      helper.on('exit', () => process.exit(1)); process.stdin.on('end', () => process.exit(0)).resume(); console.log('up')`)
    const peer = box.start(['--', ...server])
    await peer.nextLine()
    peer.child.kill('SIGHUP')
    expect(await peer.nextLine()).toBe('helper lives')
  })

  test('SIGTERM ends the wrapper though the client has stopped reading', async ({ box }) => {
    const peer = box.start(['--', 'yes'])
    await peer.nextLine()
    peer.child.stdout.removeAllListeners('data').pause()
    await peer.kill('SIGTERM')
    expect(peer.child.exitCode).toBe(143)
  })

  test('a server ended by a signal gives 128 + n', async ({ box }) => {
    const peer = box.start(['--', ...fixture('raw-server.js')])
    await peer.request('ping')
    peer.child.kill('SIGTERM')
    expect(await peer.exited).toBe(143)
    expect(await box.json('sessions')).toMatchObject([{ exitCode: 143, ending: { signal: 'SIGTERM' } }])
  })

  test('what an exiting launcher leaves behind is ended too', async ({ box }) => {
    const peer = box.start(['--', ...launcher(`process.on('SIGUSR2', () => process.exit(4))`)])
    const pid = Number(await peer.nextLine())
    const parent = Number(await box.spawn(['ps', '-o', 'ppid=', '-p', String(pid)]).nextLine())
    process.kill(parent, 'SIGUSR2')
    expect(await peer.exited).toBe(4)
    await expect.poll(() => isRunning(pid)).toBe(false)
  })

  test('when the client dies while something else holds its pipes, the wrapper ends', async ({ box }) => {
    const wrapper = JSON.stringify([SLUICE, '--', ...fixture('raw-server.js')])
    // The pipe that `cat` writes to stays open whatever becomes of the client.
    const client = script(
      `require('child_process').spawn(process.execPath, ${wrapper}, { stdio: 'inherit' }); console.log(process.pid)`,
    )
    const peer = box.spawn(['sh', '-c', 'cat | "$@"', 'sh', ...client])
    const clientPid = Number(await peer.nextLine())
    const { pid } = await surroundings(peer)
    process.kill(clientPid, 'SIGKILL')
    await expect.poll(() => isRunning(pid)).toBe(false)
    await expect.poll(() => box.json('sessions')).toMatchObject([{ exitCode: 0 }])
  })

  test('a server that closes its stdout and lives on is seen to', async ({ box }) => {
    const peer = box.start(['--', 'sh', '-c', 'exec >&-; cat >/dev/null; exit 6'])
    await once(peer.child.stdout, 'end')
    expect(await peer.end()).toBe(6)
  })

  test('a file that cannot be run, and one whose interpreter is missing, each say so', async ({ box }) => {
    const file = join(box.folder, 'server')
    writeFileSync(file, '#!/no/such/python\n')
    expect(await box.run('--', file)).toMatchObject({
      code: 126,
      stderr: expect.stringContaining('not executable'),
    })
    chmodSync(file, 0o755)
    expect(await box.run('--', file)).toMatchObject({
      code: 127,
      stderr: expect.stringContaining('interpreter'),
    })
  })
})

test('the wrapper loads nothing that it does not need', async ({ box }) => {
  const [spy, report] = [join(box.folder, 'spy.cjs'), join(box.folder, 'loaded')]
  mkdirSync(box.home)
  writeFileSync(
    spy,
    `const loaded = []
    require('module').registerHooks({ load: (url, context, next) => (loaded.push(url), next(url, context)) })
    process.on('exit', () => require('fs').writeFileSync(${JSON.stringify(report)}, [...loaded, ...process.moduleLoadList].join('\\n')))`,
  )
  await box.spawn([process.execPath, '--require', spy, SLUICE, '--name', 'x', '--', ...script('')]).end()
  const loaded = readFileSync(report, 'utf8').split('\n')
  const heavy =
    /node_modules\/(?!cross-spawn|which|isexe|path-key|shebang)|chunks\/zod|NativeModule (https?|tls|crypto|zlib)$/
  expect(loaded.some((name) => name.endsWith('cli.js'))).toBe(true)
  expect(loaded.filter((name) => heavy.test(name))).toEqual([])
})
