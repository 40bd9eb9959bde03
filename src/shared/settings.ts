export const THEMES = ['system', 'light', 'dark'] as const

export interface Settings {
  theme: (typeof THEMES)[number]
  /** Remove likely secrets from every new session, as `--redact` does. */
  redact: boolean
  /** The desktop app tells the system of each call that waits. */
  notifications: boolean
  /** Sessions that ended longer ago are deleted, unless pinned. */
  retentionDays: number
  /** Above this size the oldest traffic is deleted, unless pinned. */
  retentionMegabytes: number
  /** The most that may wait in the journal while nothing reads it. */
  journalMegabytes: number
  /** A team's Redis, which the app watches for holds and its routes keep their state in. Empty for none. */
  stateDsn: string
  statePrefix: string
  /** What the window's diffs leave out. */
  ignoredPaths: string[]
}

export const DEFAULT_SETTINGS: Settings = {
  theme: 'system',
  redact: false,
  notifications: true,
  retentionDays: 30,
  retentionMegabytes: 5000,
  journalMegabytes: 2000,
  stateDsn: '',
  statePrefix: '',
  ignoredPaths: [],
}

export const MEGABYTE = 1_000_000
