// Sign-ins take minutes, so they outlive the screen that began them.
import { create } from 'zustand'
import type { Input } from '../../shared/api.ts'
import { messageOf } from '../../shared/errors.ts'
import { rpc } from '../api/connection.ts'

export type Owner = Input<'auth.login'>

export interface Attempt {
  isWaiting: boolean
  /** Where the user is expected, once the server has said. */
  address?: string
  error?: string
  isCancelled?: boolean
}

export const keyOfOwner = (owner: Owner): string => JSON.stringify(owner)

export const useSignIns = create<Record<string, Attempt | undefined>>(() => ({}))

export function syncSignIns(): void {
  rpc.listen((message) => {
    if (message.event !== 'signIn') return
    // The event names no owner, so it goes to a sign-in that still lacks an address.
    const [key] =
      Object.entries(useSignIns.getState()).find(([, each]) => each?.isWaiting && !each.address) ?? []
    if (key)
      useSignIns.setState((all) => ({ [key]: { ...all[key], isWaiting: true, address: message.data.url } }))
  })
}

export function signIn(owner: Owner, onSignedIn?: () => void): void {
  const set = (attempt: Attempt) => useSignIns.setState({ [keyOfOwner(owner)]: attempt })
  set({ isWaiting: true })
  rpc.call('auth.login', owner).then(
    () => {
      set({ isWaiting: false })
      onSignedIn?.()
    },
    (error: unknown) =>
      set({
        isWaiting: false,
        error: useSignIns.getState()[keyOfOwner(owner)]?.isCancelled ? undefined : messageOf(error),
      }),
  )
}

/** It waits on until the service has let go, so that a new sign-in finds the callback's port free. */
export async function cancelSignIn(owner: Owner): Promise<void> {
  useSignIns.setState({ [keyOfOwner(owner)]: { isWaiting: true, isCancelled: true } })
  await rpc.call('auth.cancel', owner)
}
