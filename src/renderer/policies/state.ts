// The policy that is open, and what has been typed but not saved.
import { create } from 'zustand'
import { persist } from 'zustand/middleware'
import type { Input } from '../../shared/api.ts'
import { messageOf } from '../../shared/errors.ts'
import type { DryRun, PolicyFile, PolicyText } from '../../shared/policies.ts'
import { isConnected, rpc } from '../api/connection.ts'
import type { Place } from '../components/yaml-editor.tsx'
import { showScreen } from '../state/navigation.ts'
import { offerUndo, showToast } from '../state/toast.ts'
import { leftAfterSaving, withUnsaved, type Unsaved, type Version } from '../state/unsaved.ts'

interface Policies {
  /** Null until the first list arrives. */
  files: PolicyFile[] | null
  error: string | undefined
  server: string | null
  /** The chosen policy as it is on disk, once read. */
  saved: PolicyText | null
  unsaved: Unsaved
  working: string | null
  refusal: string | undefined
  dryRun: { text: string; result: DryRun } | null
  dialog: 'scan' | 'delete' | 'conflict' | null
  /** Where the editor's cursor is wanted. */
  place: Place | undefined
}

const NOTHING_OPEN = {
  saved: null,
  working: null,
  refusal: undefined,
  dryRun: null,
  dialog: null,
  place: undefined,
}

export const usePolicies = create<Policies>()(
  persist((): Policies => ({ files: null, error: undefined, server: null, unsaved: {}, ...NOTHING_OPEN }), {
    name: 'sluice.policies',
    partialize: ({ unsaved }) => ({ unsaved }),
  }),
)
const getState = () => usePolicies.getState()
const setState = (change: Partial<Policies>) => usePolicies.setState(change)

export const policyTitle = (server: string | null): string => server ?? 'All servers'

export function openPolicy({ saved, unsaved }: Policies = getState()) {
  if (!saved) return undefined
  const open = withUnsaved(saved, unsaved)
  return { ...open, isBlank: !saved.exists && !open.isUnsaved }
}
export type OpenPolicy = NonNullable<ReturnType<typeof openPolicy>>

/** Counts our own writes, so that a read from before one is not taken for a change on disk. */
let writes = 0

export async function refreshPolicies(): Promise<void> {
  const { server } = getState()
  const writesBefore = writes
  try {
    const [files, saved] = await Promise.all([
      rpc.call('policies.list', {}),
      rpc.call('policies.read', { server }),
    ])
    if (getState().server !== server || writes !== writesBefore) return
    setState({ files, saved, error: undefined })
    if (saved.exists && getState().unsaved[saved.file]?.text === saved.text) setUnsaved(saved.file, undefined)
  } catch (error) {
    if (isConnected() && getState().server === server) setState({ error: messageOf(error) })
  }
}

export function choosePolicy(server: string | null): void {
  if (server === getState().server) return
  setState({ server, error: undefined, ...NOTHING_OPEN })
  void refreshPolicies()
}

function setUnsaved(file: string, edit: Version | undefined): void {
  setState({ unsaved: { ...getState().unsaved, [file]: edit }, refusal: undefined })
}

export function setText({ saved, stamp }: OpenPolicy, text: string): void {
  setUnsaved(saved.file, saved.exists && text === saved.text ? undefined : { text, stamp })
}

export function discardChanges({ saved: { file }, text, stamp }: OpenPolicy): void {
  setUnsaved(file, undefined)
  offerUndo('Discarded the changes', () => setUnsaved(file, { text, stamp }))
}

/** Shows that the task runs and why it failed, as long as its policy is the open one. */
function work({ saved }: OpenPolicy, working: string, task: () => Promise<Partial<Policies> | void>): void {
  const finish = (change: Partial<Policies> | void) => {
    if (getState().server === saved.server) setState({ ...change, working: null })
    else if (change?.refusal) showToast(change.refusal, true)
    void refreshPolicies()
  }
  setState({ working, refusal: undefined, dialog: null })
  task().then(finish, (error: unknown) => finish({ refusal: messageOf(error) }))
}

export function save(policy: OpenPolicy, stamp = policy.stamp): void {
  const { server, file } = policy.saved
  work(policy, 'Saving', async () => {
    const saved = await rpc.call('policies.save', { server, text: policy.text, stamp })
    writes++
    if (getState().server === server) setState({ saved })
    setUnsaved(file, leftAfterSaving(getState().unsaved[file], policy.text, saved.stamp))
    showToast('Saved. Running sessions follow it now.')
  })
}

export async function deletePolicy(policy: OpenPolicy): Promise<void> {
  await rpc.call('policies.delete', { server: policy.saved.server })
  writes++
  setUnsaved(policy.saved.file, undefined)
  setState({ dryRun: null })
  await refreshPolicies()
}

export function draft(policy: OpenPolicy, server: string, from: 'scan' | 'traffic'): void {
  work(policy, from === 'scan' ? 'Scanning' : 'Drafting', async () =>
    setText(policy, await rpc.call('policies.draft', { server, from })),
  )
}

export function runDry(policy: OpenPolicy): void {
  const { text, saved } = policy
  work(policy, 'Judging', async () => ({
    dryRun: { text, result: await rpc.call('calls.dryRun', { server: saved.server, text }) },
  }))
}

export function showPolicy(server: string | null): void {
  choosePolicy(server)
  showScreen('policies')
}

/** Opens a server's policy at a new rule, unsaved, so that it can be narrowed and tried first. */
export async function draftRule(
  server: string,
  rule: Omit<Input<'policies.withRule'>, 'text'>,
): Promise<void> {
  const saved = await rpc.call('policies.read', { server })
  const { text: before, stamp } = withUnsaved(saved, getState().unsaved)
  const text = await rpc.call('policies.withRule', { ...rule, text: before })
  if (text !== before) setUnsaved(saved.file, { text, stamp })
  const [old, lines] = [before.split('\n'), text.split('\n')]
  const changed = lines.findIndex((line, index) => line !== old[index])
  setState({
    server,
    error: undefined,
    ...NOTHING_OPEN,
    saved,
    place: changed < 0 ? undefined : { line: changed + 1, column: 1 },
  })
  showScreen('policies')
  showToast(changed < 0 ? 'The policy has that rule already.' : 'Added a rule. It applies once you save.')
}
