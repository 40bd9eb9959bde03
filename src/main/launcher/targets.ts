// The installations that the launcher tries. The desktop app and an npm install may share a data folder, so each
// keeps the other's entry, and both write the same launcher.
import { existsSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { isObject } from '../../shared/json-text.ts'

export interface Target {
  kind: 'desktop' | 'npm'
  version: string
  /** Electron or Node. */
  runtime: string
  /** Its `bin/sluice.js`. */
  entry: string
}

export const targetsFile = (home: string): string => join(home, 'bin', 'installations.json')

const isTarget = (value: unknown): value is Target =>
  isObject(value) &&
  (value.kind === 'desktop' || value.kind === 'npm') &&
  [value.version, value.runtime, value.entry].every((field) => typeof field === 'string')

/** Each installation adds itself again at its next start, so a damaged file counts as empty. */
export function readTargets(home: string): Target[] {
  try {
    const stored: unknown = JSON.parse(readFileSync(targetsFile(home), 'utf8'))
    return Array.isArray(stored) ? stored.filter(isTarget) : []
  } catch {
    return []
  }
}

/** A release sorts after its own previews. */
const sortable = (version: string) => (version.includes('-') ? version.replace('-', ' a') : `${version} b`)

/** The higher version goes first, since it reads the other's files. Of equals, the desktop app needs no Node. */
export function withTarget(known: Target[], own: Target): Target[] {
  const other = known.find(({ kind, entry }) => kind !== own.kind && existsSync(entry))
  return (other ? [own, other] : [own]).toSorted(
    (a, b) =>
      sortable(b.version).localeCompare(sortable(a.version), 'en', { numeric: true }) ||
      (a.kind === 'desktop' ? -1 : 1),
  )
}
