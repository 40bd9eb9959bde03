// Arguments and structured results, against the tool's own schemas as last listed.
import { isObject, type JsonObject } from '../../../shared/json-text.ts'
import { objectOr, stringOr, type Message } from '../../protocol/message.ts'
import { compileSchema, type UsableSchema } from '../../system/json-schema.ts'
import { resultOf, type Asked } from './conversation.ts'
import type { Family } from './family.ts'
import { keyOf, Recent } from './memory.ts'
import { isCheckable } from './shapes.ts'
import { MOST_TOOLS } from './tool-lists.ts'
import { ALL, error, isWithin, note, since, warning } from './violation.ts'

const STRUCTURED = since('2025-06-18')
const ARGUMENTS = warning(
  'arguments-invalid',
  ALL,
  "Arguments do not fit the tool's schema",
  'Correct the arguments. If a model wrote them, describe the field more clearly in the schema.',
)
// The SDKs drop unknown arguments and coerce others, whatever their schemas say, so this is no error.
const ACCEPTED = warning(
  'invalid-arguments-accepted',
  ALL,
  'A tool ran with arguments that its schema forbids',
  'Validate arguments before running the tool, or correct its inputSchema.',
)
const BAD_SCHEMA = error(
  'tool-schema-invalid',
  ALL,
  "A tool's schema is not valid JSON Schema",
  'Correct the schema. It is read as draft 2020-12, or as draft-07 if it says so.',
)
const UNCHECKED = note(
  'tool-schema-unchecked',
  ALL,
  "A tool's schema could not be applied",
  'Keep a schema self-contained, in draft 2020-12, with simple patterns.',
)
const MISSING = error(
  'structured-content-missing',
  STRUCTURED,
  'A result lacks the structuredContent that its tool promises',
  'Return structuredContent, set isError on a failure, or remove the outputSchema.',
)
const MISFIT = error(
  'structured-content-invalid',
  STRUCTURED,
  "structuredContent does not fit the tool's outputSchema",
  'Correct the result or the outputSchema.',
)
const NO_TEXT = warning(
  'structured-content-without-text',
  STRUCTURED,
  'structuredContent has no text copy',
  'Also put its JSON in a text block of "content".',
)

const CHECK_MS = 250
const SCHEMA_CHARACTERS = 200_000
/** Compiling takes about a millisecond, so the rest of a very long page waits until each is called. */
const COMPILED_AT_ONCE = { tools: 200, characters: 400_000 }

type Part = 'inputSchema' | 'outputSchema'
interface Tool {
  name: string
  /** JSON text until it is compiled, and null if it is of no use. */
  inputSchema?: string | UsableSchema | null
  outputSchema?: string | UsableSchema | null
}

/** Sessions of one server list the same schemas. */
const compiled = new Recent<string, ReturnType<typeof compileSchema>>(500)

function textOf(schema: unknown): string | null | undefined {
  if (!isObject(schema)) return undefined
  try {
    const text = JSON.stringify(schema)
    return text.length <= SCHEMA_CHARACTERS ? text : null
  } catch {
    // It is nested too deeply to write out.
    return null
  }
}

export const toolCalls: Family = (talk) => {
  const tools = new Map<unknown, Tool>()
  const running = new WeakMap<Asked, { tool: Tool; misfits: string }>()
  const tasks = new Recent<string, Tool>(1000)

  function schemaOf(tool: Tool, part: Part): UsableSchema | null {
    const text = tool[part]
    if (typeof text !== 'string') return text ?? null
    const key = keyOf(text)
    const schema = compiled.get(key) ?? compileSchema(text)
    compiled.set(key, schema)
    if ('misfits' in schema) return (tool[part] = schema)
    const about = { subject: tool.name, evidence: [{ label: part, text }] }
    if (schema.isForeign)
      talk.report(
        UNCHECKED,
        'server',
        `The ${part} of "${tool.name}" needs a document or a draft that is not at hand (${schema.problem}). Sluice fetches none, and neither do most clients.`,
        about,
      )
    else
      talk.report(
        BAD_SCHEMA,
        'server',
        `The ${part} of "${tool.name}" does not compile: ${schema.problem}. Clients and model APIs may refuse the tool, or the whole list.`,
        about,
      )
    return (tool[part] = null)
  }

  function misfitsOf(tool: Tool, part: Part, value: unknown, message: Message): string {
    const schema = isCheckable(message) && !talk.isRedacted(message) ? schemaOf(tool, part) : null
    try {
      return (
        schema
          ?.misfits(
            value,
            part === 'inputSchema' ? 'the arguments' : 'the result',
            CHECK_MS,
            message.text.length,
          )
          .join('; ') ?? ''
      )
    } catch {
      tool[part] = null
      talk.report(
        UNCHECKED,
        'server',
        `Applying the ${part} of "${tool.name}" did not finish, so later calls are not checked. It may stall a client too.`,
        { subject: tool.name },
      )
      return ''
    }
  }

  function learn(page: unknown[], message: Message): void {
    const hasOutput = isWithin(talk.revision, STRUCTURED)
    const mayBeRedacted = talk.isRedacted(message)
    const usable = (schema: unknown) => {
      const text = textOf(schema)
      return text && mayBeRedacted && talk.isRedacted({ ...message, text }) ? null : text
    }
    const named = new Set<string>()
    let characters = 0
    for (const { name, inputSchema, outputSchema } of page.map(objectOr)) {
      if (typeof name !== 'string' || tools.size >= MOST_TOOLS) continue
      const tool: Tool = {
        name,
        inputSchema: usable(inputSchema),
        outputSchema: hasOutput ? usable(outputSchema) : undefined,
      }
      // Which of two tools with one name runs is anyone's guess.
      if (named.has(name)) tools.delete(name)
      else tools.set(name, tool)
      for (const text of [tool.inputSchema, tool.outputSchema])
        if (typeof text === 'string') characters += text.length
      if (named.add(name).size > COMPILED_AT_ONCE.tools || characters > COMPILED_AT_ONCE.characters) continue
      schemaOf(tool, 'inputSchema')
      schemaOf(tool, 'outputSchema')
    }
  }

  function checkOutput(name: string, tool: Tool | undefined, result: JsonObject, message: Message): void {
    const { structuredContent, content, isError } = result
    if (isError === true) return
    const about = { subject: name }
    if (structuredContent === undefined) {
      if (tool?.outputSchema !== undefined)
        talk.report(
          MISSING,
          'server',
          `"${name}" has an outputSchema, but succeeded without structuredContent. The SDK clients fail such a call.`,
          about,
        )
      return
    }
    const misfits = tool && misfitsOf(tool, 'outputSchema', structuredContent, message)
    if (misfits)
      talk.report(
        MISFIT,
        'server',
        `The result of "${name}" does not fit its outputSchema: ${misfits}. The SDK clients fail such a call.`,
        about,
      )
    if (Array.isArray(content) && !content.some((item) => objectOr(item).type === 'text'))
      talk.report(
        NO_TEXT,
        'server',
        `"${name}" gave structuredContent and no text. A client that reads only "content" shows the model an empty result.`,
        about,
      )
  }

  /** A task's output comes under another method. */
  function checkTask({ request }: Asked, result: JsonObject, message: Message): void {
    const tool = tasks.get(keyOf(stringOr(request.params.taskId) ?? ''))
    const output = request.method === 'tasks/result' ? result : talk.isModern ? result.result : undefined
    if (tool && isObject(output)) checkOutput(tool.name, tool, output, message)
  }

  return {
    restart: () => tools.clear(),
    notification({ side, message }) {
      if (side === 'server' && message.method === 'notifications/tools/list_changed') tools.clear()
    },
    request({ side, message, asked, frame }) {
      const tool = side === 'client' && message.method === 'tools/call' && tools.get(message.params.name)
      if (!tool || !asked) return
      const misfits = misfitsOf(tool, 'inputSchema', message.params.arguments ?? {}, message)
      running.set(asked, { tool, misfits })
      // A later round repeats the arguments of the first.
      if (misfits && frame.call === frame.id)
        talk.report(
          ARGUMENTS,
          side,
          `The arguments for "${tool.name}" do not fit its inputSchema: ${misfits}. The server should refuse the call.`,
          { subject: tool.name },
        )
    },
    response({ side, message, asked }) {
      if (side !== 'server' || !asked || !isObject(message.value.result)) return
      const { method, params } = asked.request
      const result = resultOf(message)
      if (method === 'tools/list' && Array.isArray(result.tools)) {
        if (params.cursor === undefined) tools.clear()
        return learn(result.tools, message)
      }
      if (method === 'tasks/result' || method === 'tasks/get') return checkTask(asked, result, message)
      if (method !== 'tools/call') return
      const { tool, misfits } = asked.isEdited
        ? { tool: tools.get(params.name), misfits: '' }
        : (running.get(asked) ?? {})
      const taskId = stringOr(result.resultType === 'task' ? result.taskId : objectOr(result.task).taskId)
      if (taskId !== null) return tool && tasks.set(keyOf(taskId), tool)
      if ((result.resultType ?? 'complete') !== 'complete') return
      const name = stringOr(params.name) ?? ''
      // A call may change the tools, and so run under a schema that was never listed.
      if (misfits && result.isError !== true && tools.has(name))
        talk.report(
          ACCEPTED,
          side,
          `"${name}" succeeded although its inputSchema forbids the arguments: ${misfits}. It may have acted on values that it did not understand.`,
          { subject: name },
        )
      checkOutput(name, tool, result, message)
    },
  }
}
