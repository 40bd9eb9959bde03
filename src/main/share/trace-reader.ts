// Rebuilds messages from a log of requests and responses.
import { isObject, scalarText, textAt, tryParse, type JsonObject } from '../../shared/json-text.ts'
import type { Side } from '../../shared/model.ts'
import type { LineFile } from './line-file.ts'
import { paramsOf, PYTHON_METHODS, resultOf, withoutNaN } from './python-log.ts'
import { LATEST_TIME } from './recording-format.ts'

export interface Rebuilt {
  from: Side
  at: number
  body: Buffer
}

const TIME = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d(?::\d\d)?)(?:[.,](\d+))? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?$/i
/** A smaller count since 1970 is of seconds, and a larger one of milliseconds. */
const LARGEST_SECONDS = 1e11
const INTERNAL_ERROR = -32603

function timeOf(given: unknown, file: LineFile): number {
  if (typeof given === 'number') return given < LARGEST_SECONDS ? given * 1000 : given
  const [, day, clock, fraction = '0', zone = ''] =
    TIME.exec(typeof given === 'string' ? given.trim() : '') ?? []
  if (day && !zone) file.remarks.add("Its times have no zone, and were read as this machine's local time.")
  const offset = /^[zu]/i.test(zone)
    ? 'Z'
    : zone.replace(/^(.\d\d):?(\d\d)?$/, (_, h: string, m = '00') => `${h}:${m}`)
  return Date.parse(`${day}T${clock}${offset}`) + Number(`0.${fraction}`) * 1000
}

const present = (json: string | undefined) => (json === 'null' ? undefined : json)

function outcomeOf(line: string, { error }: JsonObject, method: string, isDumped: boolean): string {
  const failure = present(textAt(line, ['error']))
  const result = present(textAt(line, ['result']))
  if (!failure || (error === '' && result))
    return `"result":${result && isDumped ? resultOf(result, method) : (result ?? '{}')}`
  if (isObject(error)) return `"error":${failure}`
  return `"error":{"code":${INTERNAL_ERROR},"message":${typeof error === 'string' ? failure : JSON.stringify(failure)}}`
}

/** A response without an id answers the oldest open request of its method. `count` pairs nothing. */
export function* messagesOf(file: LineFile): Generator<Rebuilt> {
  const open = new Map<string, string[]>()
  let requests = 0
  for (const written of file.lines()) {
    const line = withoutNaN(written)
    if (line !== written) file.remarks.add('NaN and Infinity were read as null.')
    const value = tryParse(line)
    if (!isObject(value)) {
      file.rejectSyntax()
      continue
    }
    const givenId = present(textAt(line, ['id']))
    const isRequest = value.type === 'request'
    const at = timeOf(value.timestamp, file)
    const wrong =
      (!isRequest && value.type !== 'response' && 'type') ||
      (typeof value.method !== 'string' && (isRequest || !givenId) && 'method') ||
      (!(at >= 0 && at <= LATEST_TIME) && 'timestamp')
    if (wrong) {
      file.reject(`has a missing or wrong "${wrong}".`)
      continue
    }
    const python = PYTHON_METHODS.get(scalarText(value.method))
    const [method, ...parameters] = python ?? [scalarText(value.method)]
    const isNotification = !givenId && method.startsWith('notifications/')
    const from = (value.requester === 'server') === isRequest ? 'server' : 'client'
    const waiting = open.get(method) ?? []
    let members: string
    if (isRequest) {
      const id = givenId ?? `"log-${++requests}"`
      if (!givenId && !isNotification) open.set(method, waiting).get(method)?.push(id)
      const positional = [...PYTHON_METHODS.values()].find(([wire]) => wire === method)?.slice(1)
      const names = python ? parameters : textAt(line, ['args', 0]) && positional
      const params = names ? paramsOf(line, names) : (present(textAt(line, ['kwargs'])) ?? '{}')
      members = `${isNotification ? '' : `"id":${id},`}"method":${JSON.stringify(method)}`
      if (params !== '{}') members += `,"params":${params}`
    } else if (isNotification) continue
    else {
      const isDumped = python !== undefined || (!givenId && !method.includes('/')) || isTyped(value.result)
      members = `"id":${givenId ?? waiting.shift() ?? 'null'},${outcomeOf(line, value, method, isDumped)}`
    }
    yield { from, at, body: Buffer.from(`{"jsonrpc":"2.0",${members}}\n`) }
  }
}

const isTyped = (result: unknown) => isObject(result) && typeof result._type === 'string'
