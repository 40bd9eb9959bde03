// The tools in a page of `tools/list`.
import { entriesOf } from '../../shared/json-fields.ts'
import { textAt, tryParse } from '../../shared/json-text.ts'
import type { ToolInfo } from '../../shared/policies.ts'
import { maskSecrets } from '../../shared/secrets.ts'
import { objectOr, stringOr } from './message.ts'

/** From the JSON text of a list of tools. An item without a name is left out. */
export const toolsIn = (list: string): ToolInfo[] =>
  entriesOf(list).flatMap(([, text]) => {
    const { name, description, annotations } = objectOr(tryParse(text))
    if (typeof name !== 'string') return []
    const described = stringOr(description)
    return {
      name,
      description: described && maskSecrets(described),
      inputSchema: textAt(text, ['inputSchema']) ?? null,
      readOnly: objectOr(annotations).readOnlyHint === true,
    }
  })
