import type { CheckMaker } from '../check.ts'
import { VIOLATIONS } from '../violations/index.ts'
import { agreement } from './agreement.ts'
import { framing } from './framing.ts'
import { handshake } from './handshake.ts'
import { http } from './http.ts'
import { retries } from './retries.ts'
import { serverExit } from './server-exit.ts'
import { slowCalls } from './slow-calls.ts'

/** Raise this when checks change, so that stored sessions are examined again. */
export const CHECKS_VERSION = 3

export const CHECKS: CheckMaker[] = [
  serverExit,
  framing,
  handshake,
  agreement,
  slowCalls,
  retries,
  http,
  ...VIOLATIONS,
]
