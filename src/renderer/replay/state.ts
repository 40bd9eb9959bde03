// What is open on the Replay screen. It lives here, so that leaving the screen loses nothing.
import { create } from 'zustand'
import type {
  Consent,
  Destination,
  Pace,
  PlannedCall,
  ReplayedCall,
  ReplayPlan,
  RunStatus,
  SentCall,
} from '../../shared/replay.ts'
import { showScreen } from '../state/navigation.ts'

/** What a person has agreed to, and the questions that it answered. */
export interface Agreement {
  consent: Consent
  questions: string
  /** The same questions need not be asked again. */
  stands: boolean
}

interface Opened {
  id: string
  server: string
  /** Undefined until the user chooses or a run starts. */
  to?: Destination
  agreement?: Agreement
  /** The next attempt asks even for what it could do without. */
  wantsToBeAsked?: boolean
  /** Why the last attempt did not begin. */
  error?: string
  /** From the first click until it is sent, or for a draft until it is answered. */
  isPreparing?: boolean
  /** What the service left out of its verdicts. */
  ignoredAtStart?: string[]
}

/** One call, to edit and send any number of times. */
export interface Draft extends Opened {
  kind: 'draft'
  /** Says how a new call reaches its server, if not as the latest session did. */
  session?: string | undefined
  /** Null for a new call. */
  recorded: { call: number; startedAt: number } | null
  method: string
  name: string | null
  /** JSON texts. The user edits `params.arguments` where the method has them, and else all of `params`. */
  params: string
  schema: string | null
  original: string
  text: string
  view: 'form' | 'json'
  /** `session` is the live one. A fresh copy's is one that was not yet `known`. */
  sending?: { ticket: string; since: number; session: string | undefined; known: ReadonlySet<string> }
  result?: SentCall & { to: Destination; text: string; wasCancelled: boolean }
  cancelled?: string
}

/** A session or some of its calls, and the latest run of them. */
export interface Player extends Opened {
  kind: 'player'
  session: string
  /** All if undefined. */
  calls: number[] | undefined
  leftOut: ReadonlySet<number | null>
  pace: Pace
  run?: RunStatus & { calls: PlannedCall[] }
  results: ReadonlyMap<number, ReplayedCall>
  /** Undefined follows the latest result. */
  selected?: number
}

export type Replay = Draft | Player

export interface Question {
  plan: ReplayPlan
  to: Destination
  before: Agreement | undefined
  answer: (agreement: Agreement | undefined) => void
}

interface Replays {
  replays: Replay[]
  current: string | null
  question: Question | null
  /** Paths whose changes do not count, by server. */
  ignored: ReadonlyMap<string, string[]>
}

export const useReplays = create<Replays>(() => ({
  replays: [],
  current: null,
  question: null,
  ignored: new Map(),
}))

export const replayOf = (id: string | null): Replay | undefined =>
  useReplays.getState().replays.find((replay) => replay.id === id)

export function change<T extends Replay>({ id }: T, changes: Partial<T>): void {
  useReplays.setState(({ replays }) => ({
    replays: replays.map((replay) => (replay.id === id ? { ...replay, ...changes } : replay)),
  }))
}

/** One that is already open stays as it is. */
export function open(replay: Replay): void {
  useReplays.setState(({ replays }) => ({
    replays: replayOf(replay.id) ? replays : [replay, ...replays],
    current: replay.id,
  }))
  showScreen('replay')
}

export function forget({ id }: Replay): void {
  useReplays.setState(({ replays, current }) => {
    const rest = replays.filter((replay) => replay.id !== id)
    return { replays: rest, current: current === id ? (rest[0]?.id ?? null) : current }
  })
}

export const isUnderWay = (run: RunStatus | undefined): boolean =>
  run?.state === 'playing' || run?.state === 'paused'

export const isBusy = (replay: Replay): boolean =>
  replay.kind === 'draft' ? replay.sending !== undefined : isUnderWay(replay.run)

const NO_PATHS: string[] = []

export const ignoredOf = (server: string, { ignored } = useReplays.getState()): string[] =>
  ignored.get(server) ?? NO_PATHS

export const useIgnored = (server: string): string[] => useReplays((state) => ignoredOf(server, state))

export function setIgnored(server: string, paths: string[]): void {
  useReplays.setState(({ ignored }) => ({ ignored: new Map(ignored).set(server, [...new Set(paths)]) }))
}
