import { resolve } from 'node:path'
import type { Subject } from '../../shared/filter/match.ts'
import { textAt } from '../../shared/json-text.ts'
import type { ToolInfo } from '../../shared/policies.ts'
import { storable } from '../journal/redact.ts'
import { subjectOf } from '../protocol/describe.ts'
import { clientTitle, noteIntroductions, type Introductions } from '../protocol/introductions.ts'
import { stringOr, type Message, type Request, type Response } from '../protocol/message.ts'
import { toolsIn } from '../protocol/tools.ts'
import type { Frame } from '../proxy/stage.ts'
import type { NewHold } from '../state/holds.ts'
import { readSettings } from '../system/settings-file.ts'
import type { GuardOptions } from './guard.ts'

type HoldFacts = Pick<
  NewHold,
  'session' | 'config' | 'server' | 'client' | 'method' | 'tool' | 'description' | 'inputSchema'
>

/** What the stages have seen of a session, for the person who is asked about one of its calls. */
export class SessionView {
  readonly id: string
  readonly tools = new Map<string, ToolInfo>()
  readonly #options: GuardOptions
  readonly #isRedacting: boolean
  readonly #peers: Introductions = { clientInfo: null, serverInfo: null, protocolVersion: null }

  constructor(id: string, options: GuardOptions) {
    this.id = id
    this.#options = options
    this.#isRedacting = options.redact || readSettings(options.home).settings.redact
  }

  get client(): string | null {
    return this.#peers.clientInfo && clientTitle(this.#peers.clientInfo)
  }

  sawFromClient(message: Message): void {
    noteIntroductions(this.#peers, 'client', message)
  }

  sawToolList({ text }: Response): void {
    for (const tool of toolsIn(textAt(text, ['result', 'tools']) ?? '[]')) this.tools.set(tool.name, tool)
  }

  /** What a filter can know of a request before it is sent. */
  subjectOf(request: Request): Omit<Subject, 'status' | 'size'> {
    const { method, text } = request
    const { id: session, client } = this
    return {
      session,
      client,
      server: this.#options.server,
      requester: 'client',
      method,
      name: subjectOf(request),
      request: text,
    }
  }

  /** Whether a request in this frame was injected or replayed. */
  isSluices(frame: Frame | undefined): boolean {
    return this.#options.isReplay === true || frame?.isOwn === true
  }

  /** A person must not be told that the client asked for what Sluice sent. */
  factsOf({ method, params }: Request, frame?: Frame): HoldFacts {
    const tool = stringOr(params.name ?? params.uri)
    const { description = null, inputSchema = null } =
      (method === 'tools/call' && this.tools.get(tool ?? '')) || {}
    return {
      session: this.id,
      config: this.#options.config ? resolve(this.#options.config) : null,
      server: this.#options.server,
      client: this.isSluices(frame) ? 'Sluice' : this.client,
      method,
      tool,
      description,
      inputSchema,
    }
  }

  /** The state store keeps no more of a message than the journal would. */
  storable(text: string): string {
    return storable(text, this.#isRedacting)
  }
}
