// Records the outgoing calls of one server process. Each part that cannot be had is reported, and the rest goes on.
import { messageOf } from '../../shared/errors.ts'
import { readSpec, specOf, type TcpService } from '../../shared/outgoing/protocols.ts'
import { maskSecrets, REDACTED } from '../../shared/secrets.ts'
import type { Recorder } from '../journal/recorder.ts'
import { redactUrlsIn } from '../journal/redact.ts'
import type { ProxyContext } from '../proxy/context.ts'
import type { Surroundings } from '../proxy/server-process.ts'
import { environmentFor, type ServerCommand } from '../proxy/spawn.ts'
import { intercept } from './intercept.ts'
import { joinPort, type Member } from './shared-port.ts'
import { journalWitness } from './witness.ts'

export interface CaptureOptions extends Pick<ProxyContext, 'home' | 'name' | 'log'> {
  byFlag: boolean
  /** Of two for one port, the first holds. */
  tcp: string[]
}

const storableText = (text: string) => maskSecrets(redactUrlsIn(text), REDACTED)

export async function startCapture(
  { home, name, log, byFlag, tcp }: CaptureOptions,
  server: ServerCommand,
  recorder: Recorder,
): Promise<Surroundings> {
  const said = new Set<string>()
  const warn = (message: string) => {
    if (said.has(message)) return
    said.add(message)
    log.warn(storableText(message))
    recorder.note(storableText(message))
  }

  const services = new Map<number, TcpService>()
  const problems = new Map<unknown, string>()
  let hasStarted = false
  const report = () => {
    const problem = storableText([...problems.values()].join(' ')) || null
    const capture = { byFlag, tcp: [...services.values()].map(specOf), problem }
    recorder.event({ type: 'capture', capture })
  }
  const setProblem = (part: unknown, problem: string | undefined) => {
    if (problem === problems.get(part)) return
    if (problem === undefined) problems.delete(part)
    else problems.set(part, problem)
    if (problem !== undefined) warn(problem)
    if (hasStarted) report()
  }
  for (const spec of tcp) {
    const service = readSpec(spec)
    if ('problem' in service) setProblem(spec, `A database is not recorded, because ${service.problem}.`)
    else if (!services.has(service.listenPort)) services.set(service.listenPort, service)
  }

  const member: Member = { recorder, askedAt: performance.now(), warn, setProblem }
  const tap = { witness: journalWitness(recorder), warn }
  const [web, ...leavers] = await Promise.all([
    intercept(tap, {
      home,
      command: server.command,
      env: environmentFor(server) ?? process.env,
      services: [],
    }).catch((error: unknown) => {
      setProblem('http', `HTTP calls are not recorded: ${messageOf(error)}`)
      return undefined
    }),
    ...[...services.values()].map((service) => joinPort(`${home} ${name}`, service, member)),
  ])
  hasStarted = true
  report()
  return {
    env: web?.env ?? {},
    onInput: () => (member.askedAt = performance.now()),
    async close() {
      await Promise.allSettled([web?.close(), ...leavers.map((leave) => leave())])
    },
  }
}
