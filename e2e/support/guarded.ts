// A server behind a policy, and the other end of its holds.
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { expect } from 'vitest'
import { readIntercept, writeIntercept } from '../../src/main/policy/intercept-file.ts'
import { Holds } from '../../src/main/state/holds.ts'
import { openState } from '../../src/main/state/open.ts'
import { fixture } from './sandbox.ts'

const linesIn = (file) =>
  existsSync(file)
    ? readFileSync(file, 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line))
    : []

/** Saves as editors do, by rename. An object is a policy without its version; JSON is YAML too. */
export function save(file, policy) {
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(
    `${file}.new`,
    typeof policy === 'string' ? policy : JSON.stringify({ version: '1', ...policy }, null, 1),
  )
  renameSync(`${file}.new`, file)
  return file
}

export const rules = (...list) => ({ rules: list.map((rule, index) => ({ name: `rule ${index}`, ...rule })) })
export const policyFlags = (box, policy) => [
  '--name',
  'shop',
  '-c',
  save(join(box.folder, 'policy.yaml'), policy),
]
export const guardedServer = (box) => fixture('guarded-server.js', join(box.folder, 'runs'))
export const guarded = (box, policy, ...flags) =>
  box.start([...policyFlags(box, policy), ...flags, '--', ...guardedServer(box)])

/** What the server has really run, as `[tool, arguments]`. */
export const runs = (box) => linesIn(join(box.folder, 'runs'))
export const events = (box) =>
  readdirSync(join(box.home, 'events')).flatMap((name) => linesIn(join(box.home, 'events', name)))
export const textOf = ({ result, error }) => error?.message ?? result.content[0]?.text

export const intercept = (box, changes) =>
  writeIntercept(box.home, { ...readIntercept(box.home), ...changes })

export function approver(box, options = {}) {
  const state = openState({ dir: join(box.home, 'state'), ...options })
  box.defer(() => state.close())
  const holds = new Holds(state)
  const waiting = async () => (await holds.list()).filter(({ status }) => status === 'pending')
  const next = async () => {
    await expect.poll(waiting).not.toEqual([])
    return (await waiting()).at(-1)
  }
  const decide = async (decision, hold) =>
    holds.decide((hold ?? (await next())).id, { scope: 'once', ...decision }, 'tester')
  return { holds, waiting, next, decide, allow: (more, hold) => decide({ verdict: 'allow', ...more }, hold) }
}
