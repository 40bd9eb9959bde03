// What a failed exchange with a remote server means, and what to do about it.
import { WORDS } from '../../proxy/http/causes.ts'
import type { Fault, Report } from '../check.ts'
import { NO_ENDPOINT } from '../violations/streams.ts'
import { NEGOTIATE, NO_REVISION } from './agreement.ts'

export interface HttpFailure {
  /** In the words of the proxy, which has the system's code for it, or else of the server. */
  cause: string
  /** Of the upstream's response, if one came. */
  status: number | null
  header: (name: string) => string | undefined
  hadCredentials: boolean
  /** The session had worked before. */
  hasWorked: boolean
  /** The request was `server/discover`. */
  isProbe: boolean
  isBehindGateway: boolean
  url: string
}

export interface Verdict {
  fault: Fault
  report: Report
}

const error = (code: string, title: string, fix: string): Fault => ({ code, severity: 'error', title, fix })

const UNREACHABLE = error(
  'http-unreachable',
  'The server cannot be reached',
  'Check the network, any VPN or firewall, and HTTPS_PROXY and NO_PROXY in the environment that the client gives.',
)
const TLS = error(
  'tls-failed',
  'The secure connection failed',
  "Check that the URL's scheme and port are right, and that the server accepts TLS 1.2 or later without a client certificate.",
)
export const SIGN_IN = error(
  'sign-in-failed',
  'The server does not let the client in',
  'Run "sluice login URL".',
)
const WRONG_URL = error(
  'http-wrong-url',
  'No MCP server is at this URL',
  "Check the URL's path against the server's documentation. It most often ends in /mcp, or in /sse for an older server.",
)
export const NOT_MCP = error(
  'http-not-mcp',
  'The answer is not MCP',
  "Check that the URL is the MCP endpoint, often /mcp, and that no login page or company proxy answers in the server's stead.",
)
const SERVER_ERROR = error(
  'http-server-error',
  'The server failed',
  "Look in the server's own log at this time.",
)
const REJECTED = error(
  'http-rejected',
  'The server rejected a request',
  "Read the response, and compare the request's headers with what the server expects.",
)
const BROKEN = error(
  'http-stream-broken',
  'The connection broke before the answer',
  "Look in the server's log for a crash or a restart. If it breaks after the same time on each try, raise the idle limit of the proxy in between, or send keep-alive comments.",
)
const RATE_LIMITED: Fault = {
  ...error(
    'http-rate-limited',
    'The server limits the rate of calls',
    'Call less often, or ask for a higher limit.',
  ),
  severity: 'warning',
}
const SESSION_LOST: Fault = {
  ...error(
    'http-session-lost',
    'The server forgot the session',
    'The client should send "initialize" again; reconnect it if it does not. Behind a load balancer, keep each session on one instance.',
  ),
  severity: 'warning',
}

/** By the system's code, or the proxy's words. */
const BY_CAUSE: [signs: string[], Fault, subject: string, fix?: string][] = [
  [
    ['(ECONNREFUSED)'],
    UNREACHABLE,
    'Refused',
    "Nothing listens there. Start the server, and check the URL's host and port.",
  ],
  [
    ['(ENOTFOUND)', '(EAI_AGAIN)'],
    UNREACHABLE,
    'Unknown host',
    "Check the host's spelling, and that the network or VPN that knows it is connected.",
  ],
  [['(ETIMEDOUT)', '(EHOSTUNREACH)', '(ENETUNREACH)'], UNREACHABLE, 'No route'],
  [
    ['(EPROTO)', 'WRONG_VERSION_NUMBER'],
    TLS,
    'No TLS',
    'That port speaks plain HTTP. Begin the URL with http://.',
  ],
  [
    ['CERT_HAS_EXPIRED', 'CERT_NOT_YET_VALID'],
    TLS,
    'Expired',
    "Renew the server's certificate, or correct this machine's clock.",
  ],
  [
    ['ALTNAME_INVALID'],
    TLS,
    'Wrong name',
    'Use a host name that the certificate lists, or issue one for this name.',
  ],
  [
    [WORDS.untrusted],
    TLS,
    'Untrusted',
    "Give Sluice --ca-file with the certificate of the authority that signed it, such as your company's. If it is a public one, the server must send its whole chain.",
  ],
  [[WORDS.badTls], TLS, ''],
  [
    [WORDS.manyRedirects, WORDS.unsafeRedirect],
    WRONG_URL,
    'Redirect',
    'Use the URL that it redirects to, unless that is a login page.',
  ],
  [
    [WORDS.foreignEndpoint],
    WRONG_URL,
    'Endpoint',
    'Use the URL of the origin that it names, or have the server name its endpoint by a path alone.',
  ],
  [[WORDS.hungUp, WORDS.noAnswer, WORDS.streamClosed], BROKEN, ''],
  [[WORDS.sessionEnded], SESSION_LOST, ''],
  [[WORDS.refused], REJECTED, ''],
  [[WORDS.badCompression, '(HPE_'], NOT_MCP, ''],
]

function refusedEntry({ cause, status, header, hadCredentials, isBehindGateway, url }: HttpFailure): Verdict {
  const challenge = header('www-authenticate') ?? ''
  const scope = /insufficient_scope/.test(challenge) && (/scope="([^"]*)"/.exec(challenge)?.[1] ?? '…')
  const login = `sluice login ${url}`
  const means = isBehindGateway
    ? `in its "headers" in the gateway's config`
    : 'with --header-env or --bearer-env'
  const byHeader = `If the server takes an API key instead, give it ${means}.`
  const fix = cause.includes('Signing in failed')
    ? `Run "${login}" in a terminal, with --client-id if the server registers no clients. ${byHeader}`
    : scope
      ? `Sign in with the scope that it needs: ${login} --scope "${scope}"`
      : status === 403
        ? 'Check that the account may do this, and that the server allows this Host and Origin.'
        : hadCredentials
          ? 'The credential that was sent is wrong, has expired or is for another server. Replace it.'
          : `Run "${login}". ${byHeader}`
  return { fault: SIGN_IN, report: { message: cause, side: 'client', subject: `HTTP ${status}`, fix } }
}

export function explain(failure: HttpFailure): Verdict {
  const { cause, status, header, hasWorked, isProbe } = failure
  const verdict = (fault: Fault, report: Partial<Report> = {}) => ({
    fault,
    report: { message: cause, subject: status ? `HTTP ${status}` : '', side: 'server' as const, ...report },
  })
  if (status === 401 || status === 403) return refusedEntry(failure)
  // After a 400 the stream may well be that of Streamable HTTP, and the refusal is the news.
  if (cause.includes(WORDS.noEndpoint) && [null, 404, 405].includes(status))
    return verdict(NO_ENDPOINT.fault, { subject: '' })
  // What an error's body says is the server's text, and may resemble anything.
  const known = (status ?? 0) < 400 && BY_CAUSE.find(([signs]) => signs.some((sign) => cause.includes(sign)))
  if (known) return verdict(known[1], { subject: known[2], fix: known[3] })
  if (status === null) return verdict(UNREACHABLE)
  if (status === 429) {
    const wait = header('retry-after')?.replace(/^\d+$/, '$& s')
    return verdict(RATE_LIMITED, {
      side: 'client',
      fix: wait && `It asks for a pause (${wait}). ${RATE_LIMITED.fix}`,
    })
  }
  if ([502, 503, 504].includes(status))
    return verdict(SERVER_ERROR, {
      fix: 'The server is down, overloaded or too slow for the gateway in front of it. Try again later, or look in the logs of both.',
    })
  if (status >= 500) return verdict(SERVER_ERROR)
  if (status === 404 && hasWorked) return verdict(SESSION_LOST)
  if (status === 404 || status === 405 || status === 410) return verdict(WRONG_URL, { side: 'client' })
  if (status === 400 && isProbe)
    return verdict(NO_REVISION, {
      message: `${cause} That is how a server from before 2026-07-28 refuses server/discover, and the client did not fall back to "initialize".`,
      fix: NEGOTIATE,
    })
  if (status === 413)
    return verdict(REJECTED, {
      side: 'client',
      fix: "Send less in one call, or raise the server's limit on a body's size.",
    })
  return status >= 400 ? verdict(REJECTED, { side: 'client' }) : verdict(NOT_MCP)
}
