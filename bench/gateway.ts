import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { SLUICE } from '../e2e/support/sandbox.ts'
import { httpClient, stdioClient } from './client.ts'
import { listening } from './listening.ts'
import { benchFixture, compare, latency } from './measure.ts'
import { peer } from './peers.ts'

const PEER = 'my-cool-proxy'
const CALLS = 400
const TEXT = 'x'.repeat(102)
const SCRIPT = `result(bench.echo({ text = "${TEXT}" }):await())`
const [command, ...args] = benchFixture('server.js')

/** Both gateways read the same file. */
function configFor(box, transport, port) {
  const file = join(box.folder, 'gateway.json')
  const listener = port && { host: '127.0.0.1', port: Number(port) }
  const mcpClients = { bench: { type: 'stdio', command, args } }
  writeFileSync(file, JSON.stringify({ transport, ...listener, mcpClients }))
  box.env.CONFIG_PATH = file
  return file
}

async function scriptLatency(client) {
  await client.initialize()
  async function echo() {
    const { content, isError } = await client.request('tools/call', {
      name: 'execute',
      arguments: { script: SCRIPT },
    })
    if (isError || !content[0].text.includes(TEXT)) throw new Error(`The script gave: ${content[0].text}`)
  }
  // The peer answers before it has reached its servers, and lets a script call only tools that were looked up.
  const lookUp = { name: 'tool-details', arguments: { luaServerName: 'bench', luaToolName: 'echo' } }
  for (let tries = 0; tries < 100 && (await client.request('tools/call', lookUp)).isError; tries++)
    await sleep(100)
  return { latency: await latency({ echo }, CALLS) }
}

const THROUGH = {
  stdio: (commandFor) => (box) => {
    const { client, pid } = stdioClient(box, commandFor(configFor(box, 'stdio')))
    // The peer outlives the end of its input.
    return scriptLatency(client).finally(() => process.kill(pid))
  },
  HTTP: (commandFor) => async (box) => {
    const { port } = await listening(box, (free) => commandFor(configFor(box, 'http', free)))
    return scriptLatency(httpClient(box, port))
  },
}

async function direct(box) {
  const { client } = stdioClient(box, [command, ...args])
  await client.initialize()
  return { latency: await latency(client, CALLS) }
}

export async function gateway(rounds) {
  const other = peer(`@karashiiro/${PEER}`)
  const contenders = Object.entries(THROUGH).flatMap(([transport, through]) => [
    [transport, through((file) => [process.execPath, SLUICE, 'gateway', '--config', file])],
    [`${PEER} ${transport}`, through(() => other)],
  ])
  const results = await compare({ direct, ...Object.fromEntries(contenders) }, Math.ceil(rounds / 2))
  const ms = (name) => results[name].latency / 1000
  return Object.keys(THROUGH).flatMap((transport) => [
    {
      what: `Gateway on ${transport}: what a one-call script adds`,
      value: ms(transport) - ms('direct'),
      unit: 'ms',
      atMost: 5,
    },
    {
      what: `Gateway on ${transport}: a one-call script`,
      value: ms(transport),
      unit: 'ms',
      beside: { name: PEER, value: ms(`${PEER} ${transport}`) },
      atMost: 1,
    },
  ])
}
