import type { HeaderList } from '../../shared/model.ts'
import type { Request } from '../protocol/message.ts'

/** What was not recorded comes from an environment variable. */
export type Value = string | { variable: string }

/** What code needs to make a call again. */
export interface Repeat {
  request: Request
  /** JSON text. */
  params: string
  server: { command: string[] } | { url: Value }
  isSse: boolean
  version: string
  /** Set from 2026-07-28 on, where there is no handshake. */
  statelessVersion: string | null
  /** The user's own, such as credentials. */
  headers: [name: string, value: Value][]
  /** Those that repeat the body. */
  mirrored: HeaderList
}

export function variablesOf({ server, headers }: Repeat): string[] {
  const values = ['url' in server ? server.url : '', ...headers.map(([, value]) => value)]
  return values.flatMap((value) => (typeof value === 'string' ? [] : value.variable))
}
