import { SLUICE } from '../e2e/support/sandbox.ts'
import { stdioClient } from './client.ts'
import { benchFixture, callsPerSecond, compare, timed } from './measure.ts'

const CALLS = 150_000

/** A whole `sluice calls --count` over a journal that nothing has read, its start included. */
async function catchUp(box) {
  const { client, close } = stdioClient(box, [process.execPath, SLUICE, '--', ...benchFixture('server.js')])
  await callsPerSecond(client, CALLS)
  await close()
  const ms = await timed(async () => {
    const { stdout } = await box.run('calls', '--count')
    if (Number(stdout) !== CALLS) throw new Error(`The store has ${stdout.trim()} of ${CALLS} calls.`)
  })
  return { rate: (2 * CALLS * 1000) / ms }
}

export async function ingest(rounds) {
  const { sluice } = await compare({ sluice: catchUp }, Math.min(rounds, 3))
  return [{ what: 'Ingest: frames a second', value: sluice.rate, unit: '/s', atLeast: 50_000 }]
}
