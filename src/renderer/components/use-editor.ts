// What every Monaco editor here has in common. Import its users lazily: Monaco is most of the bundle.
import { useEffect, useEffectEvent, useRef } from 'react'
import { useTheme } from '../state/theme.ts'
import { applyEditorTheme, type editor } from './monaco.ts'

const OPTIONS = {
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
} satisfies editor.IEditorOptions

export const PLAIN_BRACKETS = {
  bracketColorizationOptions: { enabled: false, independentColorPoolPerBracketType: false },
}

/** Makes an editor in the `host` element, once. `create` returns what disposes of it. */
export function useEditor(create: (host: HTMLElement, options: editor.IEditorOptions) => () => void) {
  const host = useRef<HTMLDivElement>(null)
  const dark = useTheme((theme) => theme.dark)
  const createIn = useEffectEvent((element: HTMLElement) =>
    create(element, { ...OPTIONS, fontFamily: getComputedStyle(element).fontFamily }),
  )
  useEffect(() => applyEditorTheme(dark), [dark])
  useEffect(() => (host.current ? createIn(host.current) : undefined), [])
  return host
}
