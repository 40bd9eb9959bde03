import { useEffect, useRef } from 'react'
import { editor } from './monaco.ts'
import { PLAIN_BRACKETS, useEditor } from './use-editor.ts'

export interface DiffProps {
  language: 'json' | 'yaml'
  before: { label: string; text: string }
  after: { label: string; text: string }
  /** A line to bring into view and mark. */
  place?: { side: 'before' | 'after'; line: number } | undefined
}

/** Shows the texts that it was first given. */
export default function DiffEditor({ language, before, after, place }: DiffProps) {
  const made = useRef<editor.IDiffEditor>(null)
  const showPlace = useRef<() => void>(null)
  const host = useEditor((element, options) => {
    const created = editor.createDiffEditor(element, {
      ...options,
      readOnly: true,
      domReadOnly: true,
      wordWrap: 'on',
      originalAriaLabel: before.label,
      modifiedAriaLabel: after.label,
      ignoreTrimWhitespace: false,
      renderOverviewRuler: false,
      renderGutterMenu: false,
      renderMarginRevertIcon: false,
      enableSplitViewResizing: false,
      useInlineViewWhenSpaceIsLimited: false,
    })
    const original = editor.createModel(before.text, language)
    const modified = editor.createModel(after.text, language)
    for (const model of [original, modified]) model.updateOptions(PLAIN_BRACKETS)
    const compared = created.createViewModel({ original, modified })
    created.setModel(compared)
    // The diff editor's own options for these do not reach its text fields.
    created.getOriginalEditor().updateOptions({ ariaLabel: before.label })
    created.getModifiedEditor().updateOptions({ ariaLabel: after.label })
    // The diff is worked out in a worker, and the reader may have chosen a place by then.
    void compared.waitForDiff().then(() => {
      if (showPlace.current) showPlace.current()
      else made.current?.revealFirstDiff()
    })
    made.current = created
    return () => {
      made.current = null
      created.setModel(null)
      for (const part of [compared, created, original, modified]) part.dispose()
    }
  })
  useEffect(() => {
    if (!place) return
    const side =
      place.side === 'before' ? made.current?.getOriginalEditor() : made.current?.getModifiedEditor()
    const range = { startLineNumber: place.line, startColumn: 1, endLineNumber: place.line, endColumn: 1 }
    const mark = side?.createDecorationsCollection([
      { range, options: { isWholeLine: true, className: 'diff-place' } },
    ])
    showPlace.current = () => side?.revealLineInCenter(place.line)
    showPlace.current()
    return () => mark?.clear()
  }, [place])
  return <div ref={host} className="fill mono" />
}
