import { MessageSquareText } from 'lucide-react'
import type { KeyboardEvent } from 'react'
import { LONGEST_NOTE } from '../../shared/model.ts'
import { IconButton } from '../components/icon-button.tsx'
import { focusOn, TABLE_ID } from './actions.ts'
import './annotations.css'
import { draftKey, editNote, NOTE_ID, saveNotes, typeNote, useNotes } from './annotations.ts'
import { StarButton } from './star-button.tsx'
import { useView } from './view.ts'

/** For the selected call. */
export function AnnotationButtons() {
  const call = useView((view) => view.selected)
  if (!call) return null
  return (
    <span className="annotation-buttons">
      <StarButton call={call} />
      <IconButton action={editNote(call)} />
    </span>
  )
}

function leaveOnEnter(event: KeyboardEvent): void {
  const leaves = event.key === 'Escape' || (event.key === 'Enter' && !event.shiftKey)
  if (!leaves || event.nativeEvent.isComposing) return
  event.preventDefault()
  focusOn(TABLE_ID)
}

/** Of the selected call, if it has a note or is getting one. */
export function NoteField() {
  const call = useView((view) => view.selected)
  const { drafts, editing } = useNotes()
  if (!call) return null
  const draft = drafts[draftKey(call)]
  const text = draft?.text ?? call.note ?? ''
  if (text === '' && editing !== call.id) return null
  return (
    <div className="note-field">
      <MessageSquareText />
      <textarea
        key={call.id}
        id={NOTE_ID}
        aria-label="Note"
        placeholder="A note on this call, saved as you type"
        rows={1}
        maxLength={LONGEST_NOTE}
        value={text}
        onChange={(event) => typeNote(call, event.target.value)}
        onKeyDown={leaveOnEnter}
        onFocus={({ target }) => {
          target.selectionStart = text.length
          useNotes.setState({ editing: call.id })
        }}
        onBlur={() => {
          useNotes.setState({ editing: null })
          saveNotes()
        }}
      />
      {draft?.error !== undefined && (
        <button type="button" className="link" title={draft.error} onClick={saveNotes}>
          Not saved. Try again
        </button>
      )}
    </div>
  )
}
