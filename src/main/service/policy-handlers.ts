// The part of the API about the data folder's policies.
import { readFileSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import type { Handlers, Method } from '../../shared/api.ts'
import type { Quota } from '../../shared/policies.ts'
import { withToolDenied, withToolHeld } from '../policy/edit.ts'
import { counterKey, policyFile } from '../policy/files.ts'
import { parsePolicy } from '../policy/parse.ts'
import { listPolicies, readPolicy, savePolicy } from '../policy/policy-files.ts'
import { chosenState } from '../state/chosen.ts'
import { openState } from '../state/open.ts'
import type { StateOptions, StateStore } from '../state/state-store.ts'
import type { Installation } from '../system/installation.ts'
import type { Drafts } from './drafts.ts'
import type { StoreMethod } from './store-thread.ts'

type PolicyMethod = Extract<Method, `policies.${string}`>

export function openPolicies(
  home: string,
  installation: Installation,
  store: Handlers<StoreMethod>,
  drafts: Drafts,
): { handlers: Handlers<PolicyMethod>; close(): Promise<unknown> } {
  let opened: { options: StateOptions; state: StateStore } | undefined

  /** The settings may point at another store at any time. */
  function state(): StateStore {
    const options = chosenState(home)
    if (opened && isDeepStrictEqual(opened.options, options)) return opened.state
    void opened?.state.close().catch(() => {})
    opened = { options, state: openState(options, installation) }
    return opened.state
  }

  const recordedServers = async () =>
    [
      ...new Set((await store['sessions.list']({})).flatMap(({ name, imported }) => (imported ? [] : name))),
    ].toSorted()

  /** The policy for all servers counts for each of them apart. */
  async function quotasOf(owner: string | null): Promise<Quota[]> {
    const quotas = parsePolicy(readPolicy(home, owner).text).policy?.quotas ?? []
    if (quotas.length === 0) return []
    const now = Date.now()
    const meters = (owner === null ? await recordedServers() : [owner]).flatMap((server) =>
      quotas.map((quota) => ({ ...quota, server, ...counterKey(server, owner === null, quota, now) })),
    )
    const used = await state().readCounters(meters.map(({ key }) => key))
    const read = meters.map(({ server, tool, rule, unit, limit, window, expiresAt }, at) => ({
      server,
      tool,
      rule,
      unit,
      limit,
      window,
      used: used[at] ?? 0,
      resetsAt: expiresAt,
    }))
    // The common policy has a meter for every server ever seen, and most of those stand at zero.
    return owner === null ? read.toSorted((a, b) => Number(b.used > 0) - Number(a.used > 0)) : read
  }

  const handlers: Handlers<PolicyMethod> = {
    'policies.list': async () => listPolicies(home, await recordedServers()),
    'policies.read': ({ server }) => readPolicy(home, server),
    'policies.check': ({ text }) => parsePolicy(text).problems,
    'policies.schema': () => readFileSync(join(installation.resources, 'policy.schema.json'), 'utf8'),
    'policies.save': ({ server, text, stamp }) => savePolicy(home, server, text, stamp),
    'policies.delete'({ server }) {
      rmSync(policyFile(home, server), { force: true })
      return null
    },
    'policies.draft': ({ server, from }) =>
      from === 'scan' ? drafts.fromScan(server) : drafts.fromTraffic(server),
    'policies.withRule': ({ text, tool, action }) =>
      action === 'deny' ? withToolDenied(text, tool) : withToolHeld(text, tool),
    'policies.quotas': ({ server }) => quotasOf(server),
  }
  return { handlers, close: () => Promise.all([drafts.close(), opened?.state.close()]) }
}
