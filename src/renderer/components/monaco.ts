// Every feature is registered up front: the JSON language would load the rest after their services had started.
import { editor } from 'monaco-editor/editor'
// oxlint-disable-next-line import/default -- Vite makes the export
import EditorWorker from 'monaco-editor/editor/editor.worker?worker'
import 'monaco-editor/features/register.all'
import { jsonDefaults } from 'monaco-editor/languages/features/json/register'

self.MonacoEnvironment = { getWorker: () => new EditorWorker() }

// Colouring alone needs no language worker, which would parse every body a second time.
jsonDefaults.setModeConfiguration({ tokens: true })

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
      { token: 'delimiter', foreground: token('--text-faint') },
    ],
    colors: {
      'editor.background': token('--surface'),
      'editor.foreground': token('--text'),
      'editorLineNumber.foreground': token('--text-faint'),
      'editorIndentGuide.background1': token('--line'),
      'editorWidget.background': token('--surface-raised'),
    },
  })
  editor.setTheme('sluice')
}

export { editor }
