// A call as something to paste: JSON, a curl command, or a program.
import { UserError } from '../../shared/errors.ts'
import { withoutFields } from '../../shared/json-fields.ts'
import { prettyPrint, textAt, tryParse } from '../../shared/json-text.ts'
import { isOutgoing, type HeaderList, type SessionDetail } from '../../shared/model.ts'
import { REDACTED } from '../../shared/secrets.ts'
import type { SnippetKind } from '../../shared/share.ts'
import { plainLines } from '../../shared/terminal-text.ts'
import { statelessVersionOf } from '../protocol/envelope.ts'
import { readFrame, type Request } from '../protocol/message.ts'
import { MirroredHeaders } from '../protocol/mirrored-headers.ts'
import type { Database } from '../store/database.ts'
import { exchangeOfCall, hideSecrets } from '../store/exchange-text.ts'
import { exchangesOfCall } from '../store/exchanges.ts'
import { latestListing } from '../store/listings.ts'
import { toSessionDetail } from '../store/rows.ts'
import { storedSession } from '../store/sessions.ts'
import { transcriptOf } from '../store/transcript.ts'
import { curlOf } from './curl.ts'
import { pythonOf, typescriptOf } from './sdk-code.ts'
import { KnownSecrets } from './known-secrets.ts'
import type { Repeat } from './repeat.ts'

/** Whatever sends the request writes these itself. */
const OWN_HEADER =
  /^(?:accept(?:-\w+)?|connection|content-\w+|host|keep-alive|last-event-id|mcp-.*|origin|sec-fetch-.*|te|transfer-encoding|user-agent)$/

const LAST_WITH_HANDSHAKE = '2025-11-25'
/** The server chose it, and it goes into a header. */
const REVISION = /^[\w.-]+$/

const variableFor = (header: string) => `MCP_${header.toUpperCase().replaceAll(/[^A-Z\d]/g, '_')}`

/** Without the protocol's own `_meta`, which an SDK supplies. */
const ownParams = ({ text }: Request) => withoutFields(textAt(text, ['params']) ?? '{}', '_meta')

function mirroredFor(db: Database, key: number, request: Request): HeaderList {
  if (!statelessVersionOf(request)) return []
  const mirrored = new MirroredHeaders()
  mirrored.learn({
    tools: latestListing(db, [key], 'tools')?.items.map(({ definition }) => tryParse(definition)),
  })
  return Object.entries(mirrored.headersFor(request))
}

function serverOf({ upstream, command, listener }: SessionDetail): Repeat['server'] {
  const url = upstream ?? (command ? null : listener)
  if (url) return { url: url.includes(REDACTED) ? { variable: 'MCP_URL' } : url }
  return command ? { command } : { url: { variable: 'MCP_URL' } }
}

/** It may be pasted into a terminal. Its odd characters are all in strings, where an escape means the same. */
export const snippetOf = (
  db: Database,
  id: number,
  kind: SnippetKind,
  reveal: boolean,
  secrets: string[] = [],
): string => plainLines(exactSnippet(db, id, kind, reveal, secrets))

function exactSnippet(
  db: Database,
  id: number,
  kind: SnippetKind,
  reveal: boolean,
  secrets: string[],
): string {
  const call = transcriptOf(db, id)
  const known = new KnownSecrets()
  for (const secret of secrets) known.add(secret)
  for (const { request, response } of call.turns)
    for (const text of [request, response ?? '']) known.learn(text)
  const shown = (text: string) => (reveal ? text : known.without(text))
  const [first, last] = [call.turns[0]?.request ?? 'null', call.turns.at(-1)]
  if (kind === 'json') {
    const { server, method, name, status, durationMs, startedAt } = call
    const facts = JSON.stringify({ server, method, name, status, startedAt: new Date(startedAt), durationMs })
    const exchange = isOutgoing(call) ? exchangeOfCall(db, id) : undefined
    if (exchange) {
      const parts = JSON.stringify(reveal ? exchange : hideSecrets(exchange, REDACTED).exchange)
      return prettyPrint(`${facts.slice(0, -1)},${shown(parts).slice(1)}`)
    }
    const response = last?.replacement ?? last?.response ?? 'null'
    return prettyPrint(`${facts.slice(0, -1)},"request":${shown(first)},"response":${shown(response)}}`)
  }

  const request = readFrame(shown(first))
  if (request.kind !== 'request' || call.requester === 'server')
    throw new UserError("Only a client's request can be sent again. Copy this call as JSON.")
  const stored = storedSession(db, call.session)
  const session = toSessionDetail(stored)
  const sent = session.upstream ? (exchangesOfCall(db, id).at(-1)?.requestHeaders ?? []) : []
  const repeat: Repeat = {
    request,
    params: ownParams(request),
    server: serverOf(session),
    isSse: session.transport === 'sse' && !session.command,
    statelessVersion: statelessVersionOf(request),
    version: REVISION.exec(session.protocolVersion ?? '')?.[0] ?? LAST_WITH_HANDSHAKE,
    headers: sent
      .filter(([name]) => !OWN_HEADER.test(name))
      .map(([name, value]) => [name, value.includes(REDACTED) ? { variable: variableFor(name) } : value]),
    mirrored: mirroredFor(db, stored.key, request),
  }
  return { curl: curlOf, typescript: typescriptOf, python: pythonOf }[kind](repeat)
}
