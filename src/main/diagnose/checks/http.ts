// Failures on the way to a remote server. Many refusals are routine (a 401 before signing in, a 405 on GET, a 404
// before falling back to HTTP+SSE), so an exchange counts only once a message has failed because of it.
import { headerOf } from '../../../shared/model.ts'
import { failureOf } from '../../protocol/describe.ts'
import { ERROR_CODES, errorCodeOf } from '../../protocol/envelope.ts'
import { objectOr, stringOr } from '../../protocol/message.ts'
import { statusText, WORDS } from '../../proxy/http/causes.ts'
import type { NumberedExchange } from '../../store/exchanges.ts'
import type { CheckMaker, Fault, SeenFrame } from '../check.ts'
import { explain, NOT_MCP, SIGN_IN, type Verdict } from './http-causes.ts'
import { PATIENCE_MS, remember, SEQUEL_MS, SignInWatch } from './waiting.ts'

const SIGN_IN_WAITING: Fault = {
  code: 'sign-in-waiting',
  severity: 'note',
  title: 'Waiting for you to sign in',
  fix: 'Finish signing in, in your browser.',
}
/** A client that signs in by itself comes back within this time. */
const SIGN_IN_MS = 120_000
const UNDELIVERED = `${WORDS.undelivered} `
/** Sluice also fails calls for reasons of its own, such as being stopped. */
const UPSTREAMS_FAULT = /^The (?:upstream|proxy)\b/
const SIGN_IN_FAILED = 'Sign-in: failed: '
const TELLING_HEADERS = ['content-type', 'www-authenticate', 'retry-after', 'location', 'allow']
/** From 2026-07-28 on, these errors come with a 4xx status, and are ordinary answers. */
const PROTOCOL_CODES: unknown[] = [ERROR_CODES.unknownMethod, ERROR_CODES.invalidParams]

function shown({ method, url, status, responseHeaders }: NumberedExchange): string {
  const headers = responseHeaders
    .filter(([name]) => TELLING_HEADERS.includes(name))
    .map((pair) => pair.join(': '))
  return [`${method} ${url}`, status === null ? '(no response)' : statusText(status), ...headers].join('\n')
}

/** Why a frame's message failed, unless it was the server's ordinary answer. */
function causeIn({ from, kind, text, message, call }: SeenFrame, status: number): string | undefined {
  if (kind === 'note') {
    if (text.startsWith(UNDELIVERED)) return text.slice(UNDELIVERED.length)
    return call === null ? undefined : text
  }
  const code = errorCodeOf(message)
  if (message?.kind !== 'response' || from === 'client' || code === undefined) return undefined
  if (from === 'sluice' && code === ERROR_CODES.serverFailed)
    return stringOr(objectOr(message.value.error).message)?.replace(/^Sluice: /, '')
  if (status <= 400 || (status === 404 && PROTOCOL_CODES.includes(code))) return undefined
  return `The upstream answered ${statusText(status)}: ${failureOf(message)}`
}

export const http: CheckMaker = (examined) => {
  const { upstream, listener } = examined.session
  if (upstream === null) return {}
  const exchanges = new Map<number, NumberedExchange>()
  const signIn = new SignInWatch()
  /** The last that carried no call. */
  let loose: NumberedExchange | undefined
  /** A refusal that the next try may get past. */
  let setback: (Verdict & { at: number; isRoutine: boolean }) | undefined
  let hasWorked = false

  function failed({ at, call, request }: SeenFrame, cause: string, own: NumberedExchange | undefined): void {
    // The cause may lie in another exchange than the call's own, such as that of a standing stream.
    const status = Number(/answered HTTP (\d{3})/.exec(cause)?.[1]) || null
    const exchange = [own, loose].find((each) => (status ? each?.status === status : each?.error)) ?? own
    const header = (name: string) => headerOf(exchange?.responseHeaders, name)
    const hadCredentials = headerOf(exchange?.requestHeaders, 'authorization') !== undefined
    const isProbe = request?.method === 'server/discover'
    const { fault, report } = explain({
      isBehindGateway: examined.session.behind !== undefined,
      cause,
      status,
      header,
      hadCredentials,
      hasWorked,
      isProbe,
      url: upstream ?? '',
    })
    Object.assign(report, { call, evidence: exchange ? [{ label: 'HTTP', text: shown(exchange) }] : [] })
    const needsToken = status === 401 || /insufficient_scope/.test(header('www-authenticate') ?? '')
    const mayFallBack = !hasWorked && [400, 404, 405].includes(status ?? 0) && (listener !== null || isProbe)
    if (needsToken || mayFallBack)
      setback = { fault, report, at, isRoutine: mayFallBack || listener !== null }
    else examined.report(fault, report)
  }

  return {
    http(phase, exchange) {
      signIn.http(phase, exchange)
      if (phase === 'request') return
      if (exchange.calls.length === 0) loose = exchange
      // One that ends well has nothing to add, and its call may be over.
      else if (phase === 'response' || exchange.error)
        for (const call of exchange.calls) remember(exchanges, call, exchange)
    },
    frame(frame) {
      const { from, kind, text, call, message, request, at } = frame
      signIn.frame(frame)
      if (kind === 'note' && text.startsWith(SIGN_IN_FAILED)) {
        const cause = `Signing in failed: ${text.slice(SIGN_IN_FAILED.length)}`
        const report = {
          message: cause,
          fix: `Run "sluice login ${upstream}" in a terminal.`,
          evidence: [],
          call: null,
        }
        setback = { fault: SIGN_IN, report, at, isRoutine: false }
      }
      const own = call === null ? undefined : exchanges.get(call)
      const cause = causeIn(frame, own?.status ?? 0)
      if (cause !== undefined && UPSTREAMS_FAULT.test(cause)) failed(frame, cause, own)
      else if (
        kind === 'noise' &&
        from === 'server' &&
        !frame.flags.some((flag) => flag === 'oversize' || flag === 'unterminated')
      ) {
        examined.report(NOT_MCP, {
          side: 'server',
          subject: 'No message',
          message: 'The server sent a body or an event that is no JSON-RPC message.',
        })
      }
      if (message?.kind !== 'response' || call === null) return
      exchanges.delete(call)
      if (from !== 'server' || cause !== undefined) return
      setback = undefined
      hasWorked ||= request?.method !== 'server/discover' && errorCodeOf(message) === undefined
    },
    present(present) {
      const { startedAt, ending } = examined.session
      if (signIn.isWaiting && present.now - signIn.since >= PATIENCE_MS)
        return examined.report(ending ? SIGN_IN : SIGN_IN_WAITING, {
          message: ending
            ? 'The server asked for a sign-in, and the session ended before anyone had finished it.'
            : 'The server asked for a sign-in, and calls wait until it is done.',
          fix: `${ending ? 'Run' : 'Finish it in your browser, or run'} "sluice login ${upstream}".`,
        })
      if (!setback) return
      const { fault, report, at, isRoutine } = setback
      if (!isRoutine) return examined.report(fault, report)
      // The client's next try is often a session of its own.
      const sequels = present.sessionsBetween(startedAt, at + (fault === SIGN_IN ? SIGN_IN_MS : SEQUEL_MS))
      const hasRecovered = sequels.some(({ calls, errors }) => calls > errors)
      if (!hasRecovered && present.clock - at >= PATIENCE_MS) examined.report(fault, report)
    },
  }
}
