import { FileInput } from 'lucide-react'
import { useEffect, useState } from 'react'
import { useSession } from '../state/sessions.ts'
import { PICKER_ID } from './actions.ts'
import { ExportDialog } from './export-dialog.tsx'
import { ImportDialog } from './import-dialog.tsx'
import './share.css'
import { importFiles, useShare } from './state.ts'

/** A drag that is abandoned does not always say so, but one that goes on repeats its event sooner than this. */
const DRAG_PAUSE_MS = 600

/** Takes every file that is dropped, ahead of any editor. Left alone, the browser would open it in place of the page. */
function useDrop(): boolean {
  const [isOver, setOver] = useState(false)
  useEffect(() => {
    let timer: number | undefined
    const onDrag = (event: DragEvent) => {
      if (!event.dataTransfer?.types.includes('Files')) return
      event.preventDefault()
      event.stopPropagation()
      clearTimeout(timer)
      setOver(event.type !== 'drop')
      if (event.type === 'drop') return importFiles(event.dataTransfer.files)
      event.dataTransfer.dropEffect = 'copy'
      timer = setTimeout(() => setOver(false), DRAG_PAUSE_MS)
    }
    const listening = new AbortController()
    for (const type of ['dragenter', 'dragover', 'drop'] as const)
      addEventListener(type, onDrag, { capture: true, signal: listening.signal })
    return () => listening.abort()
  }, [])
  return isOver
}

/** The ways in and out for files, on every screen. */
export function Sharing() {
  const { exporting, imports } = useShare()
  const session = useSession(exporting)
  const isOver = useDrop()
  return (
    <>
      <input
        id={PICKER_ID}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          importFiles(target.files ?? [])
          target.value = ''
        }}
      />
      {session && <ExportDialog key={session.id} session={session} />}
      {imports.length > 0 && <ImportDialog imports={imports} />}
      {isOver && (
        <div className="scrim drop-target">
          <p className="popup">
            <FileInput /> Drop a recording or a trace log to import it
          </p>
        </div>
      )}
    </>
  )
}
