// The commands that an agent has Sluice run. They never share the stdio on which the agent is spoken to.
import { StringDecoder } from 'node:string_decoder'
import { stripVTControlCharacters } from 'node:util'
import type { ServerContext } from '@modelcontextprotocol/server'
import { splitCommand } from '../../shared/command-line.ts'
import { UserError } from '../../shared/errors.ts'
import type { Program } from '../outgoing/mocks/program.ts'
import { withoutSecrets } from '../share/secrets.ts'

const SHOWN_CHARACTERS = 4000
/** Far more than is shown, so that the cut does not hide what makes a secret known. */
const KEPT_CHARACTERS = 64_000
const MOST_WARNINGS = 20
const PROGRESS_MS = 5000
const VARIABLE = /^([A-Za-z_]\w*)=(.*)$/s

export interface Aftermath {
  warnings: string[]
  untrustedOutput: string
}

/** Leading `NAME=value` words set variables, which is how a program is pointed at a database's port. */
function commandFrom(given: string | string[]): Pick<Program, 'command' | 'env'> {
  const words = typeof given === 'string' ? splitCommand(given) : given
  const start = words.findIndex((word) => !VARIABLE.test(word))
  if (!words[start]) throw new UserError('The command names no program.')
  const variables = words.slice(0, start).map((word) => VARIABLE.exec(word)?.slice(1) ?? [])
  return { command: words.slice(start), env: Object.fromEntries(variables) }
}

class Tail {
  readonly #decoder = new StringDecoder()
  #text = ''
  #isCut = false

  add(chunk: Buffer): void {
    this.#text += this.#decoder.write(chunk)
    if (this.#text.length <= 2 * KEPT_CHARACTERS) return
    this.#text = this.#text.slice(-KEPT_CHARACTERS)
    this.#isCut = true
  }

  get shown(): string {
    const text = withoutSecrets(stripVTControlCharacters(this.#text))
    if (!this.#isCut && text.length <= SHOWN_CHARACTERS) return text
    return `…${text.slice(-SHOWN_CHARACTERS).replace(/^[\uDC00-\uDFFF]/, '')}`
  }
}

/** A client may wait longer for a call that shows signs of life. */
function showProgress({ mcpReq }: ServerContext): NodeJS.Timeout | undefined {
  const progressToken = mcpReq._meta?.progressToken
  if (progressToken === undefined) return undefined
  let progress = 0
  return setInterval(() => {
    progress += PROGRESS_MS / 1000
    const params = { progressToken, progress, message: `The command has run for ${progress} s.` }
    mcpReq.notify({ method: 'notifications/progress', params }).catch(() => {})
  }, PROGRESS_MS)
}

export class Runs {
  readonly #home: string
  readonly #running = new Map<Promise<unknown>, () => void>()
  #isStopping = false

  constructor(home: string) {
    this.#home = home
  }

  /** The command is interrupted if the request is cancelled or the client leaves. */
  async run<Result extends object>(
    command: string | string[],
    context: ServerContext,
    start: (program: Program) => Promise<Result>,
  ): Promise<Result & Aftermath> {
    const { signal } = context.mcpReq
    if (signal.aborted || this.#isStopping) throw new UserError('The call ended before the command began.')
    const tail = new Tail()
    const warnings: string[] = []
    let interrupt = () => {}
    const interrupted = new Promise<NodeJS.Signals>((resolve) => (interrupt = () => resolve('SIGTERM')))
    const running = start({
      ...commandFrom(command),
      home: this.#home,
      output: (chunk) => tail.add(chunk),
      interrupted,
      warn: (message) => warnings.length < MOST_WARNINGS && warnings.push(withoutSecrets(message)),
    })
    signal.addEventListener('abort', interrupt)
    this.#running.set(running, interrupt)
    const progress = showProgress(context)
    try {
      return { ...(await running), warnings, untrustedOutput: tail.shown }
    } finally {
      clearInterval(progress)
      this.#running.delete(running)
    }
  }

  /** Resolves once every command has ended and every recording is saved. */
  async stop(): Promise<void> {
    this.#isStopping = true
    for (const interrupt of this.#running.values()) interrupt()
    await Promise.allSettled(this.#running.keys())
  }
}
