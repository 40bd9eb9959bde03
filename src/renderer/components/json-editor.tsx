import { isObject, tryParse } from '../../shared/json-text.ts'
import { CodeEditor } from './code-editor.tsx'
import { assistWithJson } from './monaco.ts'

interface Props {
  label: string
  text: string
  /** JSON text. */
  schema: string | null
  onChange: (text: string) => void
}

/** Takes the focus, and marks what is not JSON or does not fit the schema. Import it lazily. */
export default function JsonEditor({ schema, ...rest }: Props) {
  return (
    <CodeEditor
      {...rest}
      language="json"
      onCreate={(created) => {
        created.focus()
        const parsed = tryParse(schema ?? '')
        return assistWithJson(String(created.getModel()?.uri.toString()), isObject(parsed) ? parsed : {})
      }}
    />
  )
}
