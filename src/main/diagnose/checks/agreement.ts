// A handshake that was answered, and still led to no working session.
import type { Evidence } from '../../../shared/findings.ts'
import { failureOf } from '../../protocol/describe.ts'
import { ERROR_CODES, errorCodeOf, methodOf, statelessVersionOf } from '../../protocol/envelope.ts'
import { objectOr, stringOr, type Request, type Response } from '../../protocol/message.ts'
import type { CheckMaker, Fault, Present, Report } from '../check.ts'
import { isCrash } from './server-exit.ts'
import { isGreeting, PATIENCE_MS, SEQUEL_MS } from './waiting.ts'

export const NO_REVISION: Fault = {
  code: 'no-common-revision',
  severity: 'error',
  title: 'Client and server have no revision in common',
  fix: 'Upgrade the side that is behind, or its MCP SDK.',
}
const REFUSED: Fault = {
  code: 'handshake-refused',
  severity: 'error',
  title: 'The server refused the handshake',
  fix: "Act on the server's error. If it is about the request itself, compare that with what the server expects.",
}
const NOT_CONFIRMED: Fault = {
  code: 'initialized-missing',
  severity: 'error',
  title: 'The client has not finished the handshake',
  fix: 'Make the client send {"jsonrpc":"2.0","method":"notifications/initialized"} once it has the result of "initialize".',
}
export const NEGOTIATE =
  'Let the client negotiate the revision instead of pinning it, or upgrade the server to 2026-07-28.'
const ABOUT_VERSION = /protocol.?version|unsupported.{0,20}version|version.{0,30}not supported/i
const NEEDS_HANDSHAKE = /initiali[sz]|session.?id/i
const MODERN_CODES: unknown[] = [ERROR_CODES.headerMismatch, ERROR_CODES.missingCapability]

/** An answer after which the client may give up, or try something else. */
interface Setback {
  fault: Fault
  report: Report
  at: number
  /** A healthy client meets this too, and goes on at once, perhaps in a new session. */
  isRoutine: boolean
}

const askedIn = (request: Request) =>
  statelessVersionOf(request) ?? stringOr(request.params.protocolVersion) ?? 'no revision'
const versionsIn = (value: unknown) =>
  Array.isArray(value) ? value.flatMap((each) => stringOr(each) ?? []) : []

function mismatch(asked: string, offered: string[], outcome: string): Report {
  const newest = offered.toSorted().at(-1)
  const side = newest === undefined ? undefined : newest > asked ? 'client' : 'server'
  const other = side === 'client' ? 'server' : 'client'
  return {
    side,
    message: `The client asked for ${asked}, and the server ${newest ? `offers ${offered.join(', ')}` : 'does not speak it'}. ${outcome}`,
    fix:
      side &&
      `Upgrade the ${side} or its MCP SDK to one that speaks ${side === 'client' ? newest : asked}, or let the ${other} accept ${side === 'client' ? asked : newest} too.`,
  }
}

function refusal(request: Request, response: Response): Omit<Setback, 'at'> | undefined {
  const [code, words, asked] = [errorCodeOf(response), failureOf(response) ?? '', askedIn(request)]
  const supported = versionsIn(objectOr(objectOr(response.value.error).data).supported)
  const isLegacy = request.method === 'initialize'
  const setback = (report: Report, fault = NO_REVISION) => ({ fault, report, isRoutine: !isLegacy })
  if (code === ERROR_CODES.unsupportedVersion || (isGreeting(request) && ABOUT_VERSION.test(words)))
    return setback(mismatch(asked, supported, `It refused ${request.method}, and the two got no further.`))
  if (isLegacy && code === ERROR_CODES.unknownMethod)
    return setback({
      side: 'client',
      message: `The client opened with "initialize" (${asked}), which the server does not know. It speaks only 2026-07-28 or later, which has no handshake, or it is no MCP server.`,
      fix: 'Upgrade the client to one that speaks 2026-07-28, or let the server serve earlier revisions too.',
    })
  if (isLegacy)
    return setback(
      { side: 'server', message: `The server answered "initialize" with an error: ${words}` },
      REFUSED,
    )
  if (MODERN_CODES.includes(code) || !(isGreeting(request) || NEEDS_HANDSHAKE.test(words))) return undefined
  return setback({
    side: 'server',
    message: `The client speaks ${asked}, which has no handshake. The server refused ${request.method}, as one that expects "initialize" does, and the client did not fall back to that.`,
    fix: NEGOTIATE,
  })
}

export const agreement: CheckMaker = (examined) => {
  let setback: Setback | undefined
  /** The result of `initialize`, until the client confirms it. */
  let result:
    { at: number; call: number | null; evidence: Evidence[]; asked: string; given: string } | undefined
  let wentOnWith: string | undefined
  let isConfirmed = false
  let hasServed = false
  let httpStatus = 0

  function judgeSetback({ fault, report, at, isRoutine }: Setback, present: Present): void {
    const sequels = present.sessionsBetween(examined.session.startedAt, at + SEQUEL_MS)
    const hasRecovered = sequels.some(({ protocolVersion }) => isRoutine || protocolVersion !== null)
    if (!hasRecovered && (!isRoutine || present.clock - at >= PATIENCE_MS)) examined.report(fault, report)
  }

  function judgeResult({ at, call, evidence, asked, given }: NonNullable<typeof result>, now: number): void {
    const { ending } = examined.session
    const isOverdue = now - at >= PATIENCE_MS
    if (!wentOnWith && asked !== given && (isOverdue || ending)) {
      const report = mismatch(
        asked,
        [given],
        'The client then went no further, as one does that cannot speak it.',
      )
      return examined.report(NO_REVISION, { ...report, call, evidence })
    }
    if (!wentOnWith && !isOverdue) return
    const what = wentOnWith ? `went on to ${wentOnWith} without sending` : 'has not sent'
    examined.report(NOT_CONFIRMED, {
      side: 'client',
      message: `The server answered "initialize", and the client ${what} notifications/initialized. Strict servers refuse or ignore requests until it comes.${wentOnWith ? '' : ' The client may also have found fault with the result: see its log.'}`,
      call,
      evidence,
    })
  }

  return {
    frame({ from, message, request, at, call, text, flags }) {
      if (from === 'client' && methodOf(message) === 'notifications/initialized') isConfirmed = true
      if (from === 'client' && message?.kind === 'request') {
        if (message.method === 'initialize') [result, wentOnWith, isConfirmed] = [undefined, undefined, false]
        else if (result && message.method !== 'ping') wentOnWith ??= message.method
        if (isGreeting(message)) setback = undefined
      }
      if (message?.kind !== 'response' || !request || from === 'client') return
      if (flags.includes('unterminated') || flags.includes('glued')) return
      const code = errorCodeOf(message)
      if (code === undefined) setback = undefined
      if (!isGreeting(request) && code !== ERROR_CODES.unsupportedVersion) {
        hasServed ||= code === undefined
        if (hasServed || statelessVersionOf(request) === null) return
      }
      const evidence = [
        { label: 'From the client', text: request.text },
        { label: 'From the server', text },
      ]
      const asked = askedIn(request)
      const { protocolVersion, supportedVersions } = objectOr(message.value.result)
      if (code !== undefined) {
        // The HTTP check tells of these.
        const isHttpFailure =
          code === ERROR_CODES.serverFailed || (httpStatus > 400 && code !== ERROR_CODES.unknownMethod)
        const found = isHttpFailure ? undefined : refusal(request, message)
        if (found) setback = { ...found, at, report: { ...found.report, call, evidence } }
        return
      }
      hasServed = true
      const offered = versionsIn(supportedVersions)
      if (request.method === 'initialize')
        result = { at, call, evidence, asked, given: stringOr(protocolVersion) ?? asked }
      else if (offered.length > 0 && !offered.includes(asked)) {
        const report = { ...mismatch(asked, offered, 'The client then went no further.'), call, evidence }
        setback = { fault: NO_REVISION, report, at, isRoutine: true }
      }
    },
    http(phase, { calls, status }) {
      if (phase === 'response' && calls.length > 0 && examined.session.upstream) httpStatus = status ?? 0
    },
    present(present) {
      if (examined.hasGap) return
      if (setback) judgeSetback(setback, present)
      if (result && !isConfirmed && !isCrash(examined.session.ending)) judgeResult(result, present.now)
    },
  }
}
