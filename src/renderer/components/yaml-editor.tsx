import { MarkerSeverity } from 'monaco-editor/editor'
import { useEffect, useRef } from 'react'
import type { PolicyProblem } from '../../shared/policies.ts'
import { CodeEditor } from './code-editor.tsx'
import { editor } from './monaco.ts'

export type Place = Pick<PolicyProblem, 'line' | 'column'>

export interface YamlEditorProps {
  label: string
  text: string
  problems: PolicyProblem[]
  /** The cursor goes to each new one. */
  place: Place | undefined
  onChange: (text: string) => void
  onModel?: (model: editor.ITextModel) => void
}

/** An editor that marks problems in place. */
export default function YamlEditor({ label, text, problems, place, onChange, onModel }: YamlEditorProps) {
  const view = useRef<editor.IStandaloneCodeEditor>(null)

  useEffect(() => {
    if (!place) return
    view.current?.setPosition({ lineNumber: place.line, column: place.column })
    view.current?.revealLineInCenterIfOutsideViewport(place.line, editor.ScrollType.Immediate)
    view.current?.focus()
  }, [place])

  useEffect(() => {
    const model = view.current?.getModel()
    const markers = problems.map(({ severity, message, line, column, endLine, endColumn }) => ({
      severity: severity === 'error' ? MarkerSeverity.Error : MarkerSeverity.Warning,
      message,
      startLineNumber: line,
      startColumn: column,
      endLineNumber: endLine,
      endColumn,
    }))
    if (model) editor.setModelMarkers(model, 'sluice', markers)
  }, [problems])

  return (
    <CodeEditor
      language="yaml"
      label={label}
      text={text}
      onChange={onChange}
      onCreate={(created) => {
        view.current = created
        const model = created.getModel()
        if (model) onModel?.(model)
        return undefined
      }}
    />
  )
}
