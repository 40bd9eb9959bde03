// Plain words for why an HTTP exchange failed.
import { STATUS_CODES } from 'node:http'
import { codeOf, messageOf } from '../../../shared/errors.ts'
import { excerpt } from '../../protocol/describe.ts'

/** Recordings hold these words, and diagnosis finds the cause of a failure by them. */
export const WORDS = {
  hungUp: 'closed the connection before its answer was complete',
  noAnswer: 'ended its stream without an answer',
  streamClosed: 'closed its event stream',
  noEndpoint: 'sent no "endpoint" event',
  foreignEndpoint: 'named an endpoint on another origin',
  badTls: 'failed the TLS check',
  untrusted: 'To trust its authority, give --ca-file.',
  badCompression: 'sent a compressed body that cannot be read',
  manyRedirects: 'redirected more than',
  unsafeRedirect: 'cannot be followed safely',
  sessionEnded: 'The upstream ended the session',
  refused: 'The upstream refused:',
  undelivered: 'A message could not be delivered.',
} as const

const CAUSES: Record<string, string> = {
  ECONNREFUSED: 'refused the connection. Is the server running?',
  ENOTFOUND: 'could not be found: its name does not resolve',
  EAI_AGAIN: 'could not be found: the name lookup failed',
  ETIMEDOUT: 'did not answer the attempt to connect',
  EHOSTUNREACH: 'cannot be reached from this machine',
  ENETUNREACH: 'cannot be reached from this machine',
  ECONNRESET: WORDS.hungUp,
  EPIPE: WORDS.hungUp,
  EPROTO: 'did not speak TLS. Should the URL start with http://?',
}
const UNTRUSTED = /SELF_SIGNED|UNABLE_TO_(?:VERIFY|GET_ISSUER)|CERT_UNTRUSTED/

/** Its message is fit for the client, the log and the recording. */
export class UpstreamError extends Error {}

/** `subject` is who failed, as in "The upstream https://host/mcp". */
export function networkError(subject: string, error: unknown): UpstreamError {
  if (error instanceof UpstreamError) return error
  const code = codeOf(error)
  const known = CAUSES[code]
  const advice = UNTRUSTED.test(code) ? ` ${WORDS.untrusted}` : ''
  const what =
    /CERT|TLS|SSL/.test(code) || advice
      ? `${WORDS.badTls}: ${messageOf(error).split(';')[0]}`
      : code.startsWith('Z_') || code.startsWith('ERR__ERROR')
        ? `${WORDS.badCompression}: ${messageOf(error)}`
        : `failed: ${messageOf(error)}`
  const [first, ...rest] = (known ?? what).split('. ')
  return new UpstreamError([`${subject} ${first}${code && ` (${code})`}.`, ...rest].join(' ') + advice)
}

export const statusText = (status: number): string => `HTTP ${status} ${STATUS_CODES[status] ?? ''}`.trim()

/** What a body that is no JSON-RPC says, in a line: a page's title, or the start of its text. */
export function gistOf(body: string): string {
  const start = body.slice(0, 16_000)
  const isPage = /^\s*</.test(start)
  const text = isPage
    ? (/<title[^<>]*>([^<]+)/i.exec(start)?.[1] ?? start.replaceAll(/<[^<>]*>/g, ' '))
    : start
  const gist = excerpt(text.replaceAll(/\s+/g, ' ').trim())
  return isPage ? `an HTML page: "${gist}"` : gist ? `this body: ${gist}` : 'an empty body'
}
