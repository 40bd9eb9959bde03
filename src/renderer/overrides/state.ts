import { create } from 'zustand'
import type { CallRow } from '../../shared/model.ts'
import type { OverrideEffect, ShownOverride } from '../../shared/overrides.ts'
import { onEpoch, rpc } from '../api/connection.ts'
import { attempt } from '../state/toast.ts'

export type Kind = OverrideEffect['kind']

export const KIND_LABELS: Record<Kind, string> = {
  answer: 'Answer',
  delay: 'Delay',
  'tool-error': 'Tool error',
  'rpc-error': 'JSON-RPC error',
}

export const useOverrides = create<{
  overrides: ShownOverride[]
  /** What the open dialog starts from. */
  adding: { kind: Kind; call?: CallRow } | null
}>(() => ({ overrides: [], adding: null }))

export const showOverrides = (overrides: ShownOverride[]) => useOverrides.setState({ overrides })

export const switchOverrides = (ids: string[], enabled: boolean) =>
  attempt(rpc.call('overrides.setEnabled', { ids, enabled }).then(showOverrides))

export const deleteOverride = (id: string) =>
  attempt(rpc.call('overrides.delete', { id }).then(showOverrides))

export function syncOverrides(): void {
  onEpoch(() => attempt(rpc.call('overrides.list', {}).then(showOverrides)))
  rpc.listen((message) => {
    if (message.event === 'overrides') showOverrides(message.data)
  })
}
