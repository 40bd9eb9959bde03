// Servers and tools in words, for the agent that writes the script.
import { messageOf } from '../../../shared/errors.ts'
import { plural } from '../../../shared/format.ts'
import { fieldsOf, stringAt } from '../../../shared/json-fields.ts'
import { isObject, tryParse } from '../../../shared/json-text.ts'
import { luaKey, luaString } from '../../../shared/lua-names.ts'
import { objectOr, stringOr } from '../../protocol/message.ts'
import type { Member, Tool } from '../front/member.ts'

const LONGEST_SUMMARY = 160
const MOST_PARAMETERS = 12

export const clipped = (text: string, most: number): string =>
  text.length > most ? `${text.slice(0, most).replace(/[\ud800-\udbff]$/, '')}…` : text

const alias = ({ name, luaName }: Member | Tool) =>
  name === luaName ? luaName : `${luaName} (${JSON.stringify(name)})`

export async function describeServer(server: Member, signal: AbortSignal): Promise<string> {
  try {
    const [{ instructions }, tools] = await Promise.all([server.backend.about(signal), server.tools(signal)])
    const lines = instructions?.trim().split(/\r?\n/) ?? []
    return [`${alias(server)}: ${plural(tools.length, 'tool')}`, ...lines].join('\n  ')
  } catch (error) {
    return `${alias(server)}: failed. ${messageOf(error)}`
  }
}

function requiredBy(schema: unknown): unknown[] {
  const { required } = objectOr(schema)
  return Array.isArray(required) ? required : []
}

/** Such as `read_file({ path, head? }): Reads a file.` */
export function toolLine({ luaName, definition }: Tool): string {
  const { inputSchema, description, title } = objectOr(tryParse(definition))
  const required = requiredBy(inputSchema)
  const names = Object.keys(objectOr(objectOr(inputSchema).properties))
  const parameters = names.map((name) => luaKey(name) + (required.includes(name) ? '' : '?'))
  if (parameters.length > MOST_PARAMETERS) parameters.splice(MOST_PARAMETERS, Infinity, '…')
  const [paragraph = ''] = (stringOr(description) ?? stringOr(title) ?? '').trim().split(/\n\s*\n/, 1)
  const [sentence = ''] = paragraph.replaceAll(/\s+/g, ' ').split(/(?<=[.!?]) (?=[A-Z])/, 1)
  const call = `${luaName}(${parameters.length > 0 ? `{ ${parameters.join(', ')} }` : ''})`
  return sentence ? `${call}: ${clipped(sentence, LONGEST_SUMMARY)}` : call
}

function asLua(value: unknown): string {
  if (typeof value === 'string') return luaString(value)
  if (Array.isArray(value)) return value.length > 0 ? `{ ${value.map(asLua).join(', ')} }` : 'json.array()'
  if (!isObject(value)) return JSON.stringify(value)
  const members = Object.entries(value).map(([key, member]) => `${luaKey(key)} = ${asLua(member)}`)
  return members.length > 0 ? `{ ${members.join(', ')} }` : '{}'
}

/** The required arguments, with values that fit where some can be found. */
async function exampleFor(schema: string): Promise<string> {
  const { sampleOf } = await import('../../mock/sample.ts')
  const sample = sampleOf(schema)
  const values = objectOr('value' in sample ? sample.value : undefined)
  const names = requiredBy(tryParse(schema)).filter((name) => typeof name === 'string')
  return asLua(
    Object.fromEntries(names.map((name) => [name, Object.hasOwn(values, name) ? values[name] : '…'])),
  )
}

export async function describeTool(server: Member, tool: Tool): Promise<string> {
  const fields = fieldsOf(tool.definition)
  const [input = '{}', output, annotations] = ['inputSchema', 'outputSchema', 'annotations'].map((key) =>
    fields.get(key),
  )
  const call = `${server.luaName}.${tool.luaName}(${await exampleFor(input)})`
  return [
    `${server.luaName}.${alias(tool)}`,
    stringAt(tool.definition, 'description')?.trim(),
    `Input schema: ${input}`,
    output
      ? `Output schema, of what :await() gives: ${output}`
      : 'It has no output schema. inspect-tool-response shows the shape of a real result.',
    annotations && `The server's hints: ${annotations}`,
    `Example:\nlocal r = ${call}:await()\nresult(r)`,
  ]
    .filter(Boolean)
    .join('\n\n')
}
