// The servers' resources, prompts and, if asked for, tools: listed as one server's, and routed back by name.
import { setTimeout as sleep } from 'node:timers/promises'
import { LISTS, type ListKind } from '../../../shared/catalogue.ts'
import { messageOf } from '../../../shared/errors.ts'
import { arrayOf, fieldsOf, objectOf, stringAt, withFields } from '../../../shared/json-fields.ts'
import { ERROR_CODES } from '../../protocol/envelope.ts'
import { failure } from '../../protocol/eras.ts'
import { timeLimit } from '../../system/time-limit.ts'
import type { Backend, Outcome } from '../servers/backend.ts'
import { promptPrefix, toolPrefixes, uriPrefix, withPrefix } from './addresses.ts'
import { ownerOf, type Asker, type Member } from './member.ts'

const FORMS: Record<ListKind, string> = {
  tools: "A tool's name is SERVER__TOOL",
  prompts: "A prompt's name is SERVER/NAME",
  resources: "A resource's URI is mcp://SERVER/ORIGINAL-URI",
  resourceTemplates: "A resource's URI is mcp://SERVER/ORIGINAL-URI",
}
const KIND_ASKED = new Map<string, ListKind>([
  ['tools/call', 'tools'],
  ['prompts/get', 'prompts'],
  ['resources/read', 'resources'],
  ['resources/subscribe', 'resources'],
  ['resources/unsubscribe', 'resources'],
])
const NO_COMPLETIONS = { result: '{"completion":{"values":[]}}' }
/** The client's handshake waits no longer for a server's instructions. */
const INSTRUCTIONS_MS = 5000
/** Each real attempt is a recorded session, so they end. The server's backoff decides which of these make one. */
const CHASE = { times: 120, pauseMs: 1000 }

export const isRouted = (method: string): boolean =>
  KIND_ASKED.has(method) || method === 'completion/complete'

export class Offers {
  readonly #members: Member[]
  readonly #prefixes: Record<ListKind, (server: string) => string>
  readonly #ending: AbortSignal
  readonly #chased = new Set<Backend>()

  constructor(members: Member[], ending: AbortSignal) {
    this.#members = members
    this.#ending = ending
    const tools = toolPrefixes(members.map(({ name }) => name))
    this.#prefixes = {
      tools: (server) => tools.get(server) ?? '',
      prompts: promptPrefix,
      resources: uriPrefix,
      resourceTemplates: uriPrefix,
    }
  }

  /** Those of the servers that start in time, for a client that is shown their tools. */
  async instructions(outer: AbortSignal): Promise<string | undefined> {
    const { signal, onClock, end } = timeLimit(INSTRUCTIONS_MS, 'The server is late.', outer)
    onClock(true)
    const parts = this.#members.map(async ({ name, backend }) => {
      const text = (await backend.about(signal).catch(() => undefined))?.instructions?.trim()
      return text ? `# ${name}, whose tools begin with ${this.#prefixes.tools(name)}\n\n${text}` : []
    })
    return (await Promise.all(parts).finally(end)).flat().join('\n\n') || undefined
  }

  /** In one page. A server that fails is left out, and a change is reported when it is back. */
  async list(kind: ListKind, signal: AbortSignal): Promise<Outcome> {
    const lists = this.#members.map(async ({ name, backend }) => {
      const items = await backend.list(kind, signal).catch(() => {
        if (kind === 'tools' && !signal.aborted) void this.#chase(backend)
        return []
      })
      return items.map(({ definition }) =>
        withPrefix(definition, LISTS[kind].identifier, this.#prefixes[kind](name)),
      )
    })
    return { result: objectOf({ [kind]: arrayOf((await Promise.all(lists)).flat()) }) }
  }

  route(method: string, params: string, asker: Asker): Promise<Outcome> {
    const kind = KIND_ASKED.get(method)
    if (kind) return this.#atOwner(kind, params, (member, inner) => member.request(method, inner, asker))
    const ref = fieldsOf(params).get('ref') ?? '{}'
    const referred = stringAt(ref, 'type') === 'ref/prompt' ? 'prompts' : 'resources'
    return this.#atOwner(referred, ref, async (member, inner) => {
      const outcome = await member.request(method, withFields(params, { ref: inner }), asker)
      // The gateway declares completion for all its servers, and some have none.
      const isUnknown =
        'error' in outcome && Number(fieldsOf(outcome.error).get('code')) === ERROR_CODES.unknownMethod
      return isUnknown ? NO_COMPLETIONS : outcome
    })
  }

  /** A client cannot use a server whose tools it was not shown, so nothing else would try that one again. */
  async #chase(backend: Backend): Promise<void> {
    if (this.#chased.has(backend)) return
    this.#chased.add(backend)
    for (let left = CHASE.times; left > 0 && !this.#ending.aborted; left--) {
      await sleep(CHASE.pauseMs, undefined, { ref: false })
      if (await backend.list('tools', this.#ending).catch(() => undefined)) break
    }
    this.#chased.delete(backend)
  }

  /** `send` gets `holder` with the name in it as its server knows it. */
  async #atOwner(
    kind: ListKind,
    holder: string,
    send: (member: Member, inner: string) => Promise<Outcome>,
  ): Promise<Outcome> {
    const key = LISTS[kind].identifier
    const name = stringAt(holder, key) ?? ''
    const owner = ownerOf(this.#members, name, this.#prefixes[kind])
    if (!owner) {
      const prefixes = this.#members.map((member) => this.#prefixes[kind](member.name)).join(', ')
      const message = `Sluice: No server has ${JSON.stringify(name)}. ${FORMS[kind]}, and begins with one of: ${prefixes}`
      return failure(ERROR_CODES.invalidParams, message)
    }
    return send(owner.member, withFields(holder, { [key]: JSON.stringify(owner.inner) })).catch(
      (error: unknown) =>
        failure(ERROR_CODES.serverFailed, `Sluice: ${owner.member.name}: ${messageOf(error)}`),
    )
  }
}
