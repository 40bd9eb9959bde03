// Every feature is registered up front: the JSON language would load the rest after their services had started.
import { editor } from 'monaco-editor/editor'
// oxlint-disable-next-line import/default -- Vite makes the export
import EditorWorker from 'monaco-editor/editor/editor.worker?worker'
import 'monaco-editor/features/register.all'
// oxlint-disable-next-line import/default -- Vite makes the export
import JsonWorker from 'monaco-editor/languages/features/json/json.worker?worker'
import { jsonDefaults } from 'monaco-editor/languages/features/json/register'
import 'monaco-editor/languages/definitions/lua/register'
import 'monaco-editor/languages/definitions/yaml/register'

self.MonacoEnvironment = {
  getWorker: (_, label) => (label === 'json' ? new JsonWorker() : new EditorWorker()),
}

// Colouring alone needs no language worker, which would parse every body a second time.
jsonDefaults.setModeConfiguration({ tokens: true })

/** Turns on completion and checks while someone edits the model at `uri`. Returns what turns them off. */
export function assistWithJson(uri: string, schema: object): () => void {
  jsonDefaults.setDiagnosticsOptions({
    validate: true,
    comments: 'error',
    trailingCommas: 'error',
    schemaValidation: 'error',
    enableSchemaRequest: false,
    // Monaco would warn of every draft that it knows only in part.
    schemas: [{ uri: 'sluice:schema', fileMatch: [uri], schema: { ...schema, $schema: undefined } }],
  })
  jsonDefaults.setModeConfiguration({ tokens: true, diagnostics: true, completionItems: true, hovers: true })
  return () => jsonDefaults.setModeConfiguration({ tokens: true })
}

/** Monaco takes no CSS variables, so its theme is made from the tokens as they stand. */
export function applyEditorTheme(dark: boolean): void {
  const style = getComputedStyle(document.documentElement)
  // The minifier shortens #ffffff to #fff, which Monaco refuses.
  const token = (name: string) =>
    style
      .getPropertyValue(name)
      .trim()
      .replace(/^#(.)(.)(.)$/, '#$1$1$2$2$3$3')
  editor.defineTheme('sluice', {
    base: dark ? 'vs-dark' : 'vs',
    inherit: true,
    rules: [
      { token: 'string.key.json', foreground: token('--text-soft') },
      { token: 'string.value.json', foreground: token('--code-string') },
      { token: 'number', foreground: token('--code-literal') },
      { token: 'keyword.json', foreground: token('--code-literal') },
      { token: 'type.yaml', foreground: token('--text') },
      { token: 'string.yaml', foreground: token('--code-string') },
      { token: 'keyword.yaml', foreground: token('--code-literal') },
      { token: 'string.lua', foreground: token('--code-string') },
      { token: 'keyword', foreground: token('--code-literal') },
      { token: 'comment', foreground: token('--text-faint') },
      { token: 'comment.line.json', foreground: token('--text-soft') },
      { token: 'operators', foreground: token('--text-faint') },
      { token: 'delimiter', foreground: token('--text-faint') },
    ],
    colors: {
      'editor.background': token('--surface'),
      'editor.foreground': token('--text'),
      'editorLineNumber.foreground': token('--text-faint'),
      'editorIndentGuide.background1': token('--line'),
      ...Object.fromEntries(
        [1, 2, 3].map((depth) => [`editorBracketHighlight.foreground${depth}`, token('--text-faint')]),
      ),
      'diffEditor.insertedLineBackground': `${token('--ok')}18`,
      'diffEditor.insertedTextBackground': `${token('--ok')}30`,
      'diffEditor.removedLineBackground': `${token('--error')}18`,
      'diffEditor.removedTextBackground': `${token('--error')}30`,
      'editorWidget.background': token('--surface-raised'),
    },
  })
  editor.setTheme('sluice')
}

export { editor }
