import { useEffect, useRef } from 'react'
import { editor } from './monaco.ts'
import { PLAIN_BRACKETS, useEditor } from './use-editor.ts'

interface Props {
  language: 'json' | 'yaml' | 'lua'
  label: string
  text: string
  onChange: (text: string) => void
  /** May return what undoes it. */
  onCreate: (created: editor.IStandaloneCodeEditor) => (() => void) | undefined
}

export function CodeEditor({ language, label, text, onChange, onCreate }: Props) {
  const view = useRef<editor.IStandaloneCodeEditor>(null)
  const isReplacing = useRef(false)
  const latestOnChange = useRef(onChange)
  useEffect(() => {
    latestOnChange.current = onChange
  })

  const host = useEditor((element, options) => {
    const created = editor.create(element, {
      ...options,
      language,
      value: text,
      ariaLabel: label,
      wordWrap: 'on',
      fixedOverflowWidgets: true,
      wordBasedSuggestions: 'off',
      quickSuggestions: { other: true, strings: language !== 'lua' },
      // Enter has to stay a new line, or a suggestion would change a value unasked.
      acceptSuggestionOnEnter: 'off',
      unusualLineTerminators: 'off',
      tabFocusMode: language === 'json',
    })
    created.getModel()?.updateOptions({ ...PLAIN_BRACKETS, tabSize: 2, indentSize: 2, insertSpaces: true })
    created.onDidChangeModelContent(() => {
      if (!isReplacing.current) latestOnChange.current(created.getValue())
    })
    view.current = created
    const undo = onCreate(created)
    return () => {
      undo?.()
      created.dispose()
    }
  })

  // As an edit, so that undo brings back the text before.
  useEffect(() => {
    const model = view.current?.getModel()
    if (!model || model.getValue() === text) return
    isReplacing.current = true
    model.pushStackElement()
    model.pushEditOperations(null, [{ range: model.getFullModelRange(), text }], () => null)
    model.pushStackElement()
    view.current?.setPosition({ lineNumber: 1, column: 1 })
    isReplacing.current = false
  }, [text])

  return <div ref={host} className="fill mono code-editor" />
}
