// OTLP's JSON encoding, with OpenTelemetry's conventions for MCP: a client span for each call.
import { createHash } from 'node:crypto'
import { stringAt } from '../../shared/json-fields.ts'
import { textAt } from '../../shared/json-text.ts'
import { isOutgoing, type CallRow } from '../../shared/model.ts'
import { frameBytes } from '../store/frames.ts'
import { VERSION } from '../system/version.ts'
import { outgoingSpanOf } from './otlp-outgoing.ts'
import type { Selection } from './selection.ts'

const KIND_CLIENT = 3
const STATUS_ERROR = 2
const LONGEST_ATTRIBUTE = 32_000
const TRACEPARENT = /^[\da-f]{2}-(?!0{32})([\da-f]{32})-(?!0{16})([\da-f]{16})-/

const nanoseconds = (ms: number) => String(BigInt(Math.round(ms * 1000)) * 1000n)
const valueOf = (value: string | number | bigint) =>
  typeof value === 'bigint'
    ? { intValue: String(value) }
    : typeof value === 'number'
      ? { doubleValue: value }
      : { stringValue: Buffer.from(value.slice(0, LONGEST_ATTRIBUTE)).toString() }
const attributes = (all: Record<string, string | number | bigint | null | undefined | false>) =>
  Object.entries(all).flatMap(([key, value]) => (value ? { key, value: valueOf(value) } : []))

/** A call with no parent begins a trace, unless its request names the one that it is part of. */
function contextOf(selection: Selection, call: CallRow) {
  const idOf = ({ id }: CallRow, digits: number) =>
    createHash('sha256')
      .update(`${selection.root.source} ${selection.root.session.startedAt} ${id} ${digits}`)
      .digest('hex')
      .slice(0, digits)
  const parent = selection.parentOf(call)
  // A server's question during an inner call is two steps from the script.
  const root = (parent && selection.parentOf(parent)) ?? parent ?? call
  const traceparent = stringAt(frameBytes(selection.db, root.id).toString(), 'params', '_meta', 'traceparent')
  const [, traceId = idOf(root, 32), outerSpan] = TRACEPARENT.exec(traceparent ?? '') ?? []
  return { traceId, spanId: idOf(call, 16), parentSpanId: parent ? idOf(parent, 16) : outerSpan }
}

const hasFailed = ({ status }: CallRow) =>
  status === 'error' || status === 'denied' || status === 'unanswered'

function describeMessages(selection: Selection, given: CallRow, { method, name, status }: CallRow) {
  const { session } = selection
  const frames = selection.framesOf(given.id)
  const [request = '', answer = ''] = [frames[0], frames.findLast(({ kind }) => kind === 'response')].map(
    (frame) => frame && selection.textOf(frame, given),
  )
  const isTool = method === 'tools/call'
  const isPrompt = method === 'prompts/get'
  const code = textAt(answer, ['error', 'code'])
  return {
    name: (isTool || isPrompt) && name ? `${method} ${name}` : method,
    attributes: {
      'mcp.method.name': method,
      'mcp.session.id': session.id,
      'mcp.protocol.version': session.protocolVersion,
      'mcp.resource.uri': method.startsWith('resources/') && name,
      'jsonrpc.request.id': stringAt(request, 'id') ?? textAt(request, ['id']),
      'network.transport': session.transport === 'stdio' ? 'pipe' : 'tcp',
      'network.protocol.name': session.transport !== 'stdio' && 'http',
      'gen_ai.operation.name': isTool && 'execute_tool',
      'gen_ai.tool.name': isTool && name,
      'gen_ai.tool.call.arguments': isTool && textAt(request, ['params', 'arguments']),
      'gen_ai.tool.call.result': isTool && status === 'ok' && textAt(answer, ['result']),
      'gen_ai.prompt.name': isPrompt && name,
      'rpc.response.status_code': code,
      'error.type':
        hasFailed(given) && (code ?? (status === 'error' && isTool && answer ? 'tool_error' : status)),
    },
  }
}

function describeOutgoing(selection: Selection, given: CallRow, call: CallRow) {
  const exchange = selection.outgoingOf(given)
  const { name, attributes: own } = exchange
    ? outgoingSpanOf(exchange)
    : { name: call.method, attributes: {} }
  return {
    name,
    attributes: {
      ...own,
      'error.type': hasFailed(call) && call.status,
      'sluice.parent_basis': call.parent?.basis,
    },
  }
}

function spanOf(selection: Selection, given: CallRow) {
  const call = selection.cleanCall(given)
  const { status, startedAt, durationMs } = call
  const own = (isOutgoing(given) ? describeOutgoing : describeMessages)(selection, given, call)
  const end =
    durationMs === null ? (selection.session.endedAt ?? selection.stored.last_at) : startedAt + durationMs
  return {
    ...contextOf(selection, given),
    name: own.name,
    kind: KIND_CLIENT,
    startTimeUnixNano: nanoseconds(startedAt),
    endTimeUnixNano: nanoseconds(Math.max(startedAt, end)),
    attributes: attributes({
      ...own.attributes,
      'sluice.status': status,
      'sluice.requester': call.requester,
      'sluice.rule': call.rule,
      'sluice.flags': call.flags.join(' ') || null,
      'sluice.held_ms': call.heldMs,
      'sluice.note': call.note,
    }),
    status: hasFailed(call) ? { code: STATUS_ERROR, message: call.problem ?? status } : {},
  }
}

function* resourceSpansOf(selection: Selection): Generator<string> {
  const { name, serverInfo } = selection.session
  const service = { 'service.name': name, 'service.version': serverInfo?.version }
  const resource = { attributes: attributes(selection.redactor.value("the session's details", service)) }
  const scope = { name: 'sluice', version: VERSION }
  yield `{"resource":${JSON.stringify(resource)},"scopeSpans":[{"scope":${JSON.stringify(scope)},"spans":[`
  let separator = ''
  for (const happening of selection.happenings()) {
    if ('exchange' in happening || happening.call?.id !== happening.frame.id) continue
    yield separator + JSON.stringify(spanOf(selection, happening.call))
    separator = ','
  }
  yield ']}]}'
}

/** On one line, as the Collector reads files. Each session is a resource. */
export function* otlpOf(selection: Selection): Generator<string> {
  for (const part of selection.parts) {
    yield part === selection ? '{"resourceSpans":[' : ','
    yield* resourceSpansOf(part)
  }
  yield ']}\n'
}
