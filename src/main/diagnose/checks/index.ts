import type { CheckMaker } from '../check.ts'
import { VIOLATIONS } from '../violations/index.ts'
import { serverExit } from './server-exit.ts'

/** Raise this when checks change, so that stored sessions are examined again. */
export const CHECKS_VERSION = 1

export const CHECKS: CheckMaker[] = [serverExit, ...VIOLATIONS]
