// Asks a server what it offers.
import { Client, ProtocolError, type ClientOptions } from '@modelcontextprotocol/client'
import { z } from 'zod'
import { LISTS, type ListKind } from '../../shared/catalogue.ts'
import { messageOf, UserError } from '../../shared/errors.ts'
import { formatDuration } from '../../shared/format.ts'
import { maskSecrets } from '../../shared/secrets.ts'
import { timeLimit } from '../system/time-limit.ts'
import { VERSION } from '../system/version.ts'
import { byName } from './scaffold.ts'
import { ScanTransport, type ScanTarget } from './scan-transport.ts'

export const SCAN_TIMEOUT_MS = 30_000
const METHOD_NOT_FOUND = -32_601
const UNSUPPORTED_VERSION = -32_022

type Kind = ListKind

// Looser than the SDK's own schemas, which would fail a whole list for one odd item.
const ITEMS = z.array(z.looseObject({ name: z.string().default('') }))
const PAGE = z.looseObject({ nextCursor: z.string().nullish() })

/** Each list is in order of name, and empty if it was not asked for. */
export type Offer = Record<Kind, z.output<typeof ITEMS>> & {
  serverInfo: { name: string } | undefined
  instructions: string | undefined
  protocolVersion: string | undefined
}

export interface ScanOptions {
  kinds: Kind[]
  /** For the whole scan. */
  timeoutMs: number
  signal: AbortSignal
}

type Limits = { signal: AbortSignal; timeout: number }

async function listAll(client: Client, kind: Kind, limits: Limits): Promise<Offer[Kind]> {
  const { method } = LISTS[kind]
  const isDeclared =
    client.getServerCapabilities()?.[kind === 'resourceTemplates' ? 'resources' : kind] !== undefined
  // Some servers have tools and forget to say so.
  if (!isDeclared && kind !== 'tools') return []
  const pages: Offer[Kind][] = []
  const cursors = new Set<string>()
  for (let cursor: string | null | undefined; pages.length === 0 || cursor;) {
    if (cursor && cursors.has(cursor)) throw new Error(`${method} gives the same page again and again`)
    if (cursor) cursors.add(cursor)
    const page = await client
      .request({ method, params: cursor ? { cursor } : {} }, PAGE, limits)
      .catch((error: unknown) => {
        const isAbsent =
          error instanceof ProtocolError &&
          (!isDeclared || kind === 'resourceTemplates' || error.code === METHOD_NOT_FOUND)
        if (isAbsent && !cursor) return { [kind]: [], nextCursor: null }
        throw new Error(`${method}: ${messageOf(error)}`)
      })
    const items = ITEMS.safeParse(page[kind]).data
    if (!items) throw new Error(`the answer to ${method} has no list of named ${kind}`)
    pages.push(items)
    cursor = page.nextCursor as typeof cursor
  }
  return pages.flat().toSorted(byName)
}

/** However it ends, nothing that it started is left running. */
export async function scan(target: ScanTarget, { kinds, timeoutMs, signal }: ScanOptions): Promise<Offer> {
  const deadline = timeLimit(timeoutMs, 'The time is up.', signal)
  deadline.onClock(true)
  // The SDK's own clock must not be the first to run out.
  const limits = { signal: deadline.signal, timeout: timeoutMs + 1000 }
  let transport = new ScanTransport(target)
  const stop = () => void transport.close()
  limits.signal.addEventListener('abort', stop)

  async function connect(options: ClientOptions): Promise<Client> {
    limits.signal.throwIfAborted()
    const client = new Client({ name: 'Sluice scan', version: VERSION }, options)
    await client.connect(transport, limits)
    return client
  }

  try {
    // The handshake comes first, because some older servers exit or stay silent on any other opening.
    const client = await connect({}).catch(async (error: unknown) => {
      if (!(error instanceof ProtocolError)) throw error
      await transport.close()
      transport = new ScanTransport(target)
      return connect({ versionNegotiation: { mode: { pin: '2026-07-28' } } }).catch((second: unknown) => {
        throw error.code === UNSUPPORTED_VERSION ? second : error
      })
    })
    const offer: Offer = {
      tools: [],
      resources: [],
      resourceTemplates: [],
      prompts: [],
      instructions: client.getInstructions(),
      serverInfo: client.getServerVersion(),
      protocolVersion: client.getNegotiatedProtocolVersion(),
    }
    for (const kind of kinds) offer[kind] = await listAll(client, kind, limits)
    return offer
  } catch (error) {
    if (signal.aborted) throw new UserError('The scan was stopped.')
    const cause =
      transport.failure ??
      (deadline.signal.aborted
        ? `The server did not finish answering within ${formatDuration(timeoutMs)}.`
        : `The scan failed: ${maskSecrets(messageOf(error)).replace(/^Sluice: /, '')}`)
    const words = transport.lastWords.map((line) => `  ${line}`)
    const lines = words.length > 0 ? [cause, 'Its last lines on stderr:', ...words] : [cause]
    throw new UserError(lines.map((line) => line.replaceAll(/\p{Cc}/gu, ' ')).join('\n'))
  } finally {
    deadline.end()
    limits.signal.removeEventListener('abort', stop)
    await transport.close()
  }
}
