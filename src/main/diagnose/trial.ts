// Tries a server as a client would, and examines a recording of that which is kept nowhere.
import { mkdtempSync, rmSync } from 'node:fs'
import { tmpdir } from 'node:os'
import { join } from 'node:path'
import { messageOf, UserError } from '../../shared/errors.ts'
import type { Finding } from '../../shared/findings.ts'
import type { ScanTarget } from '../policy/scan-transport.ts'
import { scan, type Offer, type ScanOptions } from '../policy/scan.ts'
import type { Database } from '../store/database.ts'
import { listSessions } from '../store/sessions.ts'
import { Store } from '../store/store.ts'
import type { CheckMaker, Fault } from './check.ts'
import { handshake, handshakeWithin } from './checks/handshake.ts'
import { CHECKS } from './checks/index.ts'
import { examine } from './examine.ts'

const TRIAL_FAILED: Fault = {
  code: 'trial-failed',
  severity: 'error',
  title: 'The server did not list what it offers',
  fix: 'Make its list methods answer. If it only needs longer, raise --timeout.',
}
const STORE_WAIT_MS = 1000

export interface Trial {
  /** Undefined if the server did not get as far as listing it. */
  offer: Offer | undefined
  findings: Finding[]
}

function findingsOf(db: Database, failure: string | undefined): Finding[] {
  // A server that refuses `initialize` is tried again without. If that fails too, the first refusal says more.
  const sessions = listSessions(db)
  const session = sessions.find(({ protocolVersion }) => protocolVersion !== null) ?? sessions.at(-1)
  if (!session) throw new UserError(failure ?? `The trial could not be recorded in ${tmpdir()}.`)
  const examineWith = (checks: CheckMaker[]) => examine(db, session.id, Infinity, checks)
  // The trial has waited for as long as it was told to.
  const impatient = handshakeWithin(0)
  const findings = examineWith(CHECKS.map((check) => (check === handshake ? impatient : check)))
  if (failure === undefined || findings.some(({ severity }) => severity === 'error')) return findings
  const [message = '', ...stderr] = failure.replace('The scan failed: ', '').split('\n')
  const evidence = stderr.length > 1 ? [{ label: 'Last stderr', text: stderr.slice(1).join('\n') }] : []
  const unexplained: CheckMaker = (examined) => ({
    present: () => examined.report(TRIAL_FAILED, { side: 'server', message, evidence }),
  })
  return [...examineWith([unexplained]), ...findings]
}

/** Calls no tool. However it ends, no process and no file is left. */
export async function tryServer(
  target: ScanTarget,
  name: string,
  limits: Omit<ScanOptions, 'kinds'>,
): Promise<Trial> {
  const home = mkdtempSync(join(tmpdir(), 'sluice-doctor-'))
  const store = new Store(home, STORE_WAIT_MS)
  try {
    const recorded = 'command' in target ? { ...target, recording: { home, name } } : { ...target, home }
    const { offer, failure } = await scan(recorded, {
      ...limits,
      kinds: ['tools', 'resources', 'prompts'],
    }).then(
      (listed) => ({ offer: listed, failure: undefined }),
      (error: unknown) => ({ offer: undefined, failure: messageOf(error) }),
    )
    if (limits.signal.aborted) throw new UserError('The trial was stopped.')
    store.catchUp()
    return { offer, findings: store.use((db) => findingsOf(db, failure)) }
  } finally {
    store.close()
    rmSync(home, { recursive: true, force: true, maxRetries: 5 })
  }
}
