import { join } from 'node:path'
import { stateFolder } from '../../src/main/policy/files.ts'
import { openState } from '../../src/main/state/open.ts'
import { installationAt } from '../../src/main/system/installation.ts'
import { ROOT } from './sandbox.ts'

export const installation = installationAt(join(ROOT, 'out/main'))

/** The sandbox's state, or with a `dsn` that of a Redis. */
export function stateIn(box, options = {}) {
  const state = openState({ dir: stateFolder(box.home), ...options }, installation)
  box.defer(() => state.close())
  return state
}

/** What `Holds.create` takes. */
export const newHold = (fields = {}) => ({
  kind: 'approval',
  on: 'request',
  session: 'session-1',
  server: 'shop',
  client: null,
  method: 'tools/call',
  tool: 'refund',
  description: null,
  inputSchema: null,
  arguments: '{"amount":5}',
  rule: 'large refunds',
  ruleFile: null,
  config: null,
  price: null,
  openUntil: Date.now() + 3_600_000,
  expiresAt: Date.now() + 3_600_000,
  ...fields,
})
