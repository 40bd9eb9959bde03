import { create } from 'zustand'
import { messageOf } from '../../shared/errors.ts'

interface Toast {
  text: string
  failed: boolean
  undo?: () => void
}

export const useToast = create<{ toast: Toast | null }>(() => ({ toast: null }))

let timer: number | undefined

const hideToast = () => useToast.setState({ toast: null })

function show(toast: Toast): void {
  clearTimeout(timer)
  useToast.setState({ toast })
  const readingMs = Math.max(1800, toast.text.length * 60)
  timer = setTimeout(hideToast, toast.failed || toast.undo ? Math.max(8000, readingMs) : readingMs)
}

export const showToast = (text: string, failed = false): void => show({ text, failed })

/** For what is done without asking, and would lose something if done by mistake. */
export const offerUndo = (text: string, undo: () => void): void => show({ text, failed: false, undo })

export function undoLast(): void {
  const { toast } = useToast.getState()
  hideToast()
  toast?.undo?.()
}

/** Lets work that the user asked for go on by itself, and says so if it fails. */
export function attempt(work: Promise<unknown>): void {
  work.catch((error: unknown) => showToast(messageOf(error), true))
}

export function copyText(text: string): void {
  attempt(navigator.clipboard.writeText(text).then(() => showToast('Copied')))
}
