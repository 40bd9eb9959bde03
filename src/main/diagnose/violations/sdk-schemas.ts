// The SDK's schemas by method. It has one set for all revisions, as lenient as the most lenient of them.
import { createRequire } from 'node:module'
import type * as Core from '@modelcontextprotocol/core'
import type { core, ZodType } from 'zod'
import { isObject } from '../../../shared/json-text.ts'
import { ALL, isWithin, LEGACY, MODERN, since, type Revisions } from './violation.ts'

type Stem<Key> = Key extends `${infer Name}Schema` ? Name : never
export type SchemaName = Stem<keyof typeof Core>

const TASKS: Revisions = ['2025-11-25', '2025-11-25']

const METHODS = new Map<string, [Revisions, message: SchemaName, result?: SchemaName]>([
  ['initialize', [LEGACY, 'InitializeRequest', 'InitializeResult']],
  ['ping', [LEGACY, 'PingRequest', 'Result']],
  ['server/discover', [MODERN, 'DiscoverRequest', 'DiscoverResult']],
  ['subscriptions/listen', [MODERN, 'SubscriptionsListenRequest', 'SubscriptionsListenResult']],
  ['tools/list', [ALL, 'ListToolsRequest', 'ListToolsResult']],
  ['tools/call', [ALL, 'CallToolRequest', 'CallToolResult']],
  ['prompts/list', [ALL, 'ListPromptsRequest', 'ListPromptsResult']],
  ['prompts/get', [ALL, 'GetPromptRequest', 'GetPromptResult']],
  ['resources/list', [ALL, 'ListResourcesRequest', 'ListResourcesResult']],
  ['resources/templates/list', [ALL, 'ListResourceTemplatesRequest', 'ListResourceTemplatesResult']],
  ['resources/read', [ALL, 'ReadResourceRequest', 'ReadResourceResult']],
  ['resources/subscribe', [LEGACY, 'SubscribeRequest', 'Result']],
  ['resources/unsubscribe', [LEGACY, 'UnsubscribeRequest', 'Result']],
  ['logging/setLevel', [LEGACY, 'SetLevelRequest', 'Result']],
  ['completion/complete', [ALL, 'CompleteRequest', 'CompleteResult']],
  ['sampling/createMessage', [ALL, 'CreateMessageRequest', 'CreateMessageResultWithTools']],
  ['elicitation/create', [since('2025-06-18'), 'ElicitRequest', 'ElicitResult']],
  ['roots/list', [ALL, 'ListRootsRequest', 'ListRootsResult']],
  ['tasks/get', [TASKS, 'GetTaskRequest', 'GetTaskResult']],
  ['tasks/result', [TASKS, 'GetTaskPayloadRequest', 'GetTaskPayloadResult']],
  ['tasks/list', [TASKS, 'ListTasksRequest', 'ListTasksResult']],
  ['tasks/cancel', [TASKS, 'CancelTaskRequest', 'CancelTaskResult']],
  ['notifications/tasks/status', [TASKS, 'TaskStatusNotification']],
  ['notifications/elicitation/complete', [TASKS, 'ElicitationCompleteNotification']],
  ['notifications/initialized', [LEGACY, 'InitializedNotification']],
  ['notifications/roots/list_changed', [LEGACY, 'RootsListChangedNotification']],
  ['notifications/cancelled', [ALL, 'CancelledNotification']],
  ['notifications/progress', [ALL, 'ProgressNotification']],
  ['notifications/message', [ALL, 'LoggingMessageNotification']],
  ['notifications/tools/list_changed', [ALL, 'ToolListChangedNotification']],
  ['notifications/prompts/list_changed', [ALL, 'PromptListChangedNotification']],
  ['notifications/resources/list_changed', [ALL, 'ResourceListChangedNotification']],
  ['notifications/resources/updated', [ALL, 'ResourceUpdatedNotification']],
  ['notifications/subscriptions/acknowledged', [MODERN, 'SubscriptionsAcknowledgedNotification']],
])

/** Undefined for a method that the revision does not have. */
export function schemaOf(
  method: string,
  part: 'message' | 'result',
  revision: string | null,
): SchemaName | undefined {
  const known = METHODS.get(method)
  return known && isWithin(revision, known[0]) ? known[part === 'message' ? 1 : 2] : undefined
}

// Loaded with the first message, so that the store's worker starts quickly.
let schemas: typeof Core | undefined

type Path = PropertyKey[]
const MOST_MISFITS = 3

const isBranchTag = ({ code, path }: core.$ZodIssue) =>
  (code === 'invalid_value' && ['type', 'mode'].includes(String(path.at(-1))) && path.length === 1) ||
  (code === 'invalid_type' && path.length === 0)

function describe(issue: core.$ZodIssue, base: Path, root: unknown, name: string): string[] {
  const path = [...base, ...issue.path]
  // JSON has integers of any size, which the SDK's schemas do not.
  if ((issue.code === 'too_big' || issue.code === 'too_small') && issue.origin === 'int') return []
  const place = path.reduce<string>(
    (text, key) => (typeof key === 'number' ? `${text}[${key}]` : `${text}${text && '.'}${String(key)}`),
    name,
  )
  const value = path.reduce<unknown>(
    (holder, key) => (holder as Record<PropertyKey, unknown> | undefined)?.[key],
    root,
  )
  if (value === undefined) return [`${place} is missing`]
  if (issue.code === 'invalid_union') {
    // Of the forms that a value may take, the one that it names or comes closest to is the one that was meant.
    const [meant] = issue.errors
      .filter((issues) => !issues.some(isBranchTag))
      .toSorted((a, b) => a.length - b.length)
    if (meant) return meant.flatMap((inner) => describe(inner, path, root, name))
    const type = isObject(value) ? value.type : undefined
    return [
      typeof type === 'string'
        ? `${place} has the unknown type "${type}"`
        : `${place} has none of the allowed forms`,
    ]
  }
  if (issue.code === 'invalid_type') {
    const found = value === null ? 'null' : Array.isArray(value) ? 'array' : typeof value
    const expected = { record: 'object', int: 'integer' }[issue.expected as string] ?? issue.expected
    return [`${place} must be of type ${expected}, not ${found}`]
  }
  if (issue.code === 'invalid_value')
    return [`${place} must be ${issue.values.map((each) => JSON.stringify(each)).join(' or ')}`]
  return [`${place}: ${issue.message}`]
}

/** What is wrong with a value, each with its path from `name`. */
export function misfits(schema: SchemaName, value: unknown, name: string): string[] {
  schemas ??= createRequire(import.meta.url)('@modelcontextprotocol/core') as typeof Core
  const { error } = (schemas[`${schema}Schema`] as ZodType).safeParse(value)
  return error ? error.issues.flatMap((issue) => describe(issue, [], value, name)).slice(0, MOST_MISFITS) : []
}
