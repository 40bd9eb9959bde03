// The readers that fill the store. What they let in is then put to every use.
import assert from 'node:assert/strict'
import { rmSync } from 'node:fs'
import { join } from 'node:path'
import { examine } from '../../src/main/diagnose/examine.ts'
import { compareSessions } from '../../src/main/diff/sessions.ts'
import { encodeRecord } from '../../src/main/journal/record.ts'
import { mockOfSession } from '../../src/main/mock/from-session.ts'
import { mockText } from '../../src/main/mock/write.ts'
import { readScript } from '../../src/main/replay/script.ts'
import { exportTo } from '../../src/main/share/export.ts'
import { importFile } from '../../src/main/share/import.ts'
import { snippetOf } from '../../src/main/share/snippet.ts'
import { getCall, idsOfCalls } from '../../src/main/store/calls.ts'
import { framesOfSession } from '../../src/main/store/frames.ts'
import { deleteSession, purgeSome } from '../../src/main/store/retention.ts'
import { listSessionDetails } from '../../src/main/store/sessions.ts'
import { EXPORT_FORMATS } from '../../src/shared/share.ts'
import { saved } from './file-targets.ts'
import { checkWords, linesIn, refusalOf, sample, wordsOf } from './input.ts'
import { CONVERSATION, line } from './traffic-targets.ts'

function finish(steps) {
  for (let step = steps.next(); ; step = steps.next()) if (step.done) return step.value
}

function useAndClear(db) {
  try {
    for (const { id: session } of listSessionDetails(db)) {
      const calls = idsOfCalls(db, { session, filter: '' })
      for (const call of calls) getCall(db, call, false)
      for (const call of calls.slice(0, 5))
        for (const kind of ['curl', 'python']) refusalOf(() => snippetOf(db, call, kind, false))
      refusalOf(() => mockText(mockOfSession(db, session).mock))
      refusalOf(() => readScript(db, { session }))
      finish(framesOfSession(db, session, false))
      checkWords(examine(db, session, 0).map((finding) => JSON.stringify(finding)))
      finish(compareSessions({ db, session }, { db, session }, [], 1))
      for (const format of EXPORT_FORMATS) finish(exportTo(db, { session, format, filter: '' }, () => {}))
    }
  } finally {
    db.write(() => {
      for (const { id } of db.all('SELECT id FROM sessions WHERE behind IS NULL')) deleteSession(db, id)
      while (purgeSome(db));
      db.run('DELETE FROM sessions')
    })
  }
}

const imported = (...samples) => ({
  samples: samples.map((path) => linesIn(sample(`formats/${path}`))),
  isSlow: true,
  read: (parts, { home, store }) =>
    store.use((db) => {
      const file = saved(join(home, 'import.sluice'), parts)
      const words = refusalOf(() => wordsOf(finish(importFile(db, file)).problems))
      useAndClear(db)
      return words
    }),
})

const SESSION = { id: 'a7acf6aee2fa', name: 'shop', transport: 'stdio', startedAt: 1, command: ['shop'] }
const HEADER = {
  format: 1,
  session: {
    ...SESSION,
    cwd: '/',
    path: null,
    redacted: false,
    upstream: null,
    listener: null,
    writer: { pid: 0 },
  },
}
const EXCHANGE = {
  protocol: 'redis',
  target: 'db:1',
  request: { command: ['GET', 'a'] },
  response: { reply: 'b' },
}
const EVENTS = [
  { type: 'http-request', exchange: 1, ids: ['1'], method: 'POST', url: 'http://a/', headers: [['a', 'b']] },
  { type: 'http-response', exchange: 1, status: 200, headers: [['content-type', 'text/event-stream']] },
  { type: 'http-event', exchange: 1, name: 'message', id: '1', retry: 1, bytes: 2 },
  { type: 'http-end', exchange: 1, events: 1, error: 'cut' },
  { type: 'intervention', id: '1', kind: 'edited', rule: 'r', text: '{}', note: 'n' },
  { type: 'outgoing-end', number: 1, exchange: EXCHANGE },
  { type: 'capture', capture: { byFlag: true, tcp: [] } },
  { type: 'marked', id: '1', mark: 'm' },
  { type: 'transport', transport: 'http' },
  { type: 'note', text: 'n' },
  { type: 'outcome', id: '1', status: 'error', problem: 'p' },
]

const META =
  '"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{"elicitation":{}}}'
const STATELESS = [
  line('client', `"id":1,"method":"server/discover","params":{${META}}`),
  line(
    'server',
    '"id":1,"result":{"supportedVersions":["2026-07-28"],"capabilities":{"resources":{}},"ttlMs":1}',
  ),
  line(
    'client',
    `"id":2,"method":"subscriptions/listen","params":{"notifications":{"resourceSubscriptions":["a"]},${META}}`,
  ),
  line(
    'server',
    '"method":"notifications/resources/updated","params":{"uri":"a","_meta":{"io.modelcontextprotocol/subscriptionId":2}}',
  ),
  line('client', `"id":3,"method":"tools/call","params":{"name":"t","arguments":{},${META}}`),
  line(
    'server',
    '"id":3,"result":{"resultType":"input_required","inputRequests":{"q":{"method":"elicitation/create","params":{"mode":"form"}}}}',
  ),
  line(
    'client',
    `"id":4,"method":"tools/call","params":{"name":"t","inputResponses":{"q":{"action":"accept"}},${META}}`,
  ),
  line(
    'server',
    '"id":4,"result":{"resultType":"complete","content":[{"type":"text","text":"a"}],"isError":true}',
  ),
  { side: 'stderr', bytes: Buffer.from("Error: Cannot find module 'a'\nKeyError: 'API_KEY'\n") },
]

/** A journal file of some traffic, in which an item without a side is an event. */
export const journalOf = (items) =>
  [HEADER, ...items, { type: 'end', ending: { reason: 'exited', exitCode: 1, signal: null } }].map(
    (item, number) => {
      const kind = number === 0 ? 'header' : item.side ? 'chunk' : 'event'
      const head = { kind, from: item.side ?? 'sluice', number, at: number, channel: 0 }
      return {
        bytes: item.side ? item.bytes : Buffer.from(JSON.stringify(item)),
        frame: (bytes) => encodeRecord(head, bytes),
      }
    },
  )

export const STORE_TARGETS = {
  journals: {
    samples: [journalOf(CONVERSATION), journalOf(STATELESS), journalOf([CONVERSATION[4], ...EVENTS])],
    isSlow: true,
    read(parts, { home, store }) {
      saved(join(home, 'journal', `${SESSION.id}.000001.closed`), parts)
      try {
        store.catchUp()
        assert.deepEqual(wordsOf(store.notices.filter(({ code }) => code !== 'journal-newer')), [])
        const gaps = store.use((db) => db.all("SELECT body FROM frames WHERE kind = 'gap'"))
        return gaps.map(({ body }) => String(body))
      } finally {
        rmSync(join(home, 'journal'), { recursive: true })
        store.use((db, ingester) => (finish(ingester.pass()), useAndClear(db)))
      }
    },
  },
  recordings: imported('recording-1/shop.sluice', 'recording-2/gateway.sluice', 'recording-3/shop.sluice'),
  'trace logs': imported('trace-1/python-client.jsonl'),
}
