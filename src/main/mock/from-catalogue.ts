// Makes a mock that lists what a server offers, and generates the answers.
import {
  CATALOGUE_START,
  keyInScan,
  LIST_KINDS,
  LISTS,
  type Catalogue,
  type ListKind,
} from '../../shared/catalogue.ts'
import { UserError } from '../../shared/errors.ts'
import { arrayOf, fieldsOf, itemsOf, objectOf, stringAt } from '../../shared/json-fields.ts'
import { isObject, scalarText, tryParse, type JsonObject } from '../../shared/json-text.ts'
import { nameFromCommand } from '../proxy/server-name.ts'
import { faultInJson } from '../system/json-file.ts'
import { plainEntry, type Mock } from './model.ts'

function generating(name: string, server: Mock['server'], listOf: (kind: ListKind) => string[]): Mock {
  const entries = LIST_KINDS.filter((kind) => listOf(kind).length > 0).map((kind) =>
    plainEntry(LISTS[kind].method, '{}', { result: objectOf({ [kind]: arrayOf(listOf(kind)) }) }),
  )
  if (entries.length === 0)
    throw new UserError(`No tools, resources or prompts of ${name} are known, so there is nothing to mock.`)
  return { name, server, generates: true, entries }
}

/** From what clients have listed. */
export const mockOfCatalogue = (name: string, catalogue: Catalogue): Mock =>
  generating(
    name,
    {
      info: JSON.stringify({
        name: catalogue.serverInfo?.name ?? name,
        version: catalogue.serverInfo?.version ?? '0',
      }),
      instructions: catalogue.instructions ?? undefined,
    },
    (kind) => catalogue[kind]?.items.map(({ definition }) => definition) ?? [],
  )

/** As the proxy would name it, so that a fallback finds the same policy. */
function nameOf({ command, url }: JsonObject): string {
  if (Array.isArray(command) && command.length > 0) return nameFromCommand(command.map(scalarText))
  return URL.canParse(scalarText(url)) ? new URL(scalarText(url)).host : 'mock'
}

/** From what `scan --format json` wrote. Undefined for any other text. */
export function mockOfScan(text: string): Mock | undefined {
  const scan = tryParse(text)
  if (scan === undefined && CATALOGUE_START.test(text))
    throw new UserError(`The catalogue cannot be used: ${faultInJson(text) ?? 'it is not valid JSON'}.`)
  if (!isObject(scan) || !Array.isArray(scan.tools) || 'kind' in scan) return undefined
  const fields = fieldsOf(text)
  return generating(
    nameOf(scan),
    {
      info: isObject(scan.server_info) ? fields.get('server_info') : undefined,
      instructions: stringAt(text, 'instructions') ?? undefined,
    },
    (kind) => itemsOf(fields.get(keyInScan(kind))),
  )
}
