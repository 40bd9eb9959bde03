import { use, useEffect, useEffectEvent, useRef } from 'react'
import { MASK } from '../../shared/secrets.ts'
import { useTheme } from '../state/theme.ts'
import { applyEditorTheme, editor } from './monaco.ts'
import { RevealContext } from './secrets.tsx'

/** Wrapping measures every line at once, which takes seconds for megabytes. */
const LONGEST_WRAPPED = 500_000

const OPTIONS: editor.IStandaloneEditorConstructionOptions = {
  language: 'json',
  readOnly: true,
  domReadOnly: true,
  automaticLayout: true,
  links: false,
  contextmenu: false,
  minimap: { enabled: false },
  stickyScroll: { enabled: false },
  guides: { highlightActiveIndentation: false },
  occurrencesHighlight: 'off',
  renderLineHighlight: 'none',
  overviewRulerLanes: 0,
  scrollBeyondLastLine: false,
  scrollbar: { useShadows: false, verticalScrollbarSize: 10, horizontalScrollbarSize: 10 },
  wrappingIndent: 'indent',
  lineNumbersMinChars: 4,
  fontSize: 12,
  lineHeight: 19,
  padding: { top: 8, bottom: 8 },
  tabFocusMode: true,
}

/** Read-only JSON. Import it lazily: Monaco is most of the bundle. */
export default function CodeView({ text, label }: { text: string; label: string }) {
  const host = useRef<HTMLDivElement>(null)
  const view = useRef<editor.IStandaloneCodeEditor>(null)
  const dark = useTheme((theme) => theme.dark)
  const reveal = use(RevealContext)
  const onMaskClick = useEffectEvent(() => reveal?.())

  useEffect(() => applyEditorTheme(dark), [dark])

  useEffect(() => {
    if (!host.current) return undefined
    const created = editor.create(host.current, {
      ...OPTIONS,
      fontFamily: getComputedStyle(host.current).fontFamily,
    })
    created.getModel()?.updateOptions({
      bracketColorizationOptions: { enabled: false, independentColorPoolPerBracketType: false },
    })
    created.onMouseDown(({ target }) => {
      if (target.element?.classList.contains('mask')) onMaskClick()
    })
    view.current = created
    return () => created.dispose()
  }, [])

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
