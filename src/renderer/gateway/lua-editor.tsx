import { KeyCode, KeyMod, languages, MarkerSeverity, Range } from 'monaco-editor/editor'
import { useEffect, useRef } from 'react'
import { CodeEditor } from '../components/code-editor.tsx'
import { editor } from '../components/monaco.ts'
import { placeAfter } from './lua-place.ts'
import type { Fault } from './script.ts'
import { useGateway } from './state.ts'
import { suggest, type Suggestion } from './suggestions.ts'

const { Module, Function: Callable, Field, Constant } = languages.CompletionItemKind
const KINDS = { table: Module, function: Callable, argument: Field, value: Constant }
const SUGGEST_AGAIN = { id: 'editor.action.triggerSuggest', title: 'Suggest' }

const completionOf = ({ label, kind, snippet, detail, description }: Suggestion, range: Range) => ({
  label: { label, description: detail },
  kind: KINDS[kind],
  // A string is shown as it is, where an object would be read as Markdown.
  documentation: description,
  insertText: snippet,
  insertTextRules: languages.CompletionItemInsertTextRule.InsertAsSnippet,
  range,
  command: snippet.endsWith('.') ? SUGGEST_AGAIN : undefined,
})

languages.registerCompletionItemProvider('lua', {
  triggerCharacters: ['.', ':', '{'],
  provideCompletionItems(model, position, { triggerCharacter }) {
    const { lineNumber, column } = position
    const { startColumn = column, endColumn = column } = model.getWordAtPosition(position) ?? {}
    const place = placeAfter(model.getValueInRange(new Range(1, 1, lineNumber, startColumn)))
    if (!place || (triggerCharacter === '{' && place.expects !== 'argument')) return undefined
    const after = model.getLineContent(lineNumber).slice(endColumn - 1)
    const range = new Range(lineNumber, startColumn, lineNumber, endColumn)
    const found = suggest(useGateway.getState().status?.servers ?? [], place, after)
    return { suggestions: found.map((suggestion) => completionOf(suggestion, range)) }
  },
})

interface Props {
  text: string
  fault: Fault | undefined
  onChange: (text: string) => void
  onRun: () => void
}

export default function LuaEditor({ text, fault, onChange, onRun }: Props) {
  const view = useRef<editor.IStandaloneCodeEditor>(null)

  useEffect(() => {
    const model = view.current?.getModel()
    if (!model || !fault || fault.line > model.getLineCount()) return undefined
    const { line, message } = fault
    const start = model.getLineFirstNonWhitespaceColumn(line)
    const range = new Range(line, start, line, model.getLineMaxColumn(line))
    const { startLineNumber, startColumn, endLineNumber, endColumn } = range
    editor.setModelMarkers(model, 'sluice', [
      { severity: MarkerSeverity.Error, message, startLineNumber, startColumn, endLineNumber, endColumn },
    ])
    const options = { isWholeLine: true, className: 'failed-line' }
    const wash = view.current?.createDecorationsCollection([{ range, options }])
    view.current?.revealLineInCenterIfOutsideViewport(line, editor.ScrollType.Immediate)
    return () => {
      wash?.clear()
      if (!model.isDisposed()) editor.setModelMarkers(model, 'sluice', [])
    }
  }, [fault])

  return (
    <CodeEditor
      language="lua"
      label="Script"
      text={text}
      onChange={onChange}
      onCreate={(created) => {
        view.current = created
        created.updateOptions({ suggest: { snippetsPreventQuickSuggestions: false } })
        const keybindings = [KeyMod.CtrlCmd | KeyCode.Enter]
        const running = created.addAction({ id: 'run', label: 'Run the script', keybindings, run: onRun })
        return () => running.dispose()
      }}
    />
  )
}
