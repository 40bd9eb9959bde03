// Memory is flat if, between two marks, what a process holds after a full collection grows by no more than an
// allowance. The resident set swings with the collector, so it gets a wider one, which catches native leaks.
import assert from 'node:assert/strict'
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { eventually } from './app.ts'

export function scales(box) {
  const folder = join(box.folder, 'weights')
  mkdirSync(folder)
  box.env.SOAK_WEIGHTS = folder
  let marks = 0
  /** In megabytes, over all of its threads. */
  async function weigh(pid, threads) {
    const file = join(folder, `${pid}.${++marks}`)
    writeFileSync(file, '', { flag: 'a' })
    const lines = await eventually('each thread has weighed itself', () => {
      const found = readFileSync(file, 'utf8').split('\n').slice(0, -1)
      return found.length >= threads && found.map((line) => JSON.parse(line))
    })
    return { held: lines.reduce((sum, { held }) => sum + held, 0) / 1e6, rss: lines.at(-1).rss / 1e6 }
  }
  return {
    weigh,
    nodeFlags: ['--expose-gc', '--require', join(import.meta.dirname, '../fixtures/weigh.cjs')],
  }
}

export function assertFlat(who, before, after, allowed) {
  const change = (key) => `${before[key].toFixed(1)} → ${after[key].toFixed(1)} MB`
  const figures = `${who} holds ${change('held')}, resident ${change('rss')}`
  for (const key of ['held', 'rss'])
    assert.ok(after[key] - before[key] <= allowed[key], `${figures}: ${key} may grow by ${allowed[key]} MB.`)
  return figures
}
