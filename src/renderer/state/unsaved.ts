// What has been typed into a file's editor but not saved.
import { useService } from './service.ts'

/** `stamp` is that of the file that the text began from. */
export interface Version {
  text: string
  stamp: string
}

/** By path. */
export type Unsaved = Record<string, Version | undefined>

/** A file as its editor shows it. */
export function withUnsaved<Saved extends Version & { file: string }>(saved: Saved, unsaved: Unsaved) {
  const edit = unsaved[saved.file]
  return {
    saved,
    text: edit?.text ?? saved.text,
    stamp: edit?.stamp ?? saved.stamp,
    isUnsaved: edit !== undefined,
    isInConflict: edit !== undefined && edit.stamp !== saved.stamp,
  }
}

/** What was typed while `sent` was being saved stays unsaved, and begins from the new file. */
export const leftAfterSaving = (
  edit: Version | undefined,
  sent: string,
  stamp: string,
): Version | undefined => (edit && edit.text !== sent ? { text: edit.text, stamp } : undefined)

/**
 * A browser keeps drafts by address, and the next `sluice ui` has another port, so there closing the page asks first.
 * The desktop app's address never changes.
 */
export function guardUnsaved(...stores: { getState(): { unsaved: Unsaved } }[]): void {
  addEventListener('beforeunload', (event) => {
    const isBrowser = useService.getState().info?.isDesktop === false
    if (isBrowser && stores.some((store) => Object.values(store.getState().unsaved).some(Boolean)))
      event.preventDefault()
  })
}
