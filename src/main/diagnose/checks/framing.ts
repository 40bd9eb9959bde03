// On stdio each line is one JSON-RPC message in UTF-8. This finds the lines that are not.
import type { Side } from '../../../shared/model.ts'
import { readFrame } from '../../protocol/message.ts'
import type { Check, CheckMaker, Examined, Fault, Report, SeenFrame } from '../check.ts'
import { logAdvice } from './log-advice.ts'
import { isGreeting, remember } from './waiting.ts'

const NOISE: Record<Side, Fault> = {
  server: {
    code: 'stdout-noise',
    severity: 'error',
    title: 'The server writes other text to stdout',
    fix: 'Write nothing but JSON-RPC messages to stdout, one a line.',
  },
  client: {
    code: 'stdin-noise',
    severity: 'error',
    title: 'The client sends text that is no message',
    fix: "Write nothing but JSON-RPC messages to the server's stdin, one a line.",
  },
}
const WRONG_FRAMING: Fault = {
  code: 'wrong-framing',
  severity: 'error',
  title: 'Messages are not sent one a line',
  fix: 'Write each message as one line of JSON, end it with a newline, and flush.',
}
const INVALID_UTF8: Fault = {
  code: 'invalid-utf8',
  severity: 'error',
  title: 'A message is not UTF-8',
  fix: "Write UTF-8 whatever the system's code page (for Python, set PYTHONUTF8=1), and put binary data in Base64.",
}

const LENGTH_HEADER = /(?:^|[}\]])content-length: ?\d+\s*$/i
const OTHER_HEADER = /^(?:content-type:.*)?\s*$/i
const JSON_START = /^\s*(?:\[\s*$|(?:\[\s*)?\{\s*(?:"|$))/
const MESSAGE_KEY = /["']jsonrpc["']\s*:/
const HARMLESS_IF_FILTERED = ['', 'Empty line', 'Glued to a reply']
const SHOWN_CHARACTERS = 4000

/** Lines that may add up to one JSON value. */
class Block {
  text = ''
  lines = 0
  isMessage = false
  #depth = 0
  #isInString = false

  get isClosed(): boolean {
    return this.#depth <= 0
  }

  add(line: string): void {
    if (this.text.length < SHOWN_CHARACTERS) this.text += line.slice(0, 2 * SHOWN_CHARACTERS)
    this.lines++
    this.isMessage ||= MESSAGE_KEY.test(line)
    for (const [mark] of line.matchAll(/\\.|["[\]{}]/g)) {
      if (mark === '"') this.#isInString = !this.#isInString
      else if (!this.#isInString && mark.length === 1) this.#depth += '[{'.includes(mark) ? 1 : -1
    }
  }
}

/** Watches what one side writes. */
function lines(examined: Examined, side: Side): Required<Pick<Check, 'frame' | 'present'>> {
  /** The calls that this side has to answer, by id. */
  const awaited = new Map<string, number | null>()
  const reported = new Set<string>()
  let block: Block | undefined
  let isInHeaders = false

  function report(fault: Fault, subject: string, details: Report, isStanding = false): void {
    const key = fault.code + subject
    if (isStanding && reported.has(key)) return
    if (!isStanding) reported.add(key)
    const named = fault === WRONG_FRAMING ? `${subject} from the ${side}` : subject
    const { filtersStdout, listener } = examined.session
    const isKeptAway = fault.code === NOISE.server.code && (filtersStdout ?? listener !== null)
    if (!isKeptAway || !HARMLESS_IF_FILTERED.includes(subject))
      return examined.report(fault, { side, subject: named, ...details })
    examined.report(
      { ...fault, severity: 'warning' },
      {
        ...details,
        side,
        subject,
        message:
          'The server wrote text to stdout that is no JSON-RPC message. Sluice kept it from this client, but without Sluice a client may report a parse error or disconnect.',
        fix: logAdvice(examined.session),
      },
    )
  }

  const plainNoise = (): Report =>
    side === 'server'
      ? {
          message:
            'The server wrote text to stdout that is no JSON-RPC message. A client reads every line there as one, so it may report a parse error or disconnect.',
          fix: logAdvice(examined.session),
        }
      : { message: 'The client sent a line that is no JSON-RPC message, which the server cannot read.' }

  function reportBlock({ text, isMessage, isClosed, lines: count }: Block, isStanding = false): void {
    const evidence = [{ label: `From the ${side}`, text }]
    if (!isMessage) return report(NOISE[side], '', { ...plainNoise(), evidence, call: null }, isStanding)
    const details =
      count > 1 || isClosed
        ? {
            message: `The ${side} spread a message over several lines. On stdio a newline ends a message, so none of these lines can be read.`,
            fix: 'Serialise without indentation: JSON.stringify(message), or json.dumps(message) without indent. Then write one newline.',
          }
        : {
            message: `The ${side} ended a line in the middle of a message, so it cannot be read.`,
            fix: 'Write each message whole, in one write, and let nothing else write in between.',
          }
    report(
      WRONG_FRAMING,
      count > 1 ? 'Several lines' : 'Half a message',
      { ...details, evidence, call: null },
      isStanding,
    )
  }

  function closeBlock(): void {
    if (block) reportBlock(block)
    block = undefined
  }

  function oneLine(text: string): void {
    const reading = readFrame(text)
    const glued = reading.kind === 'noise' ? reading.glued : undefined
    const call = glued && awaited.get(glued.id)
    if (text.startsWith('\uFEFF'))
      return report(NOISE[side], 'Byte order mark', {
        message: `The ${side} began a line with a byte order mark. It is invisible, and JSON parsers refuse it.`,
        fix: 'Write UTF-8 without a byte order mark: in .NET, use new UTF8Encoding(false).',
        call,
      })
    if (/^\s*\{.*\}\s*\{\s*"/s.test(text) && text.split('"jsonrpc"').length > 2)
      return report(WRONG_FRAMING, 'Joined messages', {
        message: `The ${side} wrote several messages with no newline between them, so none can be read.`,
        call,
      })
    if (call !== undefined)
      return report(NOISE[side], 'Glued to a reply', {
        ...plainNoise(),
        message: `Other text shares a line with the ${side}'s reply, so the line is no JSON. Unless the reply also comes on a line of its own, the request waits until it times out.`,
        call,
      })
    if (text.trim() === '')
      return report({ ...NOISE[side], severity: 'warning' }, 'Empty line', {
        message: `The ${side} wrote an empty line. Some peers skip it, and others report a parse error.`,
        fix: 'End each message with exactly one newline, and print nothing else.',
        evidence: [],
      })
    if (/^\s*\{/.test(text) && MESSAGE_KEY.test(text) && !glued)
      return report(NOISE[side], 'Malformed message', {
        message: `The ${side} wrote a line that is meant as a message, but is no valid JSON-RPC.`,
        fix: 'Write messages with a JSON serialiser, and give each a method, a result or an error. JSON has no single quotes, NaN or undefined.',
      })
    report(NOISE[side], '', plainNoise())
  }

  function noise(text: string): void {
    if (LENGTH_HEADER.test(text)) {
      isInHeaders = true
      return report(WRONG_FRAMING, 'Content-Length', {
        message: `The ${side} puts a Content-Length header before its messages, as the Language Server Protocol does. MCP on stdio has no headers: a newline ends each message.`,
        fix: 'Leave out the headers. Write each message as one line of JSON with a newline after it, and read messages the same way.',
      })
    }
    if (isInHeaders && OTHER_HEADER.test(text)) return
    isInHeaders = false
    if (!block && !JSON_START.test(text)) return oneLine(text)
    block ??= new Block()
    block.add(text)
    if (!block.isClosed) return
    if (block.lines > 1) return closeBlock()
    block = undefined
    oneLine(text)
  }

  function message({ flags, request }: SeenFrame): void {
    closeBlock()
    // The handshake's own check tells of its reply, and a header has told of the rest.
    if (flags.includes('unterminated') && !isInHeaders && !(request && isGreeting(request)))
      report(WRONG_FRAMING, 'No newline', {
        message: `The ${side}'s last message has no newline after it. A peer that reads lines never sees it.`,
      })
    isInHeaders = false
  }

  return {
    frame(frame) {
      const { from, kind, flags, parent, message: read } = frame
      if (from !== side && read?.kind === 'request') remember(awaited, read.id, frame.call)
      if (from !== side || flags.includes('oversize')) return
      if (read?.kind === 'response' && !flags.includes('glued')) awaited.delete(read.id)
      if (parent !== null) return
      if (kind !== 'noise') return message(frame)
      // A peer that is stopped in the middle of a long message, or a gap, leaves half a line through no fault.
      const isCut =
        flags.includes('unterminated') && !block && /^\s*\{/.test(frame.text) && !/\}\s*$/.test(frame.text)
      const isAfterGap = examined.hasGap && !reported.has('gap')
      if (isAfterGap) reported.add('gap')
      if (!isCut && !isAfterGap) noise(frame.text)
    },
    present() {
      if (block) reportBlock(block, true)
    },
  }
}

export const framing: CheckMaker = (examined) => {
  const { command, listener } = examined.session
  const sides = [
    ...(command ? [lines(examined, 'server')] : []),
    ...(listener ? [] : [lines(examined, 'client')]),
  ]
  return {
    frame(frame) {
      const { from, flags, parent } = frame
      for (const side of sides) side.frame(frame)
      if ((from !== 'client' && from !== 'server') || parent !== null) return
      if (!flags.includes('invalid-utf8') || flags.includes('unterminated')) return
      examined.report(INVALID_UTF8, {
        side: from,
        subject: `From the ${from}`,
        message: `The ${from} wrote bytes that are not UTF-8. The other side replaces them with \uFFFD, or refuses the message.`,
      })
    },
    present(present) {
      for (const side of sides) side.present(present)
    },
  }
}
