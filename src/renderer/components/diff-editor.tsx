import { editor } from './monaco.ts'
import { PLAIN_BRACKETS, useEditor } from './use-editor.ts'

export interface DiffProps {
  language: 'json' | 'yaml'
  before: { label: string; text: string }
  after: { label: string; text: string }
}

/** Shows the texts that it was first given. */
export default function DiffEditor({ language, before, after }: DiffProps) {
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
    created.revealFirstDiff()
    return () => {
      created.setModel(null)
      for (const part of [compared, created, original, modified]) part.dispose()
    }
  })
  return <div ref={host} className="fill mono" />
}
