import { SLUICE } from '../e2e/support/sandbox.ts'
import { stdioClient } from './client.ts'
import { benchFixture, callsPerSecond, compare, latency, median, megabytesOf, timed } from './measure.ts'

const server = benchFixture('server.js')

const through = (command) => async (box) => {
  let peer
  const start = await timed(() => (peer = stdioClient(box, command)).client.initialize())
  const figures = { start, latency: await latency(peer.client), rate: await callsPerSecond(peer.client) }
  const memory = megabytesOf(peer.pid)
  const large = []
  for (let count = 0; count < 3; count++) large.push(await timed(() => peer.client.blob(10_000_000)))
  return { ...figures, memory, large: median(large) }
}

export async function wrapper(rounds) {
  const { pipe, sluice } = await compare(
    {
      pipe: through(benchFixture('plain-pipe.js', ...server)),
      sluice: through([process.execPath, SLUICE, '--', ...server]),
    },
    rounds,
  )
  const row = (what, figure, unit, target) => ({
    what: `Wrapper: ${what}`,
    value: sluice[figure],
    unit,
    beside: { name: 'plain pipe', value: pipe[figure] },
    ...target,
  })
  return [
    row('median latency, 200-byte call', 'latency', 'µs', { atMost: 1.15 }),
    row('calls a second, 64 in flight', 'rate', '/s', { atLeast: 0.8 }),
    row('10 MB result', 'large', 'ms', { atMost: 1.25 }),
    row('start to handshake', 'start', 'ms', { atMost: 1.5 }),
    row('peak memory', 'memory', 'MB', { atMost: 1.3 }),
  ]
}
