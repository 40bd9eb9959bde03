// Sessions written message by message, on a clock of their own. What a script does not spell out is correct.
import { afterAll, expect, test } from 'vitest'
import { examine } from '../../src/main/diagnose/examine.ts'
import { VIOLATIONS } from '../../src/main/diagnose/violations/index.ts'
import { jsonPayload } from '../../src/main/journal/record.ts'
import { JournalWriter } from '../../src/main/journal/writer.ts'
import { journalFolder } from '../../src/main/system/home.ts'
import { ownIdentity } from '../../src/main/system/liveness.ts'
import { EXITED, openStore } from './recording.ts'
import { Sandbox } from './sandbox.ts'

export const REVISIONS = ['2024-11-05', '2025-03-26', '2025-06-18', '2025-11-25', '2026-07-28']
export const LEGACY = REVISIONS.slice(0, -1)
export const MODERN = REVISIONS.slice(-1)
export const since = (first) => REVISIONS.slice(REVISIONS.indexOf(first))
export const key = (name) => `io.modelcontextprotocol/${name}`
export const TEXT = { content: [{ type: 'text', text: 'done' }] }

const URL = 'http://127.0.0.1:1/mcp'
const MODES = {
  stdio: { transport: 'stdio', upstream: null, listener: null },
  proxy: { transport: 'http', upstream: URL, listener: URL },
  bridge: { transport: 'http', upstream: URL, listener: null },
  front: { transport: 'http', upstream: null, listener: URL },
  sse: { transport: 'sse', upstream: URL, listener: URL },
}
const INFO = { name: 'peer', version: '1' }
const CLIENT = { sampling: {}, elicitation: {}, roots: {} }
const SERVER = { tools: { listChanged: true }, resources: { listChanged: true }, logging: {} }
const listed = (headers) => Object.entries(headers).filter(([, value]) => value !== undefined)
let sessions = 0

class Script {
  id = (++sessions).toString(16).padStart(12, '0')
  #at = Date.now()
  #lastId = 100
  lastExchange = 0
  #sessionId

  constructor(box, revision, mode, redacted) {
    this.revision = revision
    this.isModern = MODERN.includes(revision)
    const start = { id: this.id, name: 'test', startedAt: this.#at, command: null, cwd: null, path: null }
    this.journal = new JournalWriter(
      { ...start, ...MODES[mode], redacted, writer: ownIdentity() },
      { folder: journalFolder(box.home), capBytes: 1e9, onTrouble: expect.unreachable },
    )
  }

  wait = (ms) => (this.#at += ms)
  raw = (from, text) => this.journal.append('message', from, Buffer.from(text), 0, this.wait(1))
  event = (event) => this.journal.append('event', 'sluice', jsonPayload(event), 0, this.wait(1))
  say = (from, message) => this.raw(from, JSON.stringify({ jsonrpc: '2.0', ...message }))
  tell = (from, name, params) => this.say(from, { method: `notifications/${name}`, params })
  refuse = (id, code, message = 'No') => this.say('server', { id, error: { code, message } })

  /** The client's request. Gives its id. */
  ask(method, params = {}, id = ++this.#lastId) {
    const meta = {
      [key('protocolVersion')]: this.revision,
      [key('clientCapabilities')]: CLIENT,
      [key('clientInfo')]: INFO,
    }
    this.say('client', {
      id,
      method,
      params: this.isModern ? { ...params, _meta: { ...meta, ...params._meta } } : params,
    })
    return id
  }

  answer(id, result = TEXT) {
    const usual = {
      resultType: 'complete',
      ttlMs: 0,
      cacheScope: 'private',
      _meta: { [key('serverInfo')]: INFO },
    }
    this.say('server', { id, result: { ...(this.isModern && usual), ...result } })
  }

  start = (params = {}, id) => this.ask('tools/call', { name: 'work', ...params }, id)
  call = (params, result) => this.answer(this.start(params), result)
  list = (tools, params, rest) => this.answer(this.ask('tools/list', params), { tools, ...rest })

  /** The handshake or the discovery. `sessionId` makes it an HTTP one. */
  open({ client = CLIENT, server = SERVER, sessionId, midway = () => {}, isReady = true } = {}) {
    if (this.isModern)
      return this.answer(this.ask('server/discover'), { supportedVersions: MODERN, capabilities: server })
    const id = this.ask('initialize', {
      protocolVersion: this.revision,
      capabilities: client,
      clientInfo: INFO,
    })
    if (sessionId) this.http({ id, gives: { 'mcp-session-id': sessionId } })()
    this.#sessionId = sessionId && '[REDACTED]'
    midway(id)
    this.answer(id, { protocolVersion: this.revision, capabilities: server, serverInfo: INFO })
    if (isReady) this.tell('client', 'initialized')
  }

  /** An exchange up to its response's head. Gives a function that ends it, with the events that it had. */
  http({ id, method = 'POST', query = '', headers, status = 200, type = 'application/json', gives }) {
    const exchange = ++this.lastExchange
    const usual = {
      accept: 'application/json, text/event-stream',
      'mcp-protocol-version': this.revision,
      'mcp-session-id': this.#sessionId,
      ...(this.isModern && { 'mcp-method': 'tools/call', 'mcp-name': 'work' }),
    }
    const ids = id === undefined ? [] : [JSON.stringify(id)]
    this.event({
      type: 'http-request',
      exchange,
      ids,
      method,
      url: URL + query,
      headers: listed({ ...usual, ...headers }),
    })
    this.event({
      type: 'http-response',
      exchange,
      status,
      headers: listed({ 'content-type': type, ...gives }),
    })
    return (...events) => {
      for (const fields of events) this.event({ type: 'http-event', exchange, bytes: 10, ...fields })
      this.event({ type: 'http-end', exchange, events: events.length })
    }
  }
}

/** Gives a function that plays a script and gives its violations. The sessions of a test file share a store. */
export function stage() {
  const box = new Sandbox()
  const { read } = openStore(box)
  afterAll(() => box.close())
  return (revision, script, { mode = 'stdio', redacted = false } = {}) => {
    const session = new Script(box, revision, mode, redacted)
    script(session)
    session.journal.close(jsonPayload({ type: 'end', ending: EXITED }))
    return read(examine, session.id, Date.now(), VIOLATIONS)
  }
}

/**
 * Each case is a code, the revisions in which it is a fault, and a script that is told whether to commit it. A case
 * whose script does not begin the session itself gets a usual beginning.
 */
export function testViolations(play, cases, usual = {}) {
  test.each(cases)('%s, case %#', (...[code, revisions, script, own]) => {
    const { isBare, says = '', ...options } = { ...usual, ...own }
    const run = (revision, isBad) =>
      play(
        revision,
        (t) => {
          if (!isBare) t.open(options)
          script(t, isBad)
        },
        options,
      )
    const found = REVISIONS.map((revision) => run(revision, true).find((each) => each.code === code))
    expect(REVISIONS.filter((_, index) => found[index])).toEqual(revisions)
    expect(found.findLast(Boolean).message).toContain(says)
    for (const revision of new Set([revisions[0], revisions.at(-1)])) expect(run(revision, false)).toEqual([])
  })
}
