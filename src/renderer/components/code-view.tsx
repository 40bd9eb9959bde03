import { use, useEffect, useRef } from 'react'
import { MASK } from '../../shared/secrets.ts'
import { editor } from './monaco.ts'
import { RevealContext } from './secrets.tsx'
import { PLAIN_BRACKETS, useEditor } from './use-editor.ts'

/** Wrapping measures every line at once, which takes seconds for megabytes. */
const LONGEST_WRAPPED = 500_000

const TALLEST_FITTED = 320

interface Props {
  text: string
  label: string
  language?: 'json' | 'lua'
  /** It is as high as its text, up to a limit, and otherwise fills its place. */
  fitsText?: boolean
}

/** Read-only code. Import it lazily: Monaco is most of the bundle. */
export default function CodeView({ text, label, language = 'json', fitsText = false }: Props) {
  const view = useRef<editor.IStandaloneCodeEditor>(null)
  const reveal = use(RevealContext)

  const host = useEditor((element, options) => {
    const created = editor.create(element, {
      ...options,
      language,
      scrollbar: { ...options.scrollbar, alwaysConsumeMouseWheel: !fitsText },
      readOnly: true,
      domReadOnly: true,
    })
    created.getModel()?.updateOptions(PLAIN_BRACKETS)
    if (fitsText)
      created.onDidContentSizeChange(({ contentHeight }) => {
        element.style.height = `${Math.min(contentHeight, TALLEST_FITTED)}px`
      })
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

  return <div ref={host} className={fitsText ? 'fitted-code mono' : 'fill mono'} />
}
