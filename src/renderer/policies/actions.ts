import { Activity, FilePlus, FlaskConical, Hand, Radar, Save, ShieldX, Trash2, Undo2 } from 'lucide-react'
import { SHORTCUTS, type Action, type ActionGroup } from '../state/actions.ts'
import { attempt } from '../state/toast.ts'
import {
  discardChanges,
  draft,
  draftRule,
  openPolicy,
  runDry,
  save,
  setText,
  usePolicies,
  type OpenPolicy,
} from './state.ts'

const STARTER = `version: "1"
default: allow
tools:
  "*":
    rules:
      - name: overall pace
        rate_limit: 120/minute
      # - name: ask first
      #   action: require_approval
`

export const showDialog = (dialog: 'scan' | 'delete' | 'conflict' | null) => usePolicies.setState({ dialog })

export function draftActions(policy: OpenPolicy): Action[] {
  const { server } = policy.saved
  const starter = { label: 'Start from an example', icon: FilePlus, run: () => setText(policy, STARTER) }
  if (server === null) return [starter]
  return [
    { label: 'Draft from recorded traffic', icon: Activity, run: () => draft(policy, server, 'traffic') },
    { label: 'Draft from a scan…', icon: Radar, run: () => showDialog('scan') },
    starter,
  ]
}

export const ruleActions = (server: string, tool: string): Action[] => [
  {
    label: 'Write a rule to ask before this tool',
    icon: Hand,
    run: () => attempt(draftRule(server, { tool, action: 'require_approval' })),
  },
  {
    label: 'Write a rule to deny this tool',
    icon: ShieldX,
    run: () => attempt(draftRule(server, { tool, action: 'deny' })),
  },
]

export const fileActions = (policy: OpenPolicy) =>
  ({
    save: {
      label: 'Save',
      icon: Save,
      key: SHORTCUTS.save.key,
      run: () => {
        if (policy.isInConflict) showDialog('conflict')
        else if (policy.isUnsaved && usePolicies.getState().working !== 'Saving') save(policy)
      },
    },
    dryRun: { label: 'Dry run', icon: FlaskConical, run: () => runDry(policy) },
    discard: { label: 'Discard the changes', icon: Undo2, run: () => discardChanges(policy) },
    remove: { label: 'Delete the policy', icon: Trash2, destructive: true, run: () => showDialog('delete') },
  }) satisfies Record<string, Action>

export function policyActions(): ActionGroup[] {
  const policy = openPolicy()
  if (!policy) return []
  const { discard, remove, ...always } = fileActions(policy)
  const actions = [
    ...(policy.isBlank ? [] : Object.values(always)),
    ...draftActions(policy),
    ...(policy.isUnsaved ? [discard] : []),
    ...(policy.saved.exists ? [remove] : []),
  ]
  return [{ title: 'This policy', actions }]
}
