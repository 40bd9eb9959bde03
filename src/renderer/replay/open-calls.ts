// A replayed call has no id until it is over, so its progress is picked out of the traffic.
import { create } from 'zustand'
import type { CallRow } from '../../shared/model.ts'
import { onBatch } from '../api/connection.ts'
import { isOpen } from '../traffic/status.tsx'
import { isBusy, useReplays } from './state.ts'

export const useOpenCalls = create<{ calls: CallRow[] }>(() => ({ calls: [] }))

export function syncOpenCalls(): void {
  onBatch((batch) => {
    const { calls } = useOpenCalls.getState()
    const servers = new Set(
      useReplays.getState().replays.flatMap((each) => (isBusy(each) ? each.server : [])),
    )
    if (servers.size + calls.length === 0) return
    const latest = new Map([...calls, ...batch.calls].map((call) => [call.id, call]))
    useOpenCalls.setState({
      calls: [...latest.values()].filter((call) => isOpen(call) && servers.has(call.server)),
    })
  })
}
