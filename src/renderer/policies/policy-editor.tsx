import { languages, Range, type Position } from 'monaco-editor/editor'
import { isObject, tryParse } from '../../shared/json-text.ts'
import { rpc } from '../api/connection.ts'
import type { editor } from '../components/monaco.ts'
import YamlEditor, { type YamlEditorProps } from '../components/yaml-editor.tsx'
import { usePolicies } from './state.ts'
import { describe, suggest, type Suggestion, type Vocabulary } from './suggestions.ts'
import { placeAfter, type Place } from './yaml-place.ts'

/** Monaco's providers serve every YAML editor, and a mock is no policy. */
const policyModels = new WeakSet<editor.ITextModel>()

/** Asked for each time, since a server may list its tools at any moment. */
async function loadVocabulary(): Promise<Vocabulary> {
  const { server, files } = usePolicies.getState()
  const servers = server === null ? (files ?? []).flatMap((file) => file.server ?? []) : [server]
  const [text, ...lists] = await Promise.all([
    rpc.call('policies.schema', {}),
    ...servers.map((name) => rpc.call('tools.list', { server: name })),
  ])
  const schema = tryParse(text)
  return { schema: isObject(schema) ? schema : {}, tools: lists.flat() }
}

const textBefore = (model: editor.ITextModel, lineNumber: number, column: number) =>
  model.getValueInRange(new Range(1, 1, lineNumber, column))

function completionOf({ name, kind, opens, description }: Suggestion, place: Place, at: Position) {
  const start = at.column - place.typed.length
  const written = /^[\w$][\w./$-]*$/.test(name) ? name : JSON.stringify(name)
  const below = `:\n${' '.repeat(start + 1)}${opens === 'array' ? '- ' : ''}`
  const afterKey = opens && place.expects !== 'key' ? below : ': '
  return {
    label: name,
    kind: kind === 'key' ? languages.CompletionItemKind.Property : languages.CompletionItemKind.Value,
    detail: description,
    filterText: /^["']/.test(place.typed) ? place.typed.charAt(0) + name : name,
    insertText: kind === 'key' ? written + afterKey : written,
    insertTextRules: languages.CompletionItemInsertTextRule.KeepWhitespace,
    range: new Range(at.lineNumber, start, at.lineNumber, at.column),
  }
}

languages.registerCompletionItemProvider('yaml', {
  async provideCompletionItems(model, position) {
    const place = placeAfter(textBefore(model, position.lineNumber, position.column))
    if (!place || !policyModels.has(model)) return undefined
    const vocabulary = await loadVocabulary().catch(() => undefined)
    const suggestions = vocabulary ? suggest(vocabulary, place) : []
    return { suggestions: suggestions.map((suggestion) => completionOf(suggestion, place, position)) }
  },
})

languages.registerHoverProvider('yaml', {
  async provideHover(model, { lineNumber, column }) {
    const restOfKey = /^[^\s:,{}[\]]*:(?= |$)/.exec(model.getLineContent(lineNumber).slice(column - 1))?.[0]
    const place = restOfKey && placeAfter(`${textBefore(model, lineNumber, column)}${restOfKey} `)
    if (!place || !policyModels.has(model)) return undefined
    const vocabulary = await loadVocabulary().catch(() => undefined)
    const description = vocabulary && describe(vocabulary, place.path)
    // A tool's description comes from its server, so no markup in it may take effect.
    return description
      ? { contents: [{ value: description.replaceAll(/[!-/:-@[-_{-~]/g, '\\$&') }] }
      : undefined
  },
})

export default function PolicyEditor(props: Omit<YamlEditorProps, 'label' | 'onModel'>) {
  return <YamlEditor {...props} label="Policy" onModel={(model) => policyModels.add(model)} />
}
