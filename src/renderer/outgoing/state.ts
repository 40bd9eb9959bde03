import { create } from 'zustand'

/** The server whose switch is open. */
export const useOutgoing = create<{ server: string | null }>(() => ({ server: null }))
