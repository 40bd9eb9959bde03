// Calls that get no answer, or get it when nobody waits any more.
import { formatDuration } from '../../../shared/format.ts'
import type { CallRow, Side } from '../../../shared/model.ts'
import { excerpt } from '../../protocol/describe.ts'
import { cancelledBy } from '../../protocol/envelope.ts'
import { readFrame, stringOr, type Request } from '../../protocol/message.ts'
import type { CheckMaker, Fault, Present, SeenFrame } from '../check.ts'
import { isCrash } from './server-exit.ts'
import { isGreeting, isOpening, nameOf, PATIENCE_MS, remember, SignInWatch, waitText } from './waiting.ts'

const KEEP_ALIVE =
  'Look in the handler for a wait with no time limit, or a path that never replies. If the work is just long, send progress, or return at once and let the client poll.'
const HANGING: Fault = {
  code: 'call-hanging',
  severity: 'warning',
  title: 'A call got no answer',
  fix: KEEP_ALIVE,
}
const TIMED_OUT: Fault = {
  code: 'call-timed-out',
  severity: 'warning',
  title: 'A call timed out',
  fix: KEEP_ALIVE,
}
const LATE: Fault = {
  code: 'late-answer',
  severity: 'warning',
  title: 'An answer came after the caller gave up',
  fix: "Raise the caller's time limit or make the work faster, and stop the work when it is cancelled.",
}
/** A tool may have real work to do. Anything else should be quick. */
const TOOL_MS = 30_000
const OTHER_MS = 10_000
/** An answer this soon after a cancellation only crossed it on the way. */
const CROSSING_MS = 100
/** These wait for a person or a model. */
const QUESTIONS = new Set(['sampling/createMessage', 'elicitation/create'])
const OPEN_ENDED = new Set(['subscriptions/listen', 'tasks/result'])
const MOST_REPORTED = 200

interface Waiting {
  request: Request
  answerer: Side
  startedAt: number
  /** When it last showed life. */
  heardAt: number
  cancelledAt?: number
}

const limitOf = ({ method }: Request) => (method === 'tools/call' ? TOOL_MS : OTHER_MS)
const about = ({ request, answerer }: Waiting) => ({
  side: answerer,
  subject: nameOf(request),
  evidence: [{ label: 'The request', text: request.text }],
})

export const slowCalls: CheckMaker = (examined) => {
  const open = new Map<number, Waiting>()
  const cancelled = new Map<number, Waiting>()
  /** When each of the server's open questions was asked. */
  const questions = new Map<number, number>()
  const signIn = new SignInWatch()
  let lastQuestion = { askedAt: 0, answeredAt: 0 }
  /** While so, the handshake's check says all there is to say. */
  let isOpeningUnanswered: boolean | undefined

  /** A question does not name its call, so it excuses every call that was open when it came. */
  function silence({ startedAt, heardAt, answerer }: Waiting, now: number, row?: CallRow): number {
    if (signIn.isWaiting) return 0
    const isServers = answerer === 'server'
    if (isServers) for (const askedAt of questions.values()) if (askedAt >= startedAt) return 0
    const resumedAt = isServers && lastQuestion.askedAt >= startedAt ? lastQuestion.answeredAt : 0
    return Math.min(
      now - Math.max(heardAt, resumedAt, signIn.resumedAt),
      now - startedAt - (row?.heldMs ?? 0),
    )
  }

  function asked({ from, at }: SeenFrame, request: Request, call: number): void {
    if (from === 'client') isOpeningUnanswered ??= isOpening(request)
    if (QUESTIONS.has(request.method)) return remember(questions, call, at)
    if (isGreeting(request) || OPEN_ENDED.has(request.method)) return
    remember(open, call, {
      request,
      answerer: from === 'server' ? 'client' : 'server',
      startedAt: at,
      heardAt: at,
    })
  }

  function gaveUp({ at }: SeenFrame, reason: string, call: number, waiting: Waiting): void {
    remember(cancelled, call, { ...waiting, cancelledAt: at })
    const row = examined.call(call)
    const quiet = silence(waiting, at, row)
    const isTimeOut = /time.?out|timed out|deadline/i.test(reason) && quiet > 0 && !row?.heldMs
    if (!isTimeOut && quiet < limitOf(waiting.request)) return
    examined.report(TIMED_OUT, {
      ...about(waiting),
      message: `The ${waiting.answerer} had not answered ${nameOf(waiting.request)} after ${formatDuration(at - waiting.startedAt)}, and the caller gave up${reason ? `: ${reason}` : '.'}`,
    })
  }

  /** Over HTTP a call can end with no message, and a note then says why. */
  function noted(frame: SeenFrame, call: number): void {
    const waiting = open.get(call)
    const row = waiting && examined.call(call)
    if (!waiting || !row || row.problem !== excerpt(frame.text)) return
    open.delete(call)
    if (row.status === 'cancelled') gaveUp(frame, frame.text, call, waiting)
  }

  function answeredLate({ at, message }: SeenFrame, waiting: Waiting): void {
    const { request, answerer, startedAt, cancelledAt = at } = waiting
    // Some SDKs acknowledge a cancellation with an error.
    if (at - cancelledAt < CROSSING_MS || message?.value.result === undefined) return
    examined.report(LATE, {
      ...about(waiting),
      message: `The ${answerer} answered ${nameOf(request)} after ${formatDuration(at - startedAt)}, but the caller had given up after ${formatDuration(cancelledAt - startedAt)}. The work was done and its result thrown away, so a retry may do it twice.`,
    })
  }

  function judge(call: number, waiting: Waiting, present: Present): void {
    const isOver = examined.session.ending !== null
    const limit = isOver ? PATIENCE_MS : limitOf(waiting.request)
    if (silence(waiting, present.now) < limit) return
    const row = examined.call(call)
    if (!row || !['pending', 'held', 'unanswered'].includes(row.status)) return void open.delete(call)
    const wasHeld = isOver && row.rule !== null && row.heldMs === 0 && !row.flags.includes('shadow-denied')
    const quiet = silence(waiting, present.now, row)
    if (row.status === 'held' || wasHeld || quiet < limit) return
    const { request, answerer } = waiting
    const unfinished = readFrame(present.unfinishedLine(answerer))
    const isUnended = unfinished.kind === 'response' && unfinished.id === request.id
    const waited = waitText(quiet, isOver)
    examined.report(HANGING, {
      ...about(waiting),
      call,
      message: isUnended
        ? `The ${answerer} wrote its answer to ${nameOf(request)}, but no newline after it, so the caller still waits.`
        : isOver
          ? `The ${answerer} never answered ${nameOf(request)}. When the session ended, it had been silent about it for ${waited}.`
          : `The ${answerer} has sent neither an answer nor progress for ${nameOf(request)} in ${waited}. Many clients give up after 60 s.`,
      fix: isUnended ? 'Write a newline after each message, and flush.' : undefined,
    })
  }

  return {
    frame(frame) {
      const { call, message, at, from, flags } = frame
      signIn.frame(frame)
      // The answers may be among what is missing.
      if (frame.kind === 'gap') open.clear()
      if (call === null) return
      if (!message) return noted(frame, call)
      if (message.kind === 'request') return asked(frame, message, call)
      const waiting = open.get(call)
      if (message.kind === 'notification' && cancelledBy(message) === undefined) {
        if (waiting && from !== 'sluice') waiting.heardAt = at
        return
      }
      const askedAt = questions.get(call)
      if (askedAt !== undefined)
        lastQuestion = { askedAt: Math.max(askedAt, lastQuestion.askedAt), answeredAt: at }
      questions.delete(call)
      open.delete(call)
      if (message.kind === 'notification')
        return waiting && gaveUp(frame, stringOr(message.params.reason) ?? '', call, waiting)
      if (from !== 'client') isOpeningUnanswered = false
      const abandoned = cancelled.get(call)
      if (abandoned && flags.includes('late-answer')) answeredLate(frame, abandoned)
      cancelled.delete(call)
    },
    http: (phase, exchange) => signIn.http(phase, exchange),
    present(present) {
      if (isOpeningUnanswered || isCrash(examined.session.ending)) return
      let left = MOST_REPORTED
      for (const [call, waiting] of open) if (left-- > 0) judge(call, waiting, present)
    },
  }
}
