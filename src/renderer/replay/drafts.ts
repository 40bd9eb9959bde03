// Opening, sending and cancelling single calls.
import type { ListKind } from '../../shared/catalogue.ts'
import { canonical, prettyPrint } from '../../shared/json-text.ts'
import type { CallRow } from '../../shared/model.ts'
import type { OneCall } from '../../shared/replay.ts'
import { rpc } from '../api/connection.ts'
import { Json, messageIn } from '../components/json.ts'
import { argumentsOf } from '../servers/parameters.ts'
import { useServers } from '../servers/state.ts'
import { useSessions } from '../state/sessions.ts'
import { attempt } from '../state/toast.ts'
import { begin } from './consent.ts'
import { syntaxFault, withMember } from './form/json-edit.ts'
import { strayMask, unmask } from './form/masks.ts'
import { Schema } from './form/schema.ts'
import { change, ignoredOf, open, replayOf, type Draft } from './state.ts'

const METHODS: Record<ListKind, string> = {
  tools: 'tools/call',
  prompts: 'prompts/get',
  resources: 'resources/read',
  resourceTemplates: 'resources/read',
}

const RESOURCE_SCHEMA = JSON.stringify({
  type: 'object',
  required: ['uri'],
  properties: {
    uri: {
      type: 'string',
      pattern: '^[^{}]+$',
      description: 'In a template, put a value in place of each {name}.',
    },
  },
})

/** The form rewrites the whole text at each key, so a longer one opens in Monaco. */
const LONGEST_IN_FORM = 200_000

export const hasArguments = (method: string): boolean => method === 'tools/call' || method === 'prompts/get'

function schemaIn(method: string, definition: Json | undefined): string | null {
  if (method === 'resources/read') return RESOURCE_SCHEMA
  if (method !== 'prompts/get' || !definition) return definition?.get('inputSchema')?.text ?? null
  const all = argumentsOf(definition.get('arguments') ?? new Json('[]'))
  return JSON.stringify({
    type: 'object',
    required: all.filter(({ isRequired }) => isRequired).map(({ path }) => path),
    properties: Object.fromEntries(
      all.map(({ path, description }) => [path, { type: 'string', description }]),
    ),
  })
}

async function schemaFor({ server, session, method, name }: CallRow): Promise<string | null> {
  if (method === 'tools/call') {
    const tools = await rpc.call('tools.list', { server, session })
    return tools.findLast((tool) => tool.name === name)?.inputSchema ?? null
  }
  if (method !== 'prompts/get') return schemaIn(method, undefined)
  const { prompts } = (await rpc.call('servers.get', { server })).catalogue
  const prompt = prompts?.items.findLast((item) => item.name === name)
  return schemaIn(method, prompt && new Json(prompt.definition))
}

async function recordedParams(id: number, reveal: boolean): Promise<string> {
  const { frames } = await rpc.call('calls.get', { id, reveal })
  const request = frames.find((frame) => frame.kind === 'request')
  if (!request) throw new Error('The request of this call was not recorded.')
  const { text } = request.truncated ? await rpc.call('frames.get', { id: request.id, reveal }) : request
  return messageIn(text).get('params')?.text ?? '{}'
}

function editedPart(method: string, params: string): string {
  const whole = new Json(params)
  return prettyPrint((hasArguments(method) ? whole.get('arguments') : whole.without(['_meta']))?.text ?? '{}')
}

function draftOf(
  start: Pick<Draft, 'id' | 'server' | 'recorded' | 'method' | 'name' | 'params' | 'schema'>,
): Draft {
  const text = editedPart(start.method, start.params)
  const view = start.schema !== null && text.length < LONGEST_IN_FORM ? 'form' : 'json'
  return { ...start, kind: 'draft', original: text, text, view }
}

export async function openRecorded(call: CallRow): Promise<Draft> {
  const { id, server, session, method, name, startedAt } = call
  // A call can be edited without its schema.
  const [params, schema] = await Promise.all([recordedParams(id, false), schemaFor(call).catch(() => null)])
  const recorded = { call: id, startedAt }
  const draft = draftOf({ id: `call ${session} ${id}`, server, recorded, method, name, params, schema })
  open(draft)
  return draft
}

export function compose(server: string, list: ListKind, name: string, definition: Json): void {
  const method = METHODS[list]
  // Where several commands go by one name, the call is for the one whose catalogue is shown.
  const { servers, detail } = useServers.getState()
  const isShared = servers?.some((each) => each.name === server && each.sources.length > 1)
  const session = isShared ? detail?.catalogue[list]?.seen.session : undefined
  const schema = schemaIn(method, definition)
  const start = new Schema(new Json(schema ?? '{}')).start()
  const params = hasArguments(method)
    ? `{"name":${JSON.stringify(name)},"arguments":${start.startsWith('{') ? start : '{}'}}`
    : JSON.stringify({ uri: name })
  const id = JSON.stringify([server, session, list, name])
  open({ ...draftOf({ id, server, recorded: null, method, name, params, schema }), session })
}

export const isEdited = ({ original }: Draft, text: string): boolean =>
  text !== original && (syntaxFault(text) !== undefined || canonical(text) !== canonical(original))

/** Why a text cannot be sent. */
export function faultOf({ original }: Draft, text: string): string | undefined {
  if (text === original) return undefined
  const syntax = syntaxFault(text)
  const stray = syntax ? undefined : strayMask(new Json(text.trim()), new Json(original))
  if (stray === undefined) return syntax
  return `${stray || 'This'} has changed around a masked secret. Type the whole value, or reveal the secrets, which puts the recorded value back.`
}

/** They stay revealed until the draft is closed: masking again would hide what the user has typed. */
export async function revealSecrets({ id, recorded, method }: Draft): Promise<void> {
  if (!recorded) return
  const original = editedPart(method, await recordedParams(recorded.call, true))
  const draft = replayOf(id)
  if (draft?.kind !== 'draft' || syntaxFault(draft.text)) return
  const text = unmask(new Json(draft.text.trim()), new Json(draft.original), new Json(original))
  change(draft, { original, text: prettyPrint(text) })
}

export function subjectOf(draft: Draft, text: string): OneCall {
  const { server, session, recorded, method } = draft
  if (recorded && text === draft.original) return { kind: 'call', call: recorded.call }
  const before = new Json(draft.params)
  const edited = new Json(text.trim())
  const meta = edited.get('_meta') ?? before.get('_meta')
  const params = hasArguments(method)
    ? withMember(before, 'arguments', edited.text)
    : withMember(edited, '_meta', meta?.text)
  return recorded
    ? { kind: 'call', call: recorded.call, params }
    : { kind: 'new', server, session, method, params }
}

export async function send(draft: Draft, text = draft.text): Promise<void> {
  if (faultOf(draft, text)) return
  const subject = subjectOf(draft, text)
  await begin(draft, subject, async (to, consent, plan) => {
    const ticket = crypto.randomUUID()
    const ignore = ignoredOf(draft.server)
    const session = to === 'live' ? plan.session : undefined
    const known = new Set(useSessions.getState().sessions?.keys())
    change(draft, { sending: { ticket, since: Date.now(), session, known }, ignoredAtStart: ignore })
    try {
      const sent = await rpc.call('replay.send', { subject, to, consent, ticket, ignore })
      const now = replayOf(draft.id)
      const wasCancelled = now?.kind === 'draft' && now.cancelled === ticket && sent.verdict === 'failed'
      change(draft, { result: { ...sent, to, text, wasCancelled } })
    } finally {
      change(draft, { sending: undefined })
    }
  })
}

export function cancel(draft: Draft): void {
  if (!draft.sending) return
  const { ticket } = draft.sending
  change(draft, { cancelled: ticket })
  attempt(rpc.call('replay.cancel', { ticket }))
}
