import { create } from 'zustand'
import type { Intercept } from '../../shared/holds.ts'
import { onEpoch, rpc } from '../api/connection.ts'
import { attempt } from '../state/toast.ts'

export type Breakpoint = Intercept['breakpoints'][number]

export const useIntercept = create<Intercept & { isOpen: boolean }>(() => ({
  ask: 'off',
  except: {},
  breakpoints: [],
  isOpen: false,
}))

export async function updateIntercept(change: Partial<Intercept>): Promise<void> {
  useIntercept.setState(await rpc.call('intercept.update', change))
}

export function addBreakpoint(filter: string, on: Breakpoint['on']): Promise<void> {
  const others = useIntercept
    .getState()
    .breakpoints.filter((each) => each.filter !== filter || each.on !== on)
  return updateIntercept({ breakpoints: [...others, { filter, on, enabled: true }] })
}

export function syncIntercept(): void {
  onEpoch(() => attempt(rpc.call('intercept.get', {}).then((intercept) => useIntercept.setState(intercept))))
  rpc.listen((message) => {
    if (message.event === 'intercept') useIntercept.setState(message.data)
  })
}
