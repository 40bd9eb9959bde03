import { execFileSync } from 'node:child_process'
import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Sandbox } from '../e2e/support/sandbox.ts'

export const benchFixture = (name, ...args) => [
  process.execPath,
  join(import.meta.dirname, 'fixtures', name),
  ...args,
]

export const quantile = (values, share) =>
  values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))]
export const median = (values) => quantile(values, 0.5)

/** In milliseconds. */
export async function timed(work) {
  const start = performance.now()
  await work()
  return performance.now() - start
}

export async function inSandbox(work) {
  const box = new Sandbox()
  try {
    return await work(box)
  } finally {
    await box.close()
  }
}

/** The median round trip of calls made one after another, in microseconds. */
export async function latency(client, calls = 2000) {
  const samples = []
  for (let count = -calls / 4; count < calls; count++) {
    const ms = await timed(() => client.echo())
    if (count >= 0) samples.push(ms * 1000)
  }
  return median(samples)
}

export async function callsPerSecond(client, calls = 20_000) {
  let left = calls
  const lane = async () => {
    while (left-- > 0) await client.echo()
  }
  return (calls * 1000) / (await timed(() => Promise.all(Array.from({ length: 64 }, lane))))
}

/** The peak resident set on Linux, and the present one elsewhere. */
export function megabytesOf(pid) {
  if (process.platform === 'linux')
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]) / 1000
  if (process.platform !== 'win32')
    return Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) / 1000
  return Number(execFileSync('powershell', ['-Command', `(Get-Process -Id ${pid}).PeakWorkingSet64`])) / 1e6
}

/**
 * Runs each contender once a round, in an order that rotates, so that a busy moment hits all alike. Each gives
 * an object of figures; the result has their medians.
 */
export async function compare(contenders, rounds) {
  const names = Object.keys(contenders)
  const runs = Object.fromEntries(names.map((name) => [name, []]))
  for (let round = 0; round < rounds; round++) {
    for (const index of names.keys()) {
      const name = names[(index + round) % names.length]
      runs[name].push(await inSandbox(contenders[name]))
    }
  }
  const medians = (list) =>
    Object.keys(list[0]).map((figure) => [figure, median(list.map((run) => run[figure]))])
  return Object.fromEntries(names.map((name) => [name, Object.fromEntries(medians(runs[name]))]))
}
