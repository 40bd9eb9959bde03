// Between tool results and what a script sees of them. All values are JSON text.
import { arrayOf, fieldsOf, itemsOf, objectOf, withFields } from '../../../shared/json-fields.ts'
import { isObject, scalarText, tryParse } from '../../../shared/json-text.ts'
import type { Answer } from './messages.ts'

const RESULT_KEYS = new Set(['content', 'structuredContent', 'isError', '_meta', 'resultType'])
const STRINGS_OF_BLOCK = new Map([
  ['text', ['text']],
  ['image', ['data', 'mimeType']],
  ['audio', ['data', 'mimeType']],
  ['resource_link', ['uri', 'name']],
])

const textBlock = (text: string) => JSON.stringify({ type: 'text', text })

export const textResult = (text: string): string => `{"content":[${textBlock(text)}]}`

export const errorResult = (text: string): string => `{"content":[${textBlock(text)}],"isError":true}`

export const structuredResult = (json: string): string =>
  objectOf({ content: arrayOf([textBlock(json)]), structuredContent: json })

export const withNote = (result: string, note: string): string =>
  withFields(result, { content: arrayOf([...itemsOf(fieldsOf(result).get('content')), textBlock(note)]) })

function blocksIn(content: string | undefined): unknown[] | undefined {
  const blocks = tryParse(content ?? '')
  return Array.isArray(blocks) ? blocks : undefined
}

const textsIn = (blocks: unknown[]): string[] =>
  blocks.flatMap((block) =>
    isObject(block) && block.type === 'text' && typeof block.text === 'string' ? block.text : [],
  )

function isBlock(block: unknown): boolean {
  if (!isObject(block)) return false
  if (block.type === 'resource') return isObject(block.resource) && typeof block.resource.uri === 'string'
  return STRINGS_OF_BLOCK.get(scalarText(block.type))?.every((key) => typeof block[key] === 'string') ?? false
}

/** A table that a script built must look like nothing else, since data may have a `content` too. */
export function isToolResult(json: string, cameAsOne: boolean): boolean {
  if (!cameAsOne && !json.includes('"content":[{')) return false
  const fields = fieldsOf(json)
  if (cameAsOne) return fields.get('content')?.startsWith('[') ?? false
  if (![...fields.keys()].every((key) => RESULT_KEYS.has(key))) return false
  const blocks = blocksIn(fields.get('content')) ?? []
  return blocks.length > 0 && blocks.every(isBlock)
}

export type Outcome = { failure: string } | { json: string; isWholeResult: boolean }

/** What `:await()` gives: the structured content, else the one text if it is JSON, else the whole result. */
export function outcomeOf(answer: Answer): Outcome {
  if ('rejection' in answer) return { failure: answer.rejection }
  if (!isObject(tryParse(answer.result))) return { failure: 'its answer is not a tool result' }
  const fields = fieldsOf(answer.result)
  const structured = fields.get('structuredContent') ?? 'null'
  const isError = fields.get('isError') === 'true'
  if (!isError && structured !== 'null') return { json: structured, isWholeResult: false }
  const blocks = blocksIn(fields.get('content')) ?? []
  const texts = textsIn(blocks)
  if (isError)
    return { failure: texts.join('\n') || (structured === 'null' ? 'it gave no reason' : structured) }
  const [text = ''] = texts
  return blocks.length === 1 && tryParse(text) !== undefined
    ? { json: text, isWholeResult: false }
    : { json: answer.result, isWholeResult: true }
}
