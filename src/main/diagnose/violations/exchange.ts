// What the HTTP families read from an exchange.
import type { Evidence } from '../../../shared/findings.ts'
import { headerOf, type HeaderList, type SessionDetail } from '../../../shared/model.ts'
import type { NumberedExchange } from '../../store/exchanges.ts'

export const EVENT_STREAM = 'text/event-stream'

export const mediaTypeOf = ({ responseHeaders }: NumberedExchange): string =>
  headerOf(responseHeaders, 'content-type')?.split(';')[0]?.trim().toLowerCase() ?? ''

export const isSuccess = ({ status }: NumberedExchange): boolean =>
  status !== null && status >= 200 && status < 300

const placeOf = (url: string) => url.split(/[?#]/, 1)[0]

/** Not so for the requests of a sign-in. */
export const isToServer = ({ url, calls }: NumberedExchange, { upstream }: SessionDetail): boolean =>
  upstream === null || calls.length > 0 || placeOf(url) === placeOf(upstream)

/** With no listener Sluice is the HTTP client, and with no upstream it is the HTTP server. */
export const isClientsRequest = ({ listener }: SessionDetail): boolean => listener !== null
export const isServersResponse = ({ upstream }: SessionDetail): boolean => upstream !== null

const head = (first: string, headers: HeaderList) =>
  [first, ...headers.map(([name, value]) => `${name}: ${value}`)].join('\n')

export const requestEvidence = ({
  method,
  url,
  requestHeaders,
}: NumberedExchange): { evidence: Evidence[] } => ({
  evidence: [{ label: 'HTTP request', text: head(`${method} ${url}`, requestHeaders) }],
})

export const responseEvidence = ({
  method,
  url,
  status,
  responseHeaders,
}: NumberedExchange): { evidence: Evidence[] } => ({
  evidence: [{ label: 'HTTP response', text: head(`${status} to ${method} ${url}`, responseHeaders) }],
})
