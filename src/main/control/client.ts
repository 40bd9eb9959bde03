// Reaches a live session by its id, whichever process relays it. Every failure is a `UserError` that says why.
import { readFile } from 'node:fs/promises'
import { connect } from 'node:net'
import { codeOf, messageOf, UserError } from '../../shared/errors.ts'
import { formatDuration } from '../../shared/format.ts'
import { isObject, tryParse } from '../../shared/json-text.ts'
import { CONTROL_FORMAT, entryFile, type Entry } from './entry.ts'
import { hear, say, type Answer, type Obstacles, type Order, type Recalled, type Report } from './wire.ts'

export type { Answer, Obstacles }

const WELCOME_MS = 10_000
const NO_ENTRY =
  'This session cannot be reached. It has ended, or it runs in an older version of Sluice, which has no control socket: if so, restart the server from its client.'
const ENDED = 'This session has ended.'

const unavailable = (message: string) => new UserError(message, 'unavailable')

async function entryOf(home: string, session: string): Promise<Omit<Entry, 'owner'>> {
  const file = entryFile(home, session)
  const text = await readFile(file, 'utf8').catch((error: unknown) => {
    throw unavailable(codeOf(error) === 'ENOENT' ? NO_ENTRY : `Cannot read ${file}: ${messageOf(error)}`)
  })
  const entry = tryParse(text)
  const { format, address, token } = isObject(entry) ? entry : { format: null, address: null, token: null }
  if (typeof format === 'number' && format > CONTROL_FORMAT)
    throw unavailable('This session runs in a newer version of Sluice. To reach it, upgrade this one.')
  if (typeof format !== 'number' || typeof address !== 'string' || typeof token !== 'string')
    throw unavailable(`This session cannot be reached, because ${file} is damaged.`)
  return { format, address, token }
}

/** Ends with the first value that `onReport` gives. Hanging up is what withdraws an order. */
async function converse<Result>(
  home: string,
  session: string,
  onReport: (report: Report, order: (order: Order) => void) => Result | undefined | Promise<void>,
  { signal, timeoutMs }: Pick<InjectOptions, 'signal' | 'timeoutMs'> = {},
): Promise<Result> {
  const { address, token } = await entryOf(home, session)
  const cancelled = new UserError('The call was cancelled.')
  if (signal?.aborted) throw cancelled
  const socket = connect({ path: address })
  const { promise, resolve, reject } = deferred<Result>()
  const giveUp = (ms: number, message: string) => setTimeout(() => reject(unavailable(message)), ms)
  const silence = giveUp(WELCOME_MS, 'The process that relays this session does not answer.')
  const overdue = timeoutMs ? giveUp(timeoutMs, `No answer came in ${formatDuration(timeoutMs)}.`) : undefined
  const onAbort = () => reject(cancelled)
  signal?.addEventListener('abort', onAbort)
  socket.on('close', () => reject(unavailable('The session ended before it answered.')))
  socket.on('error', (error) => {
    const isGone = ['ENOENT', 'ECONNREFUSED', 'ECONNRESET', 'EPIPE'].includes(codeOf(error))
    reject(unavailable(isGone ? ENDED : `This session cannot be reached: ${error.message}`))
  })
  const take = async (report: Report) => {
    clearTimeout(silence)
    if (report.type === 'error') throw new UserError(report.message, report.code)
    const outcome = onReport(report, (order) => say(socket, order))
    if (outcome instanceof Promise) await outcome
    else if (outcome !== undefined) resolve(outcome)
  }
  hear(
    socket,
    () => Infinity,
    (line) => void take(line as Report).catch(reject),
  )
  say(socket, { format: CONTROL_FORMAT, token, session })
  try {
    return await promise
  } finally {
    clearTimeout(silence)
    clearTimeout(overdue)
    signal?.removeEventListener('abort', onAbort)
    socket.destroy()
  }
}

function deferred<Value>() {
  let resolve: (value: Value) => void = () => {}
  let reject: (error: unknown) => void = () => {}
  const promise = new Promise<Value>((...settlers) => ([resolve, reject] = settlers))
  return { promise, resolve, reject }
}

/** What stands in the way of injecting and of restarting just now. It never rejects. */
export function obstaclesOf(home: string, session: string): Promise<Obstacles> {
  return converse<Obstacles>(home, session, (report) =>
    report.type === 'welcome' ? report.obstacles : undefined,
  ).catch((error: unknown) => ({ inject: messageOf(error), restart: messageOf(error) }))
}

export interface InjectOptions {
  /** Cancels the call, as running out of time does. */
  signal?: AbortSignal
  /** None by default, since the call may wait for a person's approval. */
  timeoutMs?: number
  /** Takes the text of each `notifications/progress`. */
  onProgress?: (text: string) => void
}

/**
 * Sends a request, given as JSON text with `method` and `params`, into a live session. Its id, its progress token and
 * the client's part of `_meta` are filled in. For a further round, call again with `inputResponses` and `requestState`.
 */
export function inject(
  home: string,
  session: string,
  request: string,
  options: InjectOptions = {},
): Promise<Answer> {
  return converse<Answer>(
    home,
    session,
    (report, order) => {
      if (report.type === 'welcome') order({ type: 'inject', request })
      if (report.type === 'progress') options.onProgress?.(report.text)
      if (report.type !== 'answer') return undefined
      return { request: report.request, response: report.response, isOwn: report.isOwn }
    },
    options,
  )
}

/** Resolves once the new process serves. `recall` must read the recording as it is when called. */
export function restart(
  home: string,
  session: string,
  recall: () => Promise<Recalled[]>,
): Promise<{ failedCalls: number }> {
  return converse<{ failedCalls: number }>(home, session, (report, order) => {
    if (report.type === 'welcome') order({ type: 'restart' })
    if (report.type === 'recall') return recall().then((messages) => order({ type: 'recalled', messages }))
    return report.type === 'restarted' ? { failedCalls: report.failedCalls } : undefined
  })
}
