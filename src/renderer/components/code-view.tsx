import { use, useEffect, useRef } from 'react'
import { MASK } from '../../shared/secrets.ts'
import { editor } from './monaco.ts'
import { RevealContext } from './secrets.tsx'
import { PLAIN_BRACKETS, useEditor } from './use-editor.ts'

/** Wrapping measures every line at once, which takes seconds for megabytes. */
const LONGEST_WRAPPED = 500_000

/** Read-only JSON. Import it lazily: Monaco is most of the bundle. */
export default function CodeView({ text, label }: { text: string; label: string }) {
  const view = useRef<editor.IStandaloneCodeEditor>(null)
  const reveal = use(RevealContext)

  const host = useEditor((element, options) => {
    const created = editor.create(element, {
      ...options,
      language: 'json',
      readOnly: true,
      domReadOnly: true,
    })
    created.getModel()?.updateOptions(PLAIN_BRACKETS)
    view.current = created
    return () => created.dispose()
  })

  useEffect(() => {
    const listener = view.current?.onMouseDown(({ target }) => {
      if (target.element?.classList.contains('mask')) reveal?.()
    })
    return () => listener?.dispose()
  }, [reveal])

  useEffect(() => {
    const current = view.current
    if (!current) return undefined
    const position = current.saveViewState()
    current.setValue('')
    current.updateOptions({ ariaLabel: label, wordWrap: text.length > LONGEST_WRAPPED ? 'off' : 'on' })
    current.setValue(text)
    current.restoreViewState(position)
    const masks = text.includes(MASK)
      ? current.getModel()?.findMatches(MASK, false, false, true, null, false)
      : []
    const marks = current.createDecorationsCollection(
      masks?.map(({ range }) => ({ range, options: { inlineClassName: 'mask' } })),
    )
    return () => marks.clear()
  }, [text, label])

  return <div ref={host} className="fill mono" />
}
