import { create } from 'zustand'
import { messageOf } from '../../shared/errors.ts'

interface Toast {
  text: string
  failed: boolean
}

export const useToast = create<{ toast: Toast | null }>(() => ({ toast: null }))

let timer: number | undefined

export function showToast(text: string, failed = false): void {
  clearTimeout(timer)
  useToast.setState({ toast: { text, failed } })
  timer = setTimeout(() => useToast.setState({ toast: null }), failed ? 6000 : 1800)
}

/** Lets work that the user asked for go on by itself, and says so if it fails. */
export function attempt(work: Promise<unknown>): void {
  work.catch((error: unknown) => showToast(messageOf(error), true))
}

export function copyText(text: string): void {
  attempt(navigator.clipboard.writeText(text).then(() => showToast('Copied')))
}
