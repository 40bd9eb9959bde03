// A file of recorded outgoing calls, to text and back. docs/reference/outgoing-mocks.md has the format.
import { z } from 'zod'
import { UserError } from '../../../shared/errors.ts'
import { exchangeSchema, type Exchange } from '../../../shared/outgoing/exchange.ts'
import { readSpec, specOf, type TcpService } from '../../../shared/outgoing/protocols.ts'
import type { PolicyProblem } from '../../../shared/policies.ts'
import { readMockText } from '../../mock/load.ts'
import { RAW_KEY, yamlOf } from '../../mock/write.ts'
import { describeProblems, located } from '../../policy/located.ts'
import { normalised, readTree, type Fault, type Value } from '../../policy/yaml-tree.ts'
import { scalarText, tryParse } from '../../../shared/json-text.ts'
import type { Facts } from '../tap.ts'

const OUTGOING_FORMAT = 1
const MOST_PROBLEMS = 20
const HOW_TO_EDIT = ` The calls that a program made to its services. Edit them freely, and run the program against them with:
   sluice mock test FILE -- COMMAND
 Equal calls are answered in order, and the last one repeats.`
const ONE_LINE_LISTS = [
  'spelling',
  'turns',
  'command',
  'queued',
  'reply',
  'set',
  'parameters',
  'columns',
  'rows',
]
/** Under these keys `42` and `true` are text, so that nobody has to quote them. */
const TEXTUAL = new Set([
  'command',
  'queued',
  'parameters',
  'rows',
  'headers',
  'trailers',
  'body',
  'facts',
  'code',
])

export interface OutgoingMock {
  services: (TcpService & { facts: Facts })[]
  calls: Exchange[]
}

const serviceSchema = z
  .strictObject({ tcp: z.string(), facts: z.record(z.string(), z.string()).default({}) })
  .transform(({ tcp, facts }, context) => {
    const service = readSpec(tcp)
    if (!('problem' in service)) return { ...service, facts }
    context.addIssue({ code: 'custom', path: ['tcp'], message: service.problem })
    return z.NEVER
  })

const isAnswered = ({ response, failure }: Exchange) => response !== undefined || failure !== undefined

const fileSchema = z.strictObject({
  format: z.literal(OUTGOING_FORMAT),
  kind: z.literal('outgoing'),
  services: z.array(serviceSchema).nullish(),
  calls: z.array(exchangeSchema.refine(isAnswered, 'a call needs a "response" or a "failure"')).nullish(),
})

export function outgoingMockText({ services, calls }: OutgoingMock): string {
  const listed = services.map(({ facts, ...service }) => ({
    tcp: specOf(service),
    ...(Object.keys(facts).length > 0 && { facts }),
  }))
  const file = {
    format: OUTGOING_FORMAT,
    kind: 'outgoing',
    ...(listed.length > 0 && { services: listed }),
    calls,
  }
  return yamlOf(JSON.stringify(file), HOW_TO_EDIT, ONE_LINE_LISTS)
}

/** The keys within a Redis reply are data, and say nothing of their values. */
function plain(value: Value, isTextual: boolean, isData = false): unknown {
  if (value.kind === 'list') return value.items.map((item) => plain(item, isTextual, isData))
  if (value.kind === 'map') {
    const raw = value.entries.size === 1 ? value.entries.get(RAW_KEY)?.value : undefined
    if (raw?.kind === 'string') return tryParse(raw.text)
    return Object.fromEntries(
      [...value.entries].map(([key, entry]) => [
        key,
        plain(entry.value, isTextual || (!isData && TEXTUAL.has(key)), isData || key === 'reply'),
      ]),
    )
  }
  if (value.kind === 'null') return null
  if (isTextual || value.kind === 'string') return value.text
  return value.kind === 'number' ? Number(value.digits) : value.text.toLowerCase() === 'true'
}

const childOf = (value: Value, key: PropertyKey) =>
  value.kind === 'list'
    ? value.items[Number(key)]
    : value.kind === 'map'
      ? value.entries.get(String(key))?.value
      : undefined

const wordsForNothing = ({ code, input }: z.core.$ZodRawIssue) =>
  code === 'invalid_type' && (input === undefined || input === null) ? 'it needs a value' : undefined

function faultOf(root: Value, issue: z.core.$ZodIssue): Fault {
  const path = [...issue.path, ...(issue.code === 'unrecognized_keys' ? issue.keys.slice(0, 1) : [])]
  const { start, end } = path.reduce<Value>((value, key) => childOf(value, key) ?? value, root)
  return { start, end, message: `${z.core.toDotPath(issue.path) || 'the file'}: ${issue.message}` }
}

function refusalOf(root: Value): string | undefined {
  const [format, kind] = ['format', 'kind']
    .map((key) => childOf(root, key))
    .map((each) => each && plain(each, false))
  if (kind === 'mcp') return 'this mock stands in for an MCP server; run it with "sluice mock serve"'
  if (Number(scalarText(format)) > OUTGOING_FORMAT)
    return `format ${Number(format)} is from a newer Sluice; upgrade to use this mock`
  if (kind === 'outgoing') return undefined
  return `this is not a mock of outgoing calls: one begins with "format: ${OUTGOING_FORMAT}" and "kind: outgoing"`
}

export function parseOutgoingMock(given: string): {
  mock?: OutgoingMock
  /** The line on which each call begins. */
  lines: number[]
  problems: PolicyProblem[]
} {
  const text = normalised(given)
  const place = (faults: Fault[]) =>
    located(
      text,
      faults.map((fault) => ({ ...fault, severity: 'error' })),
    )
  const failed = (faults: Fault[]) => ({ lines: [], problems: place(faults.slice(0, MOST_PROBLEMS)) })
  const { root, faults } = readTree(text, 'mock')
  if (faults.length > 0) return failed(faults)
  const refusal = refusalOf(root)
  if (refusal) return failed([{ start: 0, end: 0, message: refusal }])
  const { data, error } = fileSchema.safeParse(plain(root, false), { error: wordsForNothing })
  if (!data) return failed(error.issues.map((issue) => faultOf(root, issue)))
  const calls = childOf(root, 'calls')
  const starts = (calls?.kind === 'list' ? calls.items : []).map(({ start }) => ({
    start,
    end: start,
    message: '',
  }))
  return {
    mock: { services: data.services ?? [], calls: data.calls ?? [] },
    lines: place(starts).map(({ line }) => line),
    problems: [],
  }
}

export function loadOutgoingMock(file: string): { mock: OutgoingMock; lines: number[] } {
  const { mock, lines, problems } = parseOutgoingMock(readMockText(file))
  if (!mock) throw new UserError(`The mock has errors:\n${describeProblems(file, problems)}`)
  return { mock, lines }
}
