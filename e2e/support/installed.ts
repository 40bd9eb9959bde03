// What any installed Sluice must be able to do.
import { existsSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:https'
import { join } from 'node:path'
import { expect } from 'vitest'
import { launcherFile } from '../../src/main/system/home.ts'
import { connectApi } from './api.ts'
import { official, script } from './sandbox.ts'
import { certificates, NO_PROXIES, started } from './web-services.ts'

/** A desktop client's PATH. */
export const BARE_PATH =
  process.platform === 'win32' ? `${process.env.SystemRoot}\\System32` : '/usr/bin:/bin'

const POLICY = `version: "1"
tools:
  echo:
    rules:
      - name: once
        rate_limit: 1/day
`

/** `sluice` is the command, and `env` is what it needs. Gives the API of its app, which is left running. */
export async function expectWorkingSluice(box, sluice, env = {}) {
  const start = (...args) => box.spawn([...sluice, ...args], { env })

  const server = start('--name', 'real', '--', ...official('everything'))
  await server.initialize()
  expect((await server.call('echo', { message: 'captured' })).result.content[0].text).toContain('captured')
  await server.end()

  const listing = start('calls', '--session', 'last', '--json')
  expect(await listing.end(), listing.stderr).toBe(0)
  expect(listing.lines.map((line) => JSON.parse(line))).toMatchObject([
    { method: 'initialize', status: 'ok' },
    { method: 'tools/call', status: 'ok' },
  ])

  // A name and an address get their certificates from different libraries.
  const { caFile, ...keys } = await certificates(box)
  const { port } = await started(
    box,
    createServer(keys, (_, response) => response.end('secure')),
  )
  const fetching = script(`for (const host of ['localhost', '127.0.0.1'])
    fetch('https://' + host + ':${port}').then((response) => response.text()).then(console.log)`)
  const caller = box.spawn([...sluice, 'mock', 'record', '--json', '--path', box.folder, '--', ...fetching], {
    env: { ...env, ...NO_PROXIES, NODE_EXTRA_CA_CERTS: caFile },
  })
  expect(await caller.end(), caller.stderr).toBe(0)
  expect([caller.stderr, JSON.parse(caller.lines[0])]).toMatchObject(['secure\nsecure\n', { mockCount: 2 }])

  const ui = start('ui', '--no-open')
  // Under an old Node it has a child, which must be gone before its files are.
  box.defer(() => ui.kill('SIGTERM'))
  const url = await ui.nextLine()
  const page = await (await fetch(url)).text()
  const code = await fetch(new URL(/<script[^>]* src="([^"]+)"/.exec(page)[1] + new URL(url).search, url))
  expect(code.headers.get('content-type')).toContain('javascript')
  expect(await code.text()).toContain('Start the demo')
  const api = await connectApi(box, url)
  const recorded = async () => JSON.stringify(await api.call('sessions.list'))
  expect(await recorded()).toContain('"real"')

  // The app has written its launcher. A rate limit needs the policy's libraries and the state store.
  const policy = join(box.folder, 'once.yaml')
  writeFileSync(policy, POLICY)
  await expect.poll(() => existsSync(launcherFile(box.home))).toBe(true)
  const guarded = box.spawn(
    [launcherFile(box.home), '--name', 'guarded', '-c', policy, '--', ...official('everything')],
    { env: { PATH: BARE_PATH, SLUICE_HOME: undefined } },
  )
  await guarded.initialize()
  expect((await guarded.call('echo', { message: 'first' })).result.isError).toBeFalsy()
  expect((await guarded.call('echo', { message: 'second' })).result.isError).toBe(true)
  await guarded.end()
  await expect.poll(recorded).toContain('"guarded"')
  return { ...api, recorded }
}
