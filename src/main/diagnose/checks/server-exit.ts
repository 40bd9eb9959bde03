// A server that did not start, went without being asked to, or does so again and again.
import { joinCommand } from '../../../shared/command-line.ts'
import { plural } from '../../../shared/format.ts'
import type { Ending, SessionDetail } from '../../../shared/model.ts'
import { cancelledBy } from '../../protocol/envelope.ts'
import type { CheckMaker, Fault, Present, Report, SeenFrame } from '../check.ts'
import { thisMachine } from './find-command.ts'
import { whatWasMissing, whyNotStarted } from './spawn-causes.ts'
import { crashAdvice, stderrEvidence, StderrTail } from './stderr.ts'
import { PATIENCE_MS, remember, SEQUEL_MS } from './waiting.ts'

type Exit = Extract<Ending, { reason: 'exited' }>

const SPAWN_FAILED: Fault = {
  code: 'spawn-failed',
  severity: 'error',
  title: 'The server could not be started',
  fix: 'Run its command in a terminal. If it works there now, restart the server in the client.',
}
const EXITED: Fault = {
  code: 'server-exited',
  severity: 'error',
  title: 'The server exited',
  fix: 'Run its command in a terminal to see it fail.',
}
const RESTART_LOOP: Fault = {
  code: 'restart-loop',
  severity: 'warning',
  title: 'The server fails again and again',
  fix: 'Restarting does not help. Turn the server off in the client until the cause is put right.',
}
const LOOP_MS = 120_000
const LOOP_STARTS = 3
/** As a shell or a runtime reports SIGHUP, SIGINT and SIGTERM. */
const ASKED_CODES = [129, 130, 143]
/** Of a shell, and of cmd.exe. */
const NOT_FOUND_CODES = [126, 127, 9009]
const SIGNAL_ADVICE: Record<string, string> = {
  SIGKILL: 'Something killed it, most often the system for want of memory. Check its memory use and limits.',
  SIGTERM: 'Something other than the client ended it. Look for a script or a supervisor that does.',
  SIGSEGV: 'It crashed in native code. Reinstall its native dependencies for this runtime and processor.',
}

/** Older recordings do not say, so their code must. */
function stoppedBy({ stoppedBy: known, exitCode }: Exit): Exit['stoppedBy'] {
  if (known !== undefined) return known
  return exitCode === 0 ? 'eof' : ASKED_CODES.includes(exitCode) ? 'signal' : null
}

/** The server went, or never came, through no wish of the client's. */
export const isCrash = (ending: Ending | null): boolean =>
  ending?.reason === 'spawn-failed' ||
  (ending?.reason === 'exited' &&
    (stoppedBy(ending) === null || (stoppedBy(ending) === 'eof' && ending.exitCode !== 0)))

const startEvidence = ({ command, cwd }: SessionDetail) => [
  ...(command ? [{ label: 'Command', text: joinCommand(command) }] : []),
  ...(cwd ? [{ label: 'Working directory', text: cwd }] : []),
]

export const serverExit: CheckMaker = (examined) => {
  const stderr = new StderrTail()
  /** The client's calls that the server has not answered. */
  const open = new Map<number, string>()
  let hasAnswered = false

  function follow({ from, call, message }: SeenFrame): void {
    if (call === null || !message) return
    if (message.kind === 'request' && from === 'client') {
      if (message.method !== 'subscriptions/listen') remember(open, call, message.method)
    } else if (cancelledBy(message) !== undefined) open.delete(call)
    else if (message.kind === 'response' && from === 'server') {
      hasAnswered = true
      open.delete(call)
    } else if (message.kind === 'response' && examined.call(call)?.status !== 'error') open.delete(call)
  }

  function notStarted(cause: Report, output: string): void {
    const { session } = examined
    const path = { label: "The client's PATH", text: session.path ?? '(not set)' }
    const evidence = [...(cause.evidence ?? []), ...stderrEvidence(output), ...startEvidence(session), path]
    examined.report(SPAWN_FAILED, { side: 'client', ...cause, evidence })
  }

  function exited(exit: Exit, present: Present): void {
    const { session } = examined
    const output = stderr.text()
    const isEarly = !hasAnswered && !examined.hasGap
    const mayBeMissing = NOT_FOUND_CODES.includes(exit.exitCode) || output.includes('is not recognized as')
    // This machine's files say nothing about a session from another, and its paths are not ours to open.
    const missing =
      isEarly && mayBeMissing && !session.imported && whatWasMissing(output, session, thisMachine())
    if (missing) return notStarted(missing, output)

    const methods = [...new Set(open.values())]
    const isProbe = isEarly && methods.join() === 'server/discover'
    const sequels = isProbe ? present.sessionsBetween(session.startedAt, present.now + SEQUEL_MS) : []
    // Some older servers exit on a probe, and the client then starts them again with `initialize`.
    if (sequels.some(({ protocolVersion }) => protocolVersion !== null)) return
    const how = exit.signal ? `was ended by ${exit.signal}` : `exited with code ${exit.exitCode}`
    const when = isEarly
      ? 'before it had answered the handshake'
      : open.size > 0
        ? `with ${plural(open.size, 'call')} unanswered (${methods.slice(0, 3).join(', ')})`
        : stoppedBy(exit)
          ? 'as it shut down'
          : 'while the client was still connected'
    const isHarmless = !isEarly && open.size === 0 && (exit.exitCode === 0 || stoppedBy(exit) !== null)
    const general = output
      ? 'Its last stderr should say why. To see it fail, run its command in a terminal.'
      : 'It wrote nothing to stderr. To see it fail, run its command in a terminal.'
    const stayAlive =
      'A stdio server must keep running until its stdin closes. Check that it connects its transport and waits on it, and give "docker run" the flag -i.'
    examined.report(isHarmless ? { ...EXITED, severity: 'warning' } : EXITED, {
      side: 'server',
      message: `The server ${how} ${when}.`,
      fix:
        crashAdvice(output) ??
        SIGNAL_ADVICE[exit.signal ?? ''] ??
        (exit.exitCode === 0 ? stayAlive : general),
      evidence: [...stderrEvidence(output), ...startEvidence(session)],
      call: [...open.keys()].at(-1) ?? null,
    })
  }

  return {
    frame(frame) {
      stderr.see(frame)
      follow(frame)
    },
    present(present) {
      const { session } = examined
      const { ending, startedAt } = session
      // A server that was listening would have answered what came before the end of its input.
      const isDeaf = !hasAnswered && open.size > 0 && present.now - startedAt < PATIENCE_MS
      if (ending?.reason === 'exited' && !isCrash(ending) && stoppedBy(ending) === 'eof' && isDeaf)
        examined.report(
          { ...EXITED, severity: 'warning' },
          {
            message:
              'The client closed stdin at once, and the server exited with code 0 without having answered it.',
            fix: 'Keep stdin open until the answer has come, as "sluice doctor -- COMMAND" does.',
            evidence: [...stderrEvidence(stderr.text()), ...startEvidence(session)],
          },
        )
      if (!isCrash(ending)) return
      if (ending?.reason === 'exited') exited(ending, present)
      if (ending?.reason === 'spawn-failed') {
        const recorded = ending.message.replace(/ PATH searched: .*/s, '')
        const cause = session.imported ? undefined : whyNotStarted(session, thisMachine())
        notStarted(cause ?? { message: recorded }, '')
      }
      const earlier = present.sessionsBetween(startedAt - LOOP_MS, startedAt)
      const lastGood = earlier.findIndex((each) => !isCrash(each.ending))
      const starts = 1 + (lastGood < 0 ? earlier.length : lastGood)
      if (starts < LOOP_STARTS) return
      examined.report(RESTART_LOOP, {
        side: 'server',
        message: `The server was started ${starts} times in a row within ${LOOP_MS / 60_000} minutes, and failed each time.`,
      })
    },
  }
}
