// When trouble ends, what it broke comes back by itself. `npm run soak` does the same to real processes.
import { spawnSync } from 'node:child_process'
import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect, vi } from 'vitest'
import { Control } from '../src/main/control/control.ts'
import { entryFile } from '../src/main/control/entry.ts'
import { Routes } from '../src/main/routes/routes.ts'
import { GatewayThread } from '../src/main/service/gateway-thread.ts'
import { keepLauncher } from '../src/main/service/launcher-keeper.ts'
import { replaceFile } from '../src/main/system/files.ts'
import { gatewayFile, launcherFile } from '../src/main/system/home.ts'
import { createLog } from '../src/main/system/log.ts'
import { bindingModes } from './support/modes.ts'
import { record } from './support/recording.ts'
import { fixture, ROOT } from './support/sandbox.ts'
import { installation } from './support/state.ts'
import { isWindows, test } from './support/test.ts'

/** Waits for `look` to give `expected`, with the app's timers running fast. */
function hurried(box) {
  vi.useFakeTimers({ toFake: ['setInterval', 'clearInterval'] })
  box.defer(() => vi.useRealTimers())
  return (look, expected) => expect.poll(() => (vi.advanceTimersByTime(2000), look())).toEqual(expected)
}

test.skipIf(isWindows)(
  'the launcher and the way to a live session return with the data folder',
  async ({ box }) => {
    const [until, notices] = [hurried(box), []]
    writeFileSync(box.home, 'a file in the way')
    const launcher = keepLauncher(box.home, installation, (now) => notices.push(now.length))
    const [control, { id, recorder }] = [
      new Control(
        box.home,
        createLog('error', () => {}),
      ),
      record(box),
    ]
    box.defer(() => Promise.resolve(control.close()).then(() => launcher.close()))
    control.attach({ recorder, relay: { closed: new Promise(() => {}) } })
    await until(() => notices, [1])
    const isReachable = () => existsSync(JSON.parse(readFileSync(entryFile(box.home, id), 'utf8')).address)
    for (let round = 0; round < 2; round++) {
      rmSync(box.home, { recursive: true })
      await until(() => (recorder.note('traffic'), isReachable() && existsSync(launcherFile(box.home))), true)
      await until(() => notices, [1, 0])
    }
  },
)

test("a second app follows the first one's changes, and takes its ports over", async ({ box }) => {
  const until = hurried(box)
  const [command, ...args] = fixture('modern-server.js')
  replaceFile(gatewayFile(box.home), JSON.stringify({ port: 0, mcpClients: { desk: { command, args } } }))
  const launch = () => {
    const app = { states: [], gatewayState: 'stopped' }
    app.routes = new Routes(box.home, installation, (all) => (app.states = all.map(({ state }) => state)))
    app.gateway = new GatewayThread(box.home, installation, ({ data }) => (app.gatewayState = data.state))
    app.close = () => Promise.all([app.routes.close(), app.gateway.close()])
    box.defer(app.close)
    return app
  }
  const first = launch()
  await first.routes.save({
    name: 'desk',
    transport: 'http',
    port: 0,
    server: { kind: 'command', command: [command], env: {} },
  })
  await first.gateway.handlers['gateway.start']({})
  const second = launch()
  const states = () => [...second.states, second.gatewayState]
  await until(states, ['failed', 'failed'])
  await first.close()
  await until(states, ['running', 'running'])
  await first.routes.setRunning('desk', false)
  await first.gateway.handlers['gateway.stop']({})
  await until(states, ['stopped', 'stopped'])
})

const sourceOf = (path) => JSON.stringify(pathToFileURL(join(ROOT, 'src/main', path)).href)
const READ_ONLY_FOR_A_WHILE = `
import { execFileSync } from 'node:child_process'
import { SqliteState } from ${sourceOf('state/sqlite.ts')}
import { Store } from ${sourceOf('store/store.ts')}
const home = process.env.SLUICE_HOME
const open = () => [new Store(home, 0), new SqliteState(home + '/state.db', ''), new SqliteState(home + '/state.db', '')]
const write = async ([store, ...states]) => {
  const revise = async () => store.use((db) => db.run('UPDATE counters SET revision = revision + 1'))
  const outcomes = await Promise.allSettled([revise(), ...states.map((state) => state.release([{ key: 'x', amount: 1 }]))])
  console.log(outcomes.map(({ status }) => status).join())
}
const files = ['sluice.db', 'state.db'].map((name) => home + '/' + name)
const first = open()
await write(first)
for (const each of first) await each.close()
const second = open()
for (const mode of ['a-w', 'u+w']) {
  execFileSync('chmod', mode === 'a-w' ? [mode, ...files] : ['-R', mode, home])
  await write(second)
}`

test.skipIf(!bindingModes())('a database that was opened read-only is written once it can be', ({ box }) => {
  const [file, ...args] = [
    ...bindingModes(),
    process.execPath,
    '--input-type=module',
    '-e',
    READ_ONLY_FOR_A_WHILE,
  ]
  const { stdout, stderr } = spawnSync(file, args, { env: box.env, encoding: 'utf8' })
  const all = (status) => `${status},${status},${status}\n`
  expect(stdout, stderr).toBe(all('fulfilled') + all('rejected') + all('fulfilled'))
})
