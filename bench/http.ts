import { SLUICE } from '../e2e/support/sandbox.ts'
import { httpClient, stdioClient } from './client.ts'
import { listening } from './listening.ts'
import { benchFixture, callsPerSecond, compare, latency, megabytesOf, timed } from './measure.ts'
import { peer } from './peers.ts'

const sluice = (...args) => [process.execPath, SLUICE, ...args]
const stdioServer = benchFixture('server.js')
const urlAt = (port) => `http://127.0.0.1:${port}/mcp`

const upstream = async (box) => (await listening(box, (port) => benchFixture('server.js', port))).port

/** The peers are not asked for the large result: not all of them survive it. */
async function figuresOf({ client, pid }, withLarge) {
  await client.initialize()
  const figures = { latency: await latency(client, 1500) }
  await callsPerSecond(client, 3000)
  figures.memory = megabytesOf(pid)
  if (withLarge) figures.large = await timed(() => client.blob(50_000_000))
  return figures
}

const overHttp = (commandFor, withLarge) => async (box) => {
  const { port, pid } = await listening(box, await commandFor(box))
  return figuresOf({ client: httpClient(box, port), pid }, withLarge)
}

const bridged = (commandFor, withLarge) => async (box) =>
  figuresOf(stdioClient(box, commandFor(urlAt(await upstream(box)))), withLarge)

const bareProxy = (kind) =>
  overHttp(async (box) => {
    const upstreamPort = await upstream(box)
    return (port) => benchFixture('bare-proxy.js', kind, port, upstreamPort)
  })

export async function http(rounds) {
  const [remote, gateway, proxy] = ['mcp-remote', 'supergateway', 'mcp-proxy'].map(peer)
  const gatewayFlags = ['--outputTransport', 'streamableHttp', '--stateful', '--logLevel', 'none']
  const serverLine = stdioServer.map((word) => `"${word}"`).join(' ')
  const results = await compare(
    {
      'direct HTTP': overHttp(() => (port) => benchFixture('server.js', port), true),
      bridge: bridged((url) => sluice('--upstream', url), true),
      'mcp-remote': bridged((url) => [
        ...remote,
        url,
        '--allow-http',
        '--transport',
        'http-only',
        '--silent',
      ]),
      front: overHttp(
        () => (port) => sluice('--transport', 'http', '--port', port, '--', ...stdioServer),
        true,
      ),
      supergateway: overHttp(() => (port) => [
        ...gateway,
        '--stdio',
        serverLine,
        '--port',
        port,
        ...gatewayFlags,
      ]),
      'mcp-proxy': overHttp(() => (port) => [
        ...proxy,
        '--host',
        '127.0.0.1',
        '--port',
        port,
        '--',
        ...stdioServer,
      ]),
      'reverse proxy': overHttp(async (box) => {
        const url = urlAt(await upstream(box))
        return (port) => sluice('--transport', 'http', '--port', port, '--upstream', url)
      }, true),
      'bare HTTP proxy': bareProxy('http'),
      'TCP pipe': bareProxy('tcp'),
    },
    Math.ceil(rounds / 2),
  )
  const FIGURES = {
    latency: ['median latency', 'µs'],
    memory: ['peak memory', 'MB'],
    large: ['50 MB result', 'ms'],
  }
  const row = (mode, figure, name, atMost) => ({
    what: `${mode[0].toUpperCase()}${mode.slice(1)}: ${FIGURES[figure][0]}`,
    value: results[mode][figure],
    unit: FIGURES[figure][1],
    beside: { name, value: results[name][figure] },
    atMost,
  })
  return [
    row('bridge', 'latency', 'mcp-remote', 0.6),
    row('front', 'latency', 'supergateway', 0.8),
    row('reverse proxy', 'latency', 'direct HTTP', 2),
    row('reverse proxy', 'latency', 'bare HTTP proxy'),
    row('reverse proxy', 'latency', 'TCP pipe'),
    row('bridge', 'memory', 'mcp-remote', 0.5),
    row('front', 'memory', 'supergateway', 0.5),
    row('front', 'memory', 'mcp-proxy', 0.5),
    ...['bridge', 'front', 'reverse proxy'].map((mode) => row(mode, 'large', 'direct HTTP', 1.6)),
  ]
}
