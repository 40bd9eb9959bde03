import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { pathToFileURL } from 'node:url'
import { expect } from 'vitest'
import { GatewayThread } from '../../src/main/service/gateway-thread.ts'
import { StoreThread } from '../../src/main/service/store-thread.ts'
import { gatewayFile } from '../../src/main/system/home.ts'
import { fixture } from '../support/sandbox.ts'
import { installation } from '../support/state.ts'
import { eventually, isRunning, test } from '../support/test.ts'

/** The real worker, which a script of one word brings down. As when out of memory, it cannot tidy up. */
const FRAGILE_WORKER = `
import { parentPort } from 'node:worker_threads'
import ${JSON.stringify(pathToFileURL(installation.gatewayWorker).href)}
parentPort.on('message', ({ input }) => {
  if (input?.script !== 'crash') return
  process.removeAllListeners('exit')
  throw new Error('out of luck')
})`

/** Makes a server outlive its input, so that only a signal ends it. */
const STUBBORNNESS = `
require('node:fs').writeFileSync(__filename + '.pid', String(process.pid))
setInterval(() => {}, 1000)`

test('a crash of the hosted gateway fails its scripts, ends its servers and sessions, and frees its port', async ({
  box,
}) => {
  const [gatewayWorker, preload] = [join(box.folder, 'worker.mjs'), join(box.folder, 'stubborn.cjs')]
  writeFileSync(gatewayWorker, FRAGILE_WORKER)
  writeFileSync(preload, STUBBORNNESS)
  const [command, ...args] = fixture('modern-server.js')
  const desk = { command, args: ['--require', preload, ...args] }
  mkdirSync(box.home, { recursive: true })
  writeFileSync(gatewayFile(box.home), JSON.stringify({ port: 0, mcpClients: { desk } }))
  const thread = new GatewayThread(box.home, { ...installation, gatewayWorker }, () => {})
  box.defer(() => thread.close())
  const call = async (method, input = {}) => thread.handlers[`gateway.${method}`](input)
  const run = (script) => call('run', { id: script, script })

  const store = new StoreThread(
    installation.storeWorker,
    box.home,
    () => {},
    () => {},
  )
  box.defer(() => store.close())
  const endings = async () => (await store.handlers['sessions.list']({})).map(({ ending }) => ending?.reason)

  const { url } = await call('start')
  expect(await run('result(desk.add({ a = 2, b = 40 }):await())')).toContain('{"sum":42}')
  const pid = Number(readFileSync(`${preload}.pid`, 'utf8'))
  expect(isRunning(pid)).toBe(true)
  await expect.poll(endings).toEqual([undefined, undefined])

  const problem = 'The gateway stopped unexpectedly (out of luck).'
  const outcomes = await Promise.allSettled([run('while true do end'), run('crash')])
  expect(outcomes.map(({ reason }) => reason?.message)).toEqual([problem, problem])
  expect(await call('status')).toMatchObject({ state: 'failed', problem, url: null })
  await eventually(() => !isRunning(pid))
  await expect.poll(endings).toEqual(['lost', 'lost'])

  expect(await call('start')).toMatchObject({ state: 'running', url })
  expect(await run('result("back")')).toContain('back')
})
