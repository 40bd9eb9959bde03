// The parsers that see MCP traffic, and those of what a person types.
import assert from 'node:assert/strict'
import { answer } from '../../src/main/control/answering.ts'
import { Lines } from '../../src/main/control/lines.ts'
import { ambiguityOf } from '../../src/main/guard/ambiguity.ts'
import { shapeOf } from '../../src/main/gateway/tools/shape.ts'
import { redactCommand, redactFrame, redactUrlsIn } from '../../src/main/journal/redact.ts'
import { sampleOf } from '../../src/main/mock/sample.ts'
import { parsePolicy } from '../../src/main/policy/parse.ts'
import { asLine, keepItems, setAt } from '../../src/main/protocol/edit.ts'
import { messagesIn, requestsAmong } from '../../src/main/protocol/envelope.ts'
import { fieldsOf, itemsOf, withFields } from '../../src/shared/json-fields.ts'
import { LineFramer } from '../../src/main/protocol/line-framer.ts'
import { MirroredHeaders } from '../../src/main/protocol/mirrored-headers.ts'
import { Pairing } from '../../src/main/protocol/pairing.ts'
import { encodeEvent, SseParser } from '../../src/main/protocol/sse.ts'
import { Redactor } from '../../src/main/share/redactor.ts'
import { joinCommand, splitCommand } from '../../src/shared/command-line.ts'
import { comparableJson } from '../../src/shared/comparable-json.ts'
import { diffJson } from '../../src/shared/diff/json.ts'
import { viewOfDiff } from '../../src/shared/diff/view.ts'
import { fixedCompletions, spotAt } from '../../src/shared/filter/complete.ts'
import { matches } from '../../src/shared/filter/match.ts'
import { parseFilter } from '../../src/shared/filter/parse.ts'
import { canonical, prettyPrint, textAt, tryParse } from '../../src/shared/json-text.ts'
import { maskSecrets } from '../../src/shared/secrets.ts'
import { bytesOf, isPlainError, piecesOf, refusalOf, sample, textOf } from './input.ts'
import { socketPair } from './socket-pair.ts'

const ARGUMENTS = '{"amount":12000,"currency":"usd","query":"ż\\u00f3łw","ids":[1.50,9223372036854775807]}'
const SCHEMA = JSON.stringify({
  type: 'object',
  required: ['amount', 'ids', 'mail', 'next'],
  properties: {
    amount: { type: 'integer', minimum: 1, multipleOf: 5, 'x-mcp-header': 'Amount' },
    ids: { type: 'array', minItems: 2, items: { enum: [1, 2] } },
    mail: { type: 'string', format: 'email', minLength: 3, pattern: '^[a-z]+@' },
    next: { anyOf: [{ $ref: '#/$defs/leaf' }, { type: 'null' }] },
  },
  $defs: { leaf: { const: 1 } },
})
const CALL = `"method":"tools/call","params":{"name":"refund","arguments":${ARGUMENTS},"_meta":{"progressToken":7}}`

export const line = (side, members) => ({ side, bytes: Buffer.from(`{"jsonrpc":"2.0",${members}}\n`) })
export const CONVERSATION = [
  line(
    'client',
    '"id":0,"method":"initialize","params":{"protocolVersion":"2025-11-25","capabilities":{"roots":{}},"clientInfo":{"name":"c","version":"1"}}',
  ),
  line(
    'server',
    '"id":0,"result":{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"s","version":"1"}}',
  ),
  line('client', '"id":"l","method":"tools/list"'),
  line('server', `"id":"l","result":{"tools":[{"name":"refund","inputSchema":${SCHEMA}}]}`),
  line('client', `"id":1,${CALL}`),
  line('server', '"method":"notifications/progress","params":{"progressToken":7,"progress":1,"total":2}'),
  line('server', '"id":1,"result":{"resultType":"input_required","requestState":"s"}'),
  line('client', `"id":2,${CALL.replace('"name"', '"requestState":"s","name"')}`),
  line('server', '"id":1,"method":"roots/list"'),
  line('client', '"method":"notifications/cancelled","params":{"requestId":2,"reason":"late"}'),
  { side: 'server', bytes: Buffer.from('[{"jsonrpc":"2.0","id":2,"error":{"code":-1,"message":"no"}}]\n') },
]

const SECRETS =
  '{"password":"hunter2-hunter2","text":"Bearer abc123def456 at https://ann:pw@host/a?sig=12345678 in /home/ann/x","api_key":12345,"inner":"{\\"token\\":\\"\\u0061bc-1234567\\"}"}'
const POLICY = parsePolicy(String(sample('policy.yaml'))).policy
const SUBJECT = { session: 's', server: 's', client: null, requester: 'client', status: 'ok', size: 1 }

const keepsJson = (before, after) =>
  assert.ok(tryParse(before) === undefined || tryParse(after) !== undefined, 'Valid JSON became invalid.')

export const TRAFFIC_TARGETS = {
  'line framing': {
    samples: [CONVERSATION],
    read(parts) {
      const [framer, passed] = [new LineFramer(), []]
      const keep = (bytes) => passed.push(bytes)
      const lines = new Lines(true, keep, keep)
      const framed = parts.flatMap(({ bytes }) => (lines.push(bytes), framer.push(bytes)))
      lines.release()
      for (const pieces of [passed, framed.concat(framer.flush() ?? [])])
        assert.ok(Buffer.concat(pieces).equals(bytesOf(parts)), 'Bytes were changed.')
    },
  },
  'server-sent events': {
    samples: [
      ['\uFEFF: hello\r', '\nevent: message\nid: 1\nretry: 5\nda', 'ta: {"a":\r\ndata:1}\n\n', 'data\r\r'],
    ],
    read(parts) {
      const parser = new SseParser()
      const events = parts.flatMap(({ bytes }) => parser.push(bytes))
      const [raw, whole] = [Buffer.concat(events.flatMap((event) => event.raw)), bytesOf(parts)]
      assert.ok(raw.equals(whole.subarray(0, whole.length - parser.pendingBytes)), 'Bytes were changed.')
      events.forEach((event) => encodeEvent(event))
    },
  },
  'messages and pairing': {
    samples: [CONVERSATION],
    read(parts) {
      const [pairing, mirrors, firsts] = [new Pairing([]), new MirroredHeaders(), new Map()]
      for (const [frame, { side: from = 'client', bytes }] of parts.entries()) {
        ambiguityOf({ bytes })
        const messages = messagesIn(bytes)
        for (const message of messages) {
          if (message.kind === 'request') firsts.set(frame, message)
          pairing.accept(message, { frame, at: frame, from, bytes: bytes.length }, ({ id }) => firsts.get(id))
          mirrors.learn(message.value.result)
        }
        for (const request of requestsAmong(messages)) mirrors.mismatch(request, mirrors.headersFor(request))
      }
      pairing.end(parts.length)
    },
  },
  'JSON as text': {
    samples: [`{${CALL}}`, `[ ${ARGUMENTS} , -1.0e+2 ]`],
    read(parts) {
      const [text, path] = [textOf(parts), ['params', 'arguments', 'ids']]
      const written = [
        ...[prettyPrint, canonical, comparableJson].map((write) => write(text)),
        withFields(text, { method: undefined, id: '1' }),
        setAt(Buffer.from(text), path, '0'),
        keepItems(Buffer.from(text), path, (index) => index > 0),
        asLine(Buffer.from(text)),
        textAt(text, path) ?? '0',
      ]
      for (const each of written) keepsJson(text, String(each))
      keepsJson(text, `[${[...fieldsOf(text).values(), ...itemsOf(text)].join()}]`)
      if (tryParse(text) !== undefined) shapeOf(text)
    },
  },
  'tool schemas': { samples: [SCHEMA], isSlow: true, read: (parts) => void sampleOf(textOf(parts)) },
  'policy conditions': {
    samples: [ARGUMENTS],
    read(parts) {
      const text = textOf(parts)
      if (tryParse(text) === undefined) return
      for (const tool of ['search', 'refund']) POLICY.judge({ tool, arguments: text }, () => 0)
    },
  },
  'secret finder': {
    samples: [SECRETS],
    read(parts) {
      const [text, redactor] = [textOf(parts), new Redactor(true)]
      redactor.known.learn(text)
      keepsJson(text, maskSecrets(text))
      keepsJson(text, String(redactFrame(bytesOf(parts), ['hunter2'])))
      keepsJson(text, String(redactor.bytes('a frame', 'stderr', bytesOf(parts))))
    },
  },
  diff: {
    samples: [
      [SECRETS, SECRETS],
      [`[${ARGUMENTS},1,2]`, `[2,${ARGUMENTS},${SCHEMA}]`],
    ],
    read([before, after = before]) {
      const texts = [String(before.bytes), String(after.bytes)]
      diffJson(...texts)
      viewOfDiff(...texts, ['**.ids'])
    },
  },
  'diff paths': {
    samples: ['$.result.items[*].id', '**.time*', 'a["odd key"][0]'],
    read: (parts) => refusalOf(() => void diffJson(SCHEMA, ARGUMENTS, [textOf(parts)])),
  },
  filters: {
    samples: [
      'server:git* -method:ping (status:error OR duration:>500ms) "a \\" b" args.ids.0:1* size:<=1.5mb',
    ],
    read(parts) {
      const text = textOf(parts)
      return refusalOf(() => {
        fixedCompletions(spotAt(text, text.length))
        const filter = parseFilter(text)
        if (filter)
          matches(filter, { ...SUBJECT, method: 'tools/call', name: 'refund', request: `{${CALL}}` })
      })
    },
  },
  'command lines': {
    samples: [`sh -c "A=1 run --token 'a b'" C:\\dir\\ -H x:y --url=https://ann:pw@host/?k=v#f a\\ b`],
    read(parts) {
      redactUrlsIn(textOf(parts))
      return refusalOf(() => {
        const words = splitCommand(textOf(parts))
        assert.deepEqual(splitCommand(joinCommand(words)), words)
        redactCommand(words)
      }, isPlainError)
    },
  },
  'control socket': {
    samples: [
      [
        '{"format":1,"token":"t","session":"s"}\n',
        `${JSON.stringify({ type: 'inject', request: `{${CALL}}` })}\n`,
        '{"type":"recalled","messages":[{"from":"client","text":"{}"}]}\n',
      ],
    ],
    async read(parts) {
      const sent = []
      const relay = { closed: new Promise(() => {}), opening: [], isOpeningFull: true }
      const session = { relay: { ...relay, inject: (bytes) => sent.push(bytes) }, recorder: { target: {} } }
      const { near, far, heard, settle } = socketPair()
      answer(near, 't', new Map([['s', session]]))
      for (const { bytes } of parts) for (const piece of piecesOf(bytes, 65_536)) far.write(piece)
      await settle()
      near.destroy()
      for (const bytes of sent) assert.equal(messagesIn(bytes).length, 1, 'What was injected is no message.')
      const reports = String(Buffer.concat(heard)).split('\n').filter(Boolean)
      return reports.flatMap((report) => JSON.parse(report).message ?? [])
    },
  },
}
