// `mock record`: runs a program, and saves its outgoing calls.
import { accessSync, constants, statSync } from 'node:fs'
import { resolve } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { messageOf, UserError } from '../../../shared/errors.ts'
import { formatBytes, plural } from '../../../shared/format.ts'
import type { Exchange } from '../../../shared/outgoing/exchange.ts'
import { PROTOCOLS, type Protocol, type TcpService } from '../../../shared/outgoing/protocols.ts'
import { createFile } from '../../mock/file-names.ts'
import { makeFolder, replaceFile } from '../../system/files.ts'
import { withoutSecrets } from '../dialects.ts'
import type { Witness } from '../tap.ts'
import { outgoingMockText, type OutgoingMock } from './file.ts'
import { rememberMock, usualMockFolder } from './folder.ts'
import { derivedName } from './name.ts'
import { runTapped, type Outcome, type Program } from './program.ts'

const MOST_CALLS = 50_000
const MOST_CHARACTERS = 100_000_000
/** Reading YAML takes about a kilobyte of memory for each, so a file with many more could not be opened. */
const MOST_VALUES = 1_000_000
const EARLY_SAVE_MS = 200
const SAW_NOTHING =
  'No outgoing call was seen. The program may ignore the proxy variables, as docs/outgoing.md lists, and a database must be reached through a --tcp port.'

export interface RecordOptions {
  services: TcpService[]
  /** The folder to save in. */
  path?: string
  /** Keeps likely secrets, but for those that are never stored. */
  reveal?: boolean
}

export interface RecordReport {
  success: boolean
  mockFilePath: string | null
  mockCount: number
  protocols: Protocol[]
  appExitCode: number
  message: string
}

const valuesIn = (value: unknown): number =>
  typeof value === 'object' && value !== null
    ? Object.values(value).reduce((sum: number, each) => sum + valuesIn(each), 1)
    : 1

/** Keeps calls in the order in which they began. */
export class Collector implements Witness {
  readonly services: OutgoingMock['services']
  dropped = 0
  readonly #calls: (Exchange | undefined)[] = []
  #characters = 0
  #values = 0

  constructor(services: TcpService[]) {
    this.services = services.map((service) => ({ ...service, facts: {} }))
  }

  get calls(): Exchange[] {
    return this.#calls.filter((call) => call !== undefined)
  }

  begin(): (whole: Exchange) => void {
    const index = this.#calls.length < MOST_CALLS ? this.#calls.push(undefined) - 1 : undefined
    return (whole) => {
      const values = this.#values + valuesIn(whole)
      if (index === undefined || this.#characters > MOST_CHARACTERS || values > MOST_VALUES) this.dropped++
      else {
        this.#characters += JSON.stringify(whole).length
        this.#values = values
        this.#calls[index] = whole
      }
    }
  }

  learn({ listenPort }: TcpService, facts: Record<string, string>): void {
    Object.assign(this.services.find((each) => each.listenPort === listenPort)?.facts ?? {}, facts)
  }
}

/** Before the run, so that a long one is not lost. */
function writableFolder(path: string): string {
  const folder = resolve(path)
  try {
    makeFolder(folder)
    if (!statSync(folder).isDirectory()) throw new Error('it is not a folder')
    accessSync(folder, constants.W_OK)
    return folder
  } catch (error) {
    throw new UserError(`Cannot save mocks in ${folder}: ${messageOf(error)}.`)
  }
}

function createMock(program: Program, folder: string, name: string, text: string): string {
  try {
    return createFile(folder, name, text)
  } catch (error) {
    program.warn(`Cannot save the mock in ${folder}: ${messageOf(error)}.`)
    return createFile(usualMockFolder(program.home), name, text)
  }
}

function endingOf({ stoppedBy, exitCode }: Outcome): string | false {
  if (stoppedBy === 'duration') return 'The command was stopped when its time was up.'
  if (stoppedBy) return 'The command was interrupted.'
  return exitCode !== 0 && `The command exited with ${exitCode}.`
}

export async function recordMock(
  program: Program,
  { services, path, reveal }: RecordOptions,
): Promise<{ report: RecordReport; calls: Exchange[] }> {
  const { home } = program
  const folder = writableFolder(path ?? usualMockFolder(home))
  const collector = new Collector(services)
  let file: string | undefined
  const save = () => {
    const calls = collector.calls.map(withoutSecrets)
    const text = outgoingMockText({ services: collector.services, calls: reveal ? collector.calls : calls })
    if (file) replaceFile(file, text)
    else rememberMock(home, (file = createMock(program, folder, derivedName(calls), text)))
    return { mockFilePath: file, calls }
  }
  let isRunning = true
  // Whoever asked may kill Sluice before a slow program has ended.
  void program.interrupted
    .then(() => sleep(EARLY_SAVE_MS, undefined, { ref: false }))
    .then(() => isRunning && save())
    .catch((error: unknown) => program.warn(`Cannot save the mock: ${messageOf(error)}.`))
  const outcome = await runTapped(program, services, { witness: collector }).finally(
    () => (isRunning = false),
  )
  const appExitCode = outcome.exitCode
  if (outcome.failure !== undefined) {
    const nothing = { mockFilePath: null, mockCount: 0, protocols: [] }
    return { report: { success: false, ...nothing, appExitCode, message: outcome.failure }, calls: [] }
  }
  const { mockFilePath, calls } = save()
  const protocols = PROTOCOLS.filter((protocol) => calls.some((call) => call.protocol === protocol))
  const sentences = [
    `Saved ${plural(calls.length, 'call')}${calls.length > 0 ? ` (${protocols.join(', ')})` : ''} to ${mockFilePath}.`,
    calls.length === 0 && SAW_NOTHING,
    collector.dropped > 0 &&
      `${collector.dropped} more were left out: a mock holds ${plural(MOST_CALLS, 'call')}, ${plural(MOST_VALUES, 'value')} or ${formatBytes(MOST_CHARACTERS)} at most.`,
    endingOf(outcome),
  ]
  const message = sentences.filter(Boolean).join(' ')
  const success = collector.dropped === 0
  return {
    report: { success, mockFilePath, mockCount: calls.length, protocols, appExitCode, message },
    calls,
  }
}
