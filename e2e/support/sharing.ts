// Two stores that exchange files, and a session worth sending.
import { readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { openStore, record } from './recording.ts'
import { ExchangeLog } from '../../src/main/journal/exchange-log.ts'
import { annotateCall } from '../../src/main/store/annotations.ts'
import { getCall, idsOfCalls } from '../../src/main/store/calls.ts'
import { getSession, updateSession } from '../../src/main/store/sessions.ts'
import { transcriptsOf } from '../../src/main/store/transcript.ts'
import { exportFile } from '../../src/main/share/export.ts'
import { importFile } from '../../src/main/share/import.ts'
import { runSteps } from '../../src/main/share/steps.ts'

/** The store that records, and another that has seen nothing. */
export function twoStores(box) {
  const here = openStore(box)
  const there = openStore({ home: join(box.folder, 'other'), defer: (cleanup) => box.defer(cleanup) })
  let files = 0
  const save = (content) => {
    const file = join(box.folder, `file-${++files}`)
    writeFileSync(file, content)
    return file
  }
  const send = async (session, options = {}) => {
    const file = join(box.folder, `file-${++files}`)
    const all = { session, format: 'sluice', reveal: false, filter: '', ...options }
    const report = await runSteps(here.read(exportFile, all, file))
    return { file, report, text: readFileSync(file, 'utf8') }
  }
  const take = (file, into = there) => runSteps(into.read(importFile, file))
  return { here, there, save, send, take }
}

/** All that is known of a session, with its rows numbered from 0. */
export function everything(db, id) {
  const key = db.number('SELECT key FROM sessions WHERE id = ?', id)
  const frames = db.all('SELECT * FROM frames WHERE session = ? ORDER BY id', key)
  const place = (frame) => frames.findIndex((each) => each.id === frame)
  const { pid: _, imported: __, ...session } = getSession(db, id)
  return {
    session,
    frames: frames.map((f) => [
      f.seq,
      f.at,
      f.origin,
      f.kind,
      f.flags,
      place(f.call),
      place(f.parent),
      f.body.toString('base64'),
    ]),
    calls: idsOfCalls(db, { session: id, filter: '' }).map((each) => {
      const { call, http } = getCall(db, each, true)
      const { holds } = db.get('SELECT holds FROM calls WHERE id = ?', each)
      return {
        ...call,
        id: place(each),
        parent: call.parent && [place(call.parent.id), call.parent.basis],
        http,
        holds,
      }
    }),
  }
}
export const callsIn = (db, session) => [...transcriptsOf(db, { session, filter: '' })]

export const SECRETS = {
  password: 'pl4nted-by-name',
  token: 'ghp_' + 'a1B2'.repeat(9),
  nested: 'pl4nted-in-text',
  escaped: 'pl4nted-escaped',
  number: '73915528',
  query: 'pl4ntedInUrl',
  note: 'pl4nted-in-note',
  keyLine: 'MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7VJTUt9Us8cKj',
  keyTail: 'dGFpbA9x',
  person: 'mallory',
}

/** A session with something of every kind, and a secret in every place. */
export function richSession(box, here) {
  const home = `/home/${SECRETS.person}`
  const facts = {
    command: [`${home}/server`],
    cwd: `C:\\Users\\${SECRETS.person} x\\app`,
    path: `/bin:${home}/bin`,
  }
  const { id: session, recorder, say, call, end } = record(box, 'shop', undefined, facts)
  call(
    'login',
    { password: SECRETS.password },
    { content: [{ type: 'text', text: `Hello ${SECRETS.password}` }] },
  )
  const inner = JSON.stringify({ api_key: SECRETS.nested, password: Number(SECRETS.number) })
  call(
    'read',
    { url: `https://example.com/?sig=${SECRETS.query}` },
    { isError: true, content: [{ text: inner }] },
  )
  recorder.chunk(
    'server',
    Buffer.from(`{"jsonrpc":"2.0","method":"log","params":{"p\\u0061ssword":"${SECRETS.escaped}"}}\n`),
  )
  const key = [
    '-----BEGIN PRIVATE KEY-----',
    SECRETS.keyLine,
    `${SECRETS.keyTail}==`,
    '-----END PRIVATE KEY-----',
    'ready',
  ]
  recorder.chunk('stderr', Buffer.from(key.map((line) => `[info] ${line}\n`).join('')))
  recorder.chunk('stderr', Buffer.concat([Buffer.of(0xff), Buffer.from(` ${SECRETS.token}\n`)]))

  say('client', { id: 10, method: 'tools/call', params: { name: 'ask', arguments: { text: SECRETS.token } } })
  const wrapped = `=?base64?${Buffer.from(SECRETS.password).toString('base64')}?=`
  const exchange = new ExchangeLog({ recorder, ids: ['10'] }, 'POST', 'http://127.0.0.1:1/mcp?x=1', {
    'mcp-param-a': wrapped,
  })
  exchange.response(200, { 'content-type': 'text/event-stream' })
  exchange.end()
  recorder.event({
    type: 'intervention',
    id: '10',
    kind: 'held',
    rule: 'ask first',
    note: 'Held for approval.',
  })
  recorder.event({ type: 'intervention', id: '10', kind: 'released' })
  say('server', { id: 1, method: 'roots/list' })
  say('client', { id: 1, result: { roots: [{ uri: `file://${home}` }] } })
  say('server', { id: 10, result: {} })
  say('client', { id: 11, method: 'tools/call', params: { name: 'drop' } })
  recorder.event({ type: 'intervention', id: '11', kind: 'denied', rule: 'never' })
  recorder.message('sluice', Buffer.from('{"jsonrpc":"2.0","id":11,"error":{"code":-32000,"message":"No."}}'))
  end()
  const [first] = here.read(idsOfCalls, { session, filter: '' })
  here.read(annotateCall, { id: first, starred: true, note: `token=${SECRETS.note}` })
  here.read(updateSession, { id: session, label: `with ${SECRETS.token}` })
  return session
}
