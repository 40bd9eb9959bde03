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
export const CHECKS_VERSION = 4

/** What a log of requests and responses can show. Other faults could be those of rebuilding its messages. */
export const CODES_OF_A_LOG = new Set([
  'handshake-refused',
  'no-common-revision',
  'call-hanging',
  'retry-loop',
  'tool-name-duplicate',
  'tool-name-invalid',
  'tool-schema-invalid',
  'arguments-invalid',
  'invalid-arguments-accepted',
  'structured-content-invalid',
])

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
