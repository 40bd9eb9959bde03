import { formatBytes, formatDuration, formatTime, plural } from '../../../shared/format.ts'
import type { CallDetail, HeaderList, HttpExchange } from '../../../shared/model.ts'
import { Banner } from '../../components/banner.tsx'
import { CopyButton } from '../../components/copy-button.tsx'
import { Disclosure } from '../../components/disclosure.tsx'
import { useSession } from '../../state/sessions.ts'
import './http.css'

const STATUS_NAMES: Record<number, string> = {
  200: 'OK',
  201: 'Created',
  202: 'Accepted',
  204: 'No Content',
  206: 'Partial Content',
  301: 'Moved Permanently',
  302: 'Found',
  303: 'See Other',
  304: 'Not Modified',
  307: 'Temporary Redirect',
  308: 'Permanent Redirect',
  400: 'Bad Request',
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'Not Found',
  405: 'Method Not Allowed',
  409: 'Conflict',
  413: 'Content Too Large',
  422: 'Unprocessable Content',
  429: 'Too Many Requests',
  500: 'Internal Server Error',
  502: 'Bad Gateway',
  503: 'Service Unavailable',
  504: 'Gateway Timeout',
}

function reasonFor({ requestHeaders }: HttpExchange, before: HttpExchange | undefined): string | undefined {
  if (requestHeaders.some(([name]) => name === 'last-event-id')) return 'resumes the stream'
  const status = before?.status ?? 0
  if (status >= 300 && status < 400) return 'follows the redirect'
  return status === 401 || status === 403 ? 'with a new token' : undefined
}

export function HttpStatus({
  status,
  reason,
  isOpen,
}: {
  status: number | null
  reason?: string
  isOpen: boolean
}) {
  const [tone, text] =
    status === null
      ? isOpen
        ? ['busy', 'waiting']
        : ['error', 'no response']
      : [
          status >= 400 ? 'error' : status >= 300 ? 'warning' : 'ok',
          `${status} ${reason ?? STATUS_NAMES[status] ?? ''}`,
        ]
  return (
    <span className="toned strong" data-tone={tone}>
      {text}
    </span>
  )
}

function Headers({ title, headers }: { title: string; headers: HeaderList }) {
  if (headers.length === 0) return null
  return (
    <section aria-label={title}>
      <h3 className="caption">{title}</h3>
      <dl className="facts mono">
        {headers.map(([name, value], index) => (
          <div key={index}>
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </section>
  )
}

function Events({ events, eventCount, startedAt }: HttpExchange) {
  if (events.length === 0) return null
  return (
    <section className="http-events">
      <h3 className="caption">
        {plural(eventCount, 'event')}{' '}
        {eventCount > events.length && <span className="faint">· the first {events.length}</span>}
      </h3>
      <table className="mono" aria-label="Events">
        <thead>
          <tr>
            {['After', 'Event', 'Size', 'Id'].map((title) => (
              <th key={title}>{title}</th>
            ))}
          </tr>
        </thead>
        <tbody>
          {events.map(({ at, name, id, retry, bytes }, index) => (
            <tr key={index}>
              <td>{formatDuration(Math.max(0, at - startedAt))}</td>
              <td>{name ?? 'message'}</td>
              <td>{formatBytes(bytes)}</td>
              <td>
                {id} {retry !== null && <span className="tag">retry {formatDuration(retry)}</span>}
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </section>
  )
}

function Parts(exchange: HttpExchange) {
  return (
    <div className="http-parts">
      <Headers title="Request headers" headers={exchange.requestHeaders} />
      <Headers title="Response headers" headers={exchange.responseHeaders} />
      <Events {...exchange} />
    </div>
  )
}

/** Earlier attempts are folded, so that the one that counted is in view. */
export function HttpTab({ detail: { call, http } }: { detail: CallDetail }) {
  const isLive = useSession(call.session)?.ending === null
  return (
    <div className="scroller padded blocks" tabIndex={0}>
      {http.map((exchange, index) => {
        const { method, url, status, firstByteMs, durationMs, error } = exchange
        const isOpen = isLive && durationMs === null
        const notes = [
          http.length > 1 && `${index + 1} of ${http.length}`,
          reasonFor(exchange, http[index - 1]),
          formatTime(exchange.startedAt),
          firstByteMs !== null && `first byte ${formatDuration(firstByteMs)}`,
          durationMs === null ? isOpen && 'still open' : `took ${formatDuration(durationMs)}`,
        ]
        return (
          <article key={index} className="card block exchange" aria-label={`HTTP request ${index + 1}`}>
            <header>
              <span className="strong">{method}</span>
              <span className="mono clipped" title={url}>
                {url}
              </span>
              <HttpStatus status={status} isOpen={isOpen} />
              <span className="http-notes clipped faint">{notes.filter(Boolean).join(' · ')}</span>
              <CopyButton label="Copy the URL" text={url} />
            </header>
            {error && <Banner tone="error">{error}</Banner>}
            <div className="block-body">
              {index === http.length - 1 ? (
                <Parts {...exchange} />
              ) : (
                <Disclosure title={exchange.events.length > 0 ? 'Headers and events' : 'Headers'}>
                  <Parts {...exchange} />
                </Disclosure>
              )}
            </div>
          </article>
        )
      })}
    </div>
  )
}
