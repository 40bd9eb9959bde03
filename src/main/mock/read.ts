// From the text of a file to a mock, with each mistake at its place.
import { closest, distance } from 'fastest-levenshtein'
import { parseDuration } from '../../shared/format.ts'
import { arrayOf, objectOf } from '../../shared/json-fields.ts'
import { tryParse, type Span } from '../../shared/json-text.ts'
import type { PolicyProblem } from '../../shared/policies.ts'
import { misfits, schemaOf } from '../diagnose/violations/sdk-schemas.ts'
import type { Finding } from '../policy/fields.ts'
import { located } from '../policy/located.ts'
import { normalised, readTree, type Value } from '../policy/yaml-tree.ts'
import { resultFor } from '../protocol/eras.ts'
import { positionsIn, type Position } from '../system/positions.ts'
import { ANY, MOCK_FORMAT, type Entry, type Mock, type Outcome, type Question } from './model.ts'
import { RAW_KEY } from './write.ts'

const MOST_PROBLEMS = 20
const LONGEST_DELAY_MS = 86_400_000
const ASKED_METHODS = ['sampling/createMessage', 'elicitation/create', 'roots/list']
const JSON_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?([eE][+-]?\d+)?$/
const CHECKED_REVISION = '2025-11-25'

/** YAML has spellings that JSON lacks, such as `+1`, `.5` and `0x1f`. */
const numberText = (text: string, digits: string) =>
  JSON_NUMBER.test(text)
    ? text
    : digits
        .replace(/^\+?(-?)0*(\d*)/, (_, sign: string, whole: string) => sign + (whole || '0'))
        .replace(/\.(?!\d)/, '')

class Reader {
  readonly findings: Finding[] = []
  readonly #positionOf: (offset: number) => Position

  constructor(source: string) {
    this.#positionOf = positionsIn(source)
  }

  mock(root: Value): Mock | undefined {
    if (root.kind !== 'map' || !root.entries.has('format'))
      return this.#fail(root, `this is not a mock: one begins with "format: ${MOCK_FORMAT}" and "kind: mcp"`)
    const [format = root, kind = root] = ['format', 'kind'].map((key) => root.entries.get(key)?.value)
    const number = 'text' in format ? Number(format.text) : Number.NaN
    if (number > MOCK_FORMAT)
      return this.#fail(format, `format ${number} is from a newer Sluice; upgrade to use this mock`)
    if (number !== MOCK_FORMAT) return this.#fail(format, `"format" must be ${MOCK_FORMAT}`)
    if (kind.kind === 'string' && kind.text === 'outgoing')
      return this.#fail(kind, 'this mock stands in for outgoing calls; run it with "sluice mock test"')
    if (kind.kind !== 'string' || kind.text !== 'mcp') return this.#fail(kind, '"kind" must be mcp')
    const top = this.#map(root, 'a mock', ['format', 'kind', 'name', 'generate', 'server', 'calls'])
    const server = this.#map(top.server, '"server"', ['info', 'capabilities', 'instructions'])
    if (top.generate && top.generate.kind !== 'boolean')
      this.#fail(top.generate, '"generate" must be true or false')
    return {
      name: this.#text(top.name, 'name') ?? 'mock',
      generates: top.generate !== undefined && this.#json(top.generate) === 'true',
      server: {
        info: this.#object(server.info, 'info'),
        capabilities: this.#object(server.capabilities, 'capabilities'),
        instructions: this.#text(server.instructions, 'instructions'),
      },
      entries: this.#list(top.calls, 'calls').flatMap((value) => this.#entry(value) ?? []),
    }
  }

  #entry(value: Value): Entry | undefined {
    const keys = ['method', 'params', 'delay', 'asks', 'progress', 'result', 'error'] as const
    const { method: named, params, delay, asks, progress, result, error } = this.#map(value, 'an entry', keys)
    if (value.kind !== 'map') return undefined
    const method = this.#text(named, 'method')
    if (!method) return this.#fail(value, 'an entry needs a "method", such as tools/call')
    const waits = this.#text(delay, 'delay')
    const delayMs = waits === undefined || waits === 'forever' || waits === '0' ? 0 : parseDuration(waits)
    if (delay && (delayMs === undefined || delayMs > LONGEST_DELAY_MS))
      this.#fail(delay, '"delay" must be a time such as 250ms or 2s, up to 1d, or forever')
    let outcome: Outcome = { never: true }
    if (result && error) this.#fail(error, 'an entry has a "result" or an "error", not both')
    else if (result) outcome = { result: this.#result(result, method) }
    else if (error) outcome = { error: this.#error(error) }
    else if (waits !== 'forever') this.#fail(value, 'an entry needs a "result" or an "error"')
    const isOpen = params?.kind === 'string' && params.text === ANY
    return {
      method,
      params: isOpen ? JSON.stringify(ANY) : (this.#object(params, 'params') ?? '{}'),
      delayMs: delayMs ?? 0,
      asks: this.#list(asks, 'asks').map((round) => this.#round(round)),
      progress: this.#list(progress, 'progress').map((step) => this.#step(step)),
      outcome: waits === 'forever' ? { never: true } : outcome,
      line: this.#positionOf(value.start).line,
    }
  }

  /** One that breaks the protocol is served all the same, since that may be the experiment. */
  #result(value: Value, method: string): string {
    const text = this.#object(value, 'result')
    const schema = schemaOf(method, 'result', CHECKED_REVISION)
    const [misfit] =
      text && schema ? misfits(schema, tryParse(resultFor(undefined, method, text)), 'result') : []
    if (misfit) this.#fail(value, `clients may refuse this answer: ${misfit}`, 'warning')
    return text ?? '{}'
  }

  #error(value: Value): string {
    const { code, message } = value.kind === 'map' ? Object.fromEntries(value.entries) : {}
    if (code?.value.kind !== 'number' || !/^-?\d+$/.test(code.value.digits))
      this.#fail(code?.value ?? value, 'an error needs a whole number as its "code", such as -32603')
    else if (message?.value.kind !== 'string')
      this.#fail(message?.value ?? value, 'an error needs text as its "message"')
    return this.#json(value)
  }

  #step(value: Value): string {
    if (value.kind !== 'map' || value.entries.get('progress')?.value.kind !== 'number')
      this.#fail(value, 'a step needs a number as its "progress"')
    return this.#json(value)
  }

  #round(value: Value): Question[] {
    if (value.kind !== 'map' || value.entries.get('method')?.value.kind === 'string')
      return this.#fail(value, 'a round names each question, as in "- sure: { method: …, params: … }"') ?? []
    return [...value.entries].map(([key, question]) => {
      const { method: named, params } = this.#map(question.value, 'a question', ['method', 'params'])
      const method = this.#text(named, 'method') ?? ''
      if (!ASKED_METHODS.includes(method))
        this.#fail(named ?? question.key, `a question's "method" is one of ${ASKED_METHODS.join(', ')}`)
      return { key, method, params: this.#object(params, 'params') ?? '{}' }
    })
  }

  /** A key with nothing after it counts as absent. */
  #map<Key extends string>(value: Value | undefined, what: string, keys: readonly Key[]) {
    const found: Partial<Record<Key, Value>> = {}
    if (value && value.kind !== 'map')
      this.#fail(value, `${what} must be a map with the keys ${keys.join(', ')}`)
    for (const [name, entry] of value?.kind === 'map' ? value.entries : []) {
      const key = keys.find((each) => each === name)
      const near = closest(name, keys)
      const advice = distance(name, near) <= 2 ? `did you mean "${near}"?` : `${what} has ${keys.join(', ')}`
      if (!key) this.#fail(entry.key, `unknown key ${JSON.stringify(name)}; ${advice}`)
      else if (entry.value.kind !== 'null') found[key] = entry.value
    }
    return found
  }

  #list(value: Value | undefined, key: string): Value[] {
    if (value && value.kind !== 'list')
      this.#fail(value, `"${key}" must be a list, with "- " before each item`)
    return value?.kind === 'list' ? value.items : []
  }

  #text(value: Value | undefined, key: string): string | undefined {
    return value && ('text' in value ? value.text : this.#fail(value, `"${key}" must be text`))
  }

  #object(value: Value | undefined, key: string): string | undefined {
    const text = value && this.#json(value)
    return !value || text?.startsWith('{') ? text : this.#fail(value, `"${key}" must be a map`)
  }

  #json(value: Value): string {
    switch (value.kind) {
      case 'null':
        return 'null'
      case 'boolean':
        return value.text.toLowerCase()
      case 'string':
        return JSON.stringify(value.text)
      case 'number':
        return numberText(value.text, value.digits)
      case 'list':
        return arrayOf(value.items.map((item) => this.#json(item)))
      case 'map': {
        const raw = value.entries.size === 1 && value.entries.get(RAW_KEY)?.value
        if (!raw)
          return objectOf(new Map([...value.entries].map(([key, each]) => [key, this.#json(each.value)])))
        if (raw.kind === 'string' && tryParse(raw.text) !== undefined) return raw.text.trim()
        return this.#fail(raw, `"${RAW_KEY}" takes JSON as text`) ?? 'null'
      }
    }
  }

  #fail({ start, end }: Span, message: string, severity: Finding['severity'] = 'error'): undefined {
    this.findings.push({ start, end, message, severity })
    return undefined
  }
}

/** There is no mock if any problem is an error. */
export function parseMock(text: string): { mock: Mock | undefined; problems: PolicyProblem[] } {
  const source = normalised(text)
  const { root, faults } = readTree(source, 'mock')
  const reader = new Reader(source)
  const mock = faults.length === 0 ? reader.mock(root) : undefined
  const findings = [...faults.map((fault): Finding => ({ ...fault, severity: 'error' })), ...reader.findings]
  const gravestFirst = findings.toSorted((a, b) => a.severity.localeCompare(b.severity))
  const isValid = findings.every(({ severity }) => severity !== 'error')
  return { mock: isValid ? mock : undefined, problems: located(source, gravestFirst.slice(0, MOST_PROBLEMS)) }
}
