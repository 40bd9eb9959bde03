import { isUtf8 } from 'node:buffer'
import { isOutgoing, type CallRow } from '../../shared/model.ts'
import { holdsExchange } from '../store/exchange-text.ts'
import { fromJson, provenanceOf } from '../store/rows.ts'
import { PART_BYTES, RECORDING_FORMAT, type CallFacts, type WrittenLine } from './recording-format.ts'
import { placeOf, type Selection } from './selection.ts'

const line = (value: WrittenLine) => JSON.stringify(value) + '\n'

function headerOf(selection: Selection): WrittenLine {
  const { options, redactor, stored, root, parts } = selection
  const { name, label, transport, startedAt, endedAt, ending, redacted, ...more } = selection.cleanSession()
  const { command, cwd, path, upstream, listener, filtersStdout, clientInfo, serverInfo, protocolVersion } =
    more
  const provenance = provenanceOf(stored)
  const filters = [provenance?.filter, options.filter.trim()].filter(Boolean)
  return {
    type: 'sluice',
    format: root.parts.some((part) => part.hasOutgoingCalls())
      ? RECORDING_FORMAT
      : root.parts.length > 1
        ? 2
        : 1,
    sessionsBehind: parts.length - 1 || undefined,
    isBehind: root !== selection || undefined,
    filter: redactor.text('the filter', filters.length > 1 ? `(${filters.join(') (')})` : (filters[0] ?? '')),
    session: {
      id: selection.source,
      name,
      label,
      transport,
      startedAt,
      endedAt,
      ending,
      command,
      cwd,
      path,
      upstream,
      listener,
      filtersStdout,
      clientInfo,
      serverInfo,
      protocolVersion,
      redacted: redacted || !options.reveal,
      rebuilt: provenance?.rebuilt,
    },
  }
}

/** What has its default is left out. */
function factsOf(selection: Selection, given: CallRow) {
  const call = selection.cleanCall(given)
  const { requester, method, status, requestBytes, responseBytes, rounds, heldMs } = call
  const holds = selection.db.get<{ holds: string | null }>(
    'SELECT holds FROM calls WHERE id = ?',
    call.id,
  )?.holds
  return {
    requester,
    method,
    status: status === 'deferred' ? ('error' as const) : status,
    isDeferred: status === 'deferred' || undefined,
    requestBytes,
    responseBytes,
    rounds,
    heldMs,
    name: call.name ?? undefined,
    target: call.target,
    summary: isOutgoing(call) ? call.summary : undefined,
    problem: call.problem ?? undefined,
    durationMs: call.durationMs ?? undefined,
    progress: call.progress ?? undefined,
    rule: call.rule ?? undefined,
    holds: fromJson<CallFacts['holds']>(holds ?? null) ?? undefined,
    parent: call.parent ?? undefined,
    flags: call.flags.length > 0 ? call.flags : undefined,
    starred: call.starred || undefined,
    note: call.note ?? undefined,
  }
}

function* linesOf(selection: Selection): Generator<string> {
  yield line(headerOf(selection))
  let frames = 0
  for (const happening of selection.happenings()) {
    if ('exchange' in happening) {
      const { after: _, ...exchange } = selection.cleanExchange(happening.exchange)
      yield line({ type: 'exchange', ...exchange })
      continue
    }
    const { frame, call } = happening
    const { id, seq, at, from, kind, flags } = frame
    // Requests and answers are whole in themselves; only a log goes on from line to line.
    const stream =
      kind === 'request' || kind === 'response' ? undefined : `${selection.stored.key} ${from} ${kind}`
    const place = placeOf(frame, call)
    const body = holdsExchange(kind)
      ? selection.redactor.outgoingFrame(place, frame.body)
      : selection.redactor.bytes(place, stream, frame.body)
    const parts = body.length > PART_BYTES ? Math.ceil(body.length / PART_BYTES) : 0
    for (let part = 0; part < parts; part++)
      yield line({
        type: 'part',
        of: id,
        base64: body.toString('base64', part * PART_BYTES, (part + 1) * PART_BYTES),
      })
    frames++
    yield line({
      type: 'frame',
      id,
      seq,
      at,
      from,
      kind,
      call: frame.call ?? undefined,
      parent: frame.parent ?? undefined,
      flags: flags.length > 0 ? flags : undefined,
      ...(parts ? { parts } : isUtf8(body) ? { text: body.toString() } : { base64: body.toString('base64') }),
      begins: call?.id === id ? factsOf(selection, call) : undefined,
    })
  }
  yield line({ type: 'end', frames })
}

export function* recordingOf(selection: Selection): Generator<string> {
  for (const part of selection.parts) yield* linesOf(part)
}
