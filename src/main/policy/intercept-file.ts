// The Intercept settings, which the app writes and every proxy reads.
import { existsSync } from 'node:fs'
import type { Intercept } from '../../shared/holds.ts'
import { isObject, scalarText } from '../../shared/json-text.ts'
import type { Override } from '../../shared/overrides.ts'
import { replaceFile } from '../system/files.ts'
import { readJsonFile } from '../system/json-file.ts'
import type { ProcessIdentity } from '../system/liveness.ts'
import { interceptFile } from './files.ts'

const FORMAT = 1

export interface StoredIntercept extends Intercept {
  overrides: Override[]
  /** The app that the breakpoints and overrides belong to. */
  owner: ProcessIdentity | null
  /** Tools last seen marked read-only, by server, for proxies that passed the tool list unread. */
  readOnly: Record<string, string[]>
}

const NONE: StoredIntercept = {
  ask: 'off',
  except: {},
  breakpoints: [],
  overrides: [],
  owner: null,
  readOnly: {},
}

/** Throws if the file cannot be understood. */
export function readIntercept(home: string): StoredIntercept {
  const file = interceptFile(home)
  if (!existsSync(file)) return NONE
  const stored: unknown = readJsonFile(file)
  if (isObject(stored) && Number(scalarText(stored.format)) > FORMAT)
    throw new Error('it was written by a newer Sluice')
  const merged = { ...NONE, ...(isObject(stored) ? stored : { ask: undefined }) }
  const isWhole =
    ['off', 'all', 'writes'].includes(merged.ask ?? '') &&
    Array.isArray(merged.breakpoints) &&
    Array.isArray(merged.overrides) &&
    merged.overrides.every((each) => isObject(each) && isObject(each.effect)) &&
    isObject(merged.except) &&
    isObject(merged.readOnly)
  if (!isWhole) throw new Error('it does not hold Intercept settings')
  return merged as StoredIntercept
}

export function writeIntercept(home: string, stored: StoredIntercept): void {
  replaceFile(interceptFile(home), JSON.stringify({ ...stored, format: FORMAT }, null, 2) + '\n')
}
