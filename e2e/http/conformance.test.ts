// The official conformance suite scores the same through Sluice as directly.
import { mkdtempSync, readdirSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect } from 'vitest'
import { listening } from '../support/front.ts'
import { fixture, ROOT, SLUICE } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

const SUITE = join(ROOT, 'node_modules/@modelcontextprotocol/conformance')
const SERVER = fixture('conformance/server.js')
/** It allows some answers only half a second, which a busy machine can miss. */
const TIMED = 'server-stateless'
const MOST_TRIES = 5

const served = (box) => box.spawn([...SERVER, 'http']).nextLine()
const through = async (box, ...args) => (await listening(box, 'http', ...args)).url
const WAYS = {
  directly: served,
  'through the reverse proxy': async (box) => through(box, '--upstream', await served(box)),
  'through the front': (box) => through(box, '--', ...SERVER),
  'through the front and the bridge': async (box) =>
    through(box, '--', process.execPath, SLUICE, '--upstream', await served(box)),
}

/** These two cross every part of Sluice. The others only tell which part is at fault. */
const USUAL_WAYS = ['through the reverse proxy', 'through the front and the bridge']
const ways = process.env.CONFORMANCE === 'all' ? Object.keys(WAYS) : USUAL_WAYS

/** Each scenario's failures and warnings. One in which nothing passed has failed too. */
async function problemsOf(box, url, ...selection) {
  const folder = mkdtempSync(join(box.folder, 'results-'))
  await box
    .spawn([
      process.execPath,
      join(SUITE, 'dist/index.js'),
      'server',
      '--url',
      url,
      '-o',
      folder,
      ...selection,
    ])
    .end()
  const scenarios = readdirSync(folder).map((name) => {
    const checks = JSON.parse(readFileSync(join(folder, name, 'checks.json'), 'utf8'))
    const problems = checks
      .filter(({ status }) => status === 'FAILURE' || status === 'WARNING')
      .map(({ id, errorMessage }) => `${id}: ${errorMessage}`)
    if (!checks.some(({ status }) => status === 'SUCCESS')) problems.push('nothing passed')
    return [/^server-(.*)-\d{4}-\d\d-\d\dT/.exec(name)[1], problems]
  })
  return Object.fromEntries(scenarios)
}

describe.for([
  { revision: '2025-11-25', count: 30, unscored: ['server-session-lifecycle'] },
  {
    revision: '2026-07-28',
    count: 37,
    unscored: ['http-header-validation', 'http-custom-header-server-validation'],
  },
])('$revision', ({ revision, count, unscored }) => {
  const requirements = readFileSync(join(SUITE, `requirements/${revision}.yaml`), 'utf8')
  const required = /^server:$(.*)^client:$/ms.exec(requirements)[1].match(/(?<=^ {2}- )\S+/gm)

  test.for(ways)('passes %s', { timeout: 400_000 }, async (way, { box }) => {
    const url = await WAYS[way](box)
    const problems = await problemsOf(box, url, '--requirements', revision)
    for (let tries = 1; tries < MOST_TRIES && problems[TIMED]?.length > 0; tries++)
      Object.assign(problems, await problemsOf(box, url, '--scenario', TIMED, '--spec-version', revision))
    expect(required).toHaveLength(count)
    expect(problems).toMatchObject(Object.fromEntries([...required, ...unscored].map((name) => [name, []])))
  })
})
