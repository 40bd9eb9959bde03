// Params and results under their revision's schema. Unknown methods and extra fields are allowed.
import { isObject, listOr, scalarText, type JsonObject } from '../../../shared/json-text.ts'
import { META_KEYS, metaOf, objectOr, stringOr } from '../../protocol/message.ts'
import type { Message, Notification, Request } from '../../protocol/message.ts'
import { resultOf, type Turn } from './conversation.ts'
import type { Family } from './family.ts'
import { Recent } from './memory.ts'
import { misfits, schemaOf, type SchemaName } from './sdk-schemas.ts'
import { ALL, error, isWithin, STATELESS, type Revisions } from './violation.ts'

const FIX = 'Correct the field that is named. An optional field is left out, not set to null.'
const PARAMS = error('params-invalid', ALL, "Params do not fit the revision's schema", FIX)
const RESULT = error('result-invalid', ALL, "A result does not fit the revision's schema", FIX)

const MOST_CHARACTERS = 1_000_000
const MOST_DEPTH = 64
const CONTENT_SINCE = new Map<unknown, string>([
  ['audio', '2025-03-26'],
  ['resource_link', '2025-06-18'],
  ['tool_use', '2025-11-25'],
  ['tool_result', '2025-11-25'],
])
const OBJECT_OUTPUT: Revisions = ['2025-06-18', '2025-11-25']
const META_SCHEMAS: [string, SchemaName][] = [
  [META_KEYS.clientInfo, 'Implementation'],
  [META_KEYS.clientCapabilities, 'ClientCapabilities'],
  [META_KEYS.logLevel, 'LoggingLevel'],
]

function isShallow(value: unknown, depth: number): boolean {
  if (typeof value !== 'object' || value === null) return true
  return depth > 0 && Object.values(value).every((inner) => isShallow(inner, depth - 1))
}

/** Whether checking it is sure to be quick. */
export const isCheckable = ({ text, value }: Message): boolean =>
  text.length <= MOST_CHARACTERS && (text.length < 1000 || isShallow(value, MOST_DEPTH))

function newerContent(content: unknown, place: string, revision: string): string[] {
  const { type } = objectOr(content)
  const first = Array.isArray(content) ? '2025-11-25' : CONTENT_SINCE.get(type)
  if (first === undefined || first <= revision) return []
  return [
    `${place} is ${Array.isArray(content) ? 'a list' : `of type "${scalarText(type)}"`}, which came with ${first}`,
  ]
}

const newerMessages = (messages: unknown, place: string, revision: string) =>
  listOr(messages).flatMap((each, index) =>
    newerContent(objectOr(each).content, `${place}.messages[${index}].content`, revision),
  )

/** What the SDK's schema lets through and this revision does not. */
function paramsByRevision(method: string, params: JsonObject, revision: string): string[] {
  if (method === 'sampling/createMessage') return newerMessages(params.messages, 'params', revision)
  if (method === 'notifications/cancelled' && revision !== '2025-11-25' && params.requestId === undefined)
    return ['params.requestId is missing']
  if (method !== 'elicitation/create' || revision >= '2025-11-25') return []
  if (params.mode === 'url') return ['params.mode is "url", which came with 2025-11-25']
  return Object.entries(objectOr(objectOr(params.requestedSchema).properties))
    .filter(([, field]) => objectOr(field).type === 'array')
    .map(([name]) => `params.requestedSchema.properties.${name} is a list, which came with 2025-11-25`)
}

function resultByRevision(method: string, result: JsonObject, revision: string): string[] {
  const needsObject = isWithin(revision, OBJECT_OUTPUT)
  if (method === 'sampling/createMessage') return newerContent(result.content, 'result.content', revision)
  if (method === 'prompts/get') return newerMessages(result.messages, 'result', revision)
  if (method === 'tools/list' && needsObject)
    return listOr(result.tools).flatMap((tool, index) => {
      const { outputSchema } = objectOr(tool)
      return isObject(outputSchema) && outputSchema.type !== 'object'
        ? `result.tools[${index}].outputSchema.type must be "object"`
        : []
    })
  if (method !== 'tools/call') return []
  if (result.content === undefined) return ['result.content is missing']
  if (needsObject && result.structuredContent !== undefined && !isObject(result.structuredContent))
    return ['result.structuredContent must be an object']
  return listOr(result.content).flatMap((item, index) =>
    newerContent(item, `result.content[${index}]`, revision),
  )
}

function inputRequestMisfits(result: JsonObject): string[] {
  const { inputRequests = {}, requestState = '' } = result
  if (typeof requestState !== 'string') return ['result.requestState must be a string']
  if (!isObject(inputRequests)) return ['result.inputRequests must be an object']
  return Object.entries(inputRequests).flatMap(([key, each]) => {
    const { method, params } = objectOr(each)
    const schema = schemaOf(stringOr(method) ?? '', 'message', STATELESS)
    // The SDK's schema still demands the id that URL elicitation had in 2025-11-25.
    const filled = objectOr(params).mode === 'url' ? { elicitationId: '', ...objectOr(params) } : params
    return schema ? misfits(schema, { method, params: filled }, `result.inputRequests.${key}`) : []
  })
}

export const shapes: Family = (talk) => {
  /** By call: the method that each key of its `inputRequests` stands for. */
  const questions = new Recent<number | null, Map<string, string>>(1000)
  /** A client repeats its `_meta` in every request, and checking it costs more than the rest. */
  let lastGoodMeta = ''

  function statelessMisfits({ params }: Request, call: number | null): string[] {
    const meta = metaOf(params)
    const stamp = JSON.stringify(META_SCHEMAS.map(([key]) => meta[key]))
    const found =
      stamp === lastGoodMeta
        ? []
        : META_SCHEMAS.flatMap(([key, schema]) =>
            meta[key] === undefined ? [] : misfits(schema, meta[key], `params._meta["${key}"]`),
          )
    if (found.length === 0) lastGoodMeta = stamp
    const { inputResponses = {}, requestState = '' } = params
    if (typeof requestState !== 'string') found.push('params.requestState must be a string')
    if (!isObject(inputResponses)) found.push('params.inputResponses must be an object')
    for (const [key, answer] of Object.entries(objectOr(inputResponses))) {
      const schema = schemaOf(questions.get(call)?.get(key) ?? '', 'result', STATELESS)
      if (schema) found.push(...misfits(schema, answer, `params.inputResponses.${key}`))
    }
    return found
  }

  const skips = (message: Message) => !isCheckable(message) || talk.isRedacted(message)
  const under = () => (talk.revision === null ? 'any revision' : `revision ${talk.revision}`)

  function checkParams({ side, message, frame }: Turn<Request | Notification>): void {
    const { revision } = talk
    const { method, params, value } = message
    const schema = schemaOf(method, 'message', revision)
    if (!schema || skips(message)) return
    const found = misfits(schema, value, '')
    if (found.length === 0 && revision !== null) found.push(...paramsByRevision(method, params, revision))
    if (talk.isModern && message.kind === 'request') found.push(...statelessMisfits(message, frame.call))
    if (found.length > 0)
      talk.report(
        PARAMS,
        side,
        `The ${side}'s ${method} is invalid under ${under()}: ${found.join('; ')}. A strict receiver refuses it.`,
        { subject: method },
      )
  }

  function resultMisfits({ method, params }: Request, message: Message, call: number | null): string[] {
    const { revision } = talk
    const result = resultOf(message)
    if (!isObject(message.value.result)) return ['result must be an object']
    if (talk.isModern && result.resultType === 'input_required') {
      const asked = Object.entries(objectOr(result.inputRequests))
      questions.set(call, new Map(asked.map(([key, each]) => [key, stringOr(objectOr(each).method) ?? ''])))
      return inputRequestMisfits(result)
    }
    // Other kinds of result belong to extensions.
    if (talk.isModern && (result.resultType ?? 'complete') !== 'complete') return []
    if (isObject(params.task) && 'task' in result) return misfits('CreateTaskResult', result, 'result')
    const schema = schemaOf(method, 'result', revision)
    const found = schema ? misfits(schema, result, 'result') : []
    return found.length > 0 || revision === null ? found : resultByRevision(method, result, revision)
  }

  return {
    request: checkParams,
    notification: checkParams,
    response({ side, message, asked, frame }) {
      if (!asked || !('result' in message.value) || frame.flags.includes('odd-response')) return
      const { method } = asked.request
      if (!schemaOf(method, 'result', talk.revision) || skips(message)) return
      const found = resultMisfits(asked.request, message, frame.call)
      if (found.length > 0)
        talk.report(
          RESULT,
          side,
          `The ${side}'s result for ${method} is invalid under ${under()}: ${found.slice(0, 5).join('; ')}. A strict receiver fails the call.`,
          { subject: method },
        )
    },
  }
}
