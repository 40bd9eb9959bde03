// A handshake that stalls, and whose turn it is.
import { formatDuration } from '../../../shared/format.ts'
import { ERROR_CODES, errorCodeOf, methodOf } from '../../protocol/envelope.ts'
import { readFrame } from '../../protocol/message.ts'
import type { CheckMaker, Fault, Present, Report, SeenFrame } from '../check.ts'
import { isCrash } from './server-exit.ts'
import { stallAdvice, stderrEvidence, StderrTail } from './stderr.ts'
import { isGreeting, isOpening, PATIENCE_MS, SEQUEL_MS, SignInWatch, waitText } from './waiting.ts'

const UNANSWERED: Fault = {
  code: 'handshake-unanswered',
  severity: 'error',
  title: 'The server has not answered the handshake',
  fix: 'Check that the command starts the server in its stdio mode, that it reads lines and not Content-Length headers, and that it flushes stdout after each reply. Do slow start-up work after answering.',
}
const NOT_BEGUN: Fault = {
  ...UNANSWERED,
  title: 'The client has not begun the handshake',
  fix: 'Look at the client and its log: it must write "initialize" as one line, and flush. If you started this in a terminal, nothing is wrong with the server; try it with "sluice doctor -- COMMAND".',
}
const SLOW: Fault = {
  code: 'handshake-slow',
  severity: 'warning',
  title: 'The server was slow to answer the handshake',
  fix: 'Install the server ahead of time, and let it do slow start-up work after it has answered.',
}
const END_THE_LINE = 'Write a newline after each message, and flush.'
const KEPT_CHARACTERS = 4000

interface Opening {
  method: string
  at: number
  call: number | null
  text: string
}

export const handshakeWithin =
  (patienceMs: number): CheckMaker =>
  (examined) => {
    const stderr = new StderrTail()
    const signIn = new SignInWatch()
    /** What each side wrote that the other could not read. */
    const unread = { client: '', server: '' }
    let opening: Opening | undefined
    /** A reply that never got its newline. */
    let unended = ''
    let hasBegun = false
    let isSettled = false

    function silence({ at, call }: Opening, now: number): number {
      const heldMs = (call === null ? undefined : examined.call(call)?.heldMs) ?? 0
      return now - Math.max(at, signIn.resumedAt) - heldMs
    }

    function answered({ from, flags, text, at, message }: SeenFrame, asked: Opening): void {
      if (flags.includes('unterminated')) return void (unended = text)
      // Sluice gives up on a probe in the server's stead.
      const isGivenUp = errorCodeOf(message) === ERROR_CODES.serverFailed && examined.session.command !== null
      if (flags.includes('glued') || isGivenUp) return
      opening = undefined
      isSettled = errorCodeOf(message) === undefined && asked.method !== 'server/discover'
      const waited = silence(asked, at)
      if (from !== 'server' || waited < PATIENCE_MS) return
      const output = stderr.text()
      examined.report(SLOW, {
        side: 'server',
        message: `The server took ${formatDuration(waited)} to answer ${asked.method}. Its tools are missing until then, and some clients give up after 10 s.`,
        fix: /download|install|pulling/i.test(output) ? stallAdvice(output) : undefined,
        evidence: stderrEvidence(output),
      })
    }

    function clientsTurn(present: Present, waited: string): Report {
      const unfinished = present.unfinishedLine('client')
      const written = unread.client + unfinished
      const evidence = written ? [{ label: 'From the client', text: written }] : []
      const turn =
        'The client speaks first, by sending "initialize" or its first request; a server never does.'
      if (!written)
        return {
          message: `The client has sent nothing for ${waited}. ${turn} The server is right to wait.`,
          evidence,
        }
      const problem = written.endsWith('\n') ? 'no line of it is a request' : 'has not ended the line'
      return {
        message: `The client has written something, but ${problem}, so the server has nothing to answer. ${turn}`,
        fix: `Send each message as one line of JSON. ${END_THE_LINE}`,
        evidence,
      }
    }

    function serversTurn(present: Present, { method, text }: Opening, waited: string): Report {
      const unfinished = unended || present.unfinishedLine('server')
      const written = unread.server + unfinished
      const output = stderr.text(present.unfinishedLine('stderr'))
      const evidence = [
        ...(written ? [{ label: 'On stdout', text: written }] : []),
        ...stderrEvidence(output),
        { label: 'From the client', text },
      ]
      if (readFrame(unfinished).kind === 'response')
        return {
          subject: 'No newline',
          message: `The server wrote its reply to ${method}, but no newline after it. The client reads whole lines, so it goes on waiting.`,
          fix: END_THE_LINE,
          evidence,
        }
      if (written.includes('"jsonrpc"'))
        return {
          subject: 'Unreadable reply',
          message: `The server seems to have replied to ${method}, but not as one line of JSON, so the client goes on waiting.`,
          fix: 'Write the reply as JSON on a line of its own, with nothing else on that line.',
          evidence,
        }
      const remote =
        "Check the server's own log, and that nothing in between, such as a proxy, holds back its response."
      const probe =
        method === 'server/discover' ? ' A server from before 2026-07-28 should refuse it with an error.' : ''
      return {
        subject: 'Silent server',
        message: `The client sent ${method}, as it should, and the server has not answered for ${waited}. It is the server's turn: the client asks and the server replies.${probe}`,
        fix: examined.session.upstream ? remote : (stallAdvice(output) ?? stallAdvice(written)),
        evidence,
      }
    }

    return {
      frame(frame) {
        if (isSettled) return
        const { from, kind, message, call, at, text, flags } = frame
        stderr.see(frame)
        signIn.frame(frame)
        const isUnread = kind === 'noise' || (from === 'client' && flags.includes('unterminated'))
        if (isUnread && (from === 'client' || from === 'server')) {
          if (unread[from].length < KEPT_CHARACTERS) unread[from] += text.slice(0, 2 * KEPT_CHARACTERS)
        } else if (message?.kind === 'request' && from !== 'server') {
          if (isGreeting(message) || (!hasBegun && isOpening(message)))
            opening = { method: message.method, at, call, text }
          else isSettled = !opening
          hasBegun = true
        } else if (message?.kind === 'response' && opening && call === opening.call) answered(frame, opening)
        // The client has read a reply that Sluice freed from other text.
        else if (methodOf(message) === 'notifications/initialized' && unread.server.includes('"jsonrpc"'))
          isSettled = true
      },
      http(phase, exchange) {
        if (isSettled) return
        signIn.http(phase, exchange)
        hasBegun ||= examined.session.upstream !== null
      },
      present(present) {
        const { ending, startedAt } = examined.session
        if (isSettled || examined.hasGap || signIn.isWaiting || (isCrash(ending) && !unended)) return
        if (!hasBegun && present.now - startedAt >= patienceMs) {
          const report = clientsTurn(present, waitText(present.now - startedAt, ending !== null))
          return examined.report(NOT_BEGUN, { side: 'client', subject: 'Silent client', ...report })
        }
        if (!opening) return
        const row = opening.call === null ? undefined : examined.call(opening.call)
        // It waits for a person, or has failed for a reason that another check gives.
        if (row?.status === 'held' || (row?.status === 'error' && examined.session.upstream)) return
        const waited = silence(opening, present.now)
        if (waited < patienceMs && !unended) return
        const isProbe = opening.method === 'server/discover'
        if (isProbe && present.sessionsBetween(opening.at, present.now + SEQUEL_MS).length > 0) return
        const report = serversTurn(present, opening, waitText(waited, ending !== null))
        examined.report(UNANSWERED, { side: 'server', call: opening.call, ...report })
      },
    }
  }

export const handshake = handshakeWithin(PATIENCE_MS)
