// Stars and notes. A note's text lives here and not in its field, so that leaving the call cannot lose it.
import { MessageSquareText, Star, StarOff } from 'lucide-react'
import { flushSync } from 'react-dom'
import { create } from 'zustand'
import type { Input } from '../../shared/api.ts'
import { messageOf } from '../../shared/errors.ts'
import type { CallRow } from '../../shared/model.ts'
import { coalesce } from '../api/coalesce.ts'
import { rpc } from '../api/connection.ts'
import { SHORTCUTS, type Action } from '../state/actions.ts'
import { attempt, showToast } from '../state/toast.ts'
import { selectCall, useView } from './view.ts'

export const NOTE_ID = 'note'
const TYPING_PAUSE_MS = 400

interface Draft {
  id: number
  text: string
  isSaved: boolean
  error?: string
}

export const useNotes = create<{ drafts: Record<string, Draft>; editing: number | null }>(() => ({
  drafts: {},
  editing: null,
}))

/** Call ids start again in a new database, and session ids do not. */
export const draftKey = ({ session, id }: CallRow): string => `${session} ${id}`

const setDraft = (key: string, draft: Draft) =>
  useNotes.setState(({ drafts }) => ({ drafts: { ...drafts, [key]: draft } }))

const unsaved = () => Object.entries(useNotes.getState().drafts).filter(([, { isSaved }]) => !isSaved)

async function annotate(change: Input<'calls.annotate'>): Promise<void> {
  const call = await rpc.call('calls.annotate', change)
  if (useView.getState().selected?.id === call.id) useView.setState({ selected: call })
}

export const saveNotes = coalesce(async () => {
  for (const [key, draft] of unsaved()) {
    const error = await annotate({ id: draft.id, note: draft.text }).then(() => undefined, messageOf)
    if (error !== undefined && draft.error === undefined) showToast(`The note was not saved. ${error}`, true)
    if (useNotes.getState().drafts[key] === draft)
      setDraft(key, { ...draft, isSaved: error === undefined, error })
  }
})

let typingTimer: number | undefined

export function typeNote(call: CallRow, text: string): void {
  setDraft(draftKey(call), { id: call.id, text, isSaved: false })
  clearTimeout(typingTimer)
  typingTimer = setTimeout(saveNotes, TYPING_PAUSE_MS)
}

export const guardUnsavedNotes = (): void => addEventListener('beforeunload', saveNotes)

export const toggleStar = ({ id, starred }: CallRow): Action => ({
  label: starred ? 'Unstar' : 'Star',
  icon: starred ? StarOff : Star,
  key: SHORTCUTS.star.key,
  run: () => attempt(annotate({ id, starred: !starred })),
})

export const editNote = (call: CallRow): Action => ({
  label: call.note === null ? 'Add a note' : 'Edit the note',
  icon: MessageSquareText,
  key: SHORTCUTS.note.key,
  run: () => {
    flushSync(() => {
      selectCall(call)
      useNotes.setState({ editing: call.id })
    })
    document.getElementById(NOTE_ID)?.focus()
  },
})

export const annotationActions = (call: CallRow): Action[] => [toggleStar(call), editNote(call)]
