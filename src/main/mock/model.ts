// A mock is a server's introduction and a list of entries, in a form that belongs to neither protocol era.
import { tryParse } from '../../shared/json-text.ts'
import { objectOr, stringOr } from '../protocol/message.ts'

export const MOCK_FORMAT = 1
/** Stands for any value in an entry's params. */
export const ANY = '<any>'

/** A request that the server makes of the client before it answers. */
export interface Question {
  key: string
  method: string
  params: string
}

/** `never` leaves the call open until it is cancelled. */
export type Outcome = { result: string } | { error: string } | { never: true }

/** Every string but `method` is JSON text. */
export interface Entry {
  method: string
  params: string
  delayMs: number
  /** In rounds. */
  asks: Question[][]
  progress: string[]
  outcome: Outcome
  /** Where it is in its file. */
  line?: number
}

export interface Mock {
  name: string
  /** `info` and `capabilities` are JSON text. */
  server: { info?: string; capabilities?: string; instructions?: string }
  /** Whether what is listed and has no entry gets a made-up answer. */
  generates: boolean
  entries: Entry[]
}

export const plainEntry = (method: string, params: string, outcome: Outcome): Entry => ({
  method,
  params,
  delayMs: 0,
  asks: [],
  progress: [],
  outcome,
})

/** The tool, prompt or resource that some params name. */
export function subjectOf(params: string): string | null {
  const { name, uri } = objectOr(tryParse(params))
  return stringOr(name) ?? stringOr(uri)
}

export const titleOf = ({ method, params }: Pick<Entry, 'method' | 'params'>): string =>
  [method, subjectOf(params)].filter(Boolean).join(' ')
