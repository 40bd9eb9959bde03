// What capture leaves out.
import { isUtf8 } from 'node:buffer'
import { membersOf, replaceTokens, spanAt, tryParse } from '../../shared/json-text.ts'
import {
  findSecrets,
  isSecretName,
  maskSecrets,
  REDACTED,
  repeatOf,
  replaceSpans,
} from '../../shared/secrets.ts'

const URL_IN_TEXT = /[a-z][a-z\d+.-]{0,30}:\/\/[^\s"']+/gi
const SCRIPT_FLAG = /^(?:-[a-z]{0,3}c|\/[ck]|-command)$/i
const HEADER_FLAGS = new Set(['-H', '--header', '--headers'])
const VARIABLE_FLAGS = new Set(['-e', '--env'])

/** Without its user part, and without the values in its query and fragment. Works on a bare path too. */
export function redactUrl(url: string): string {
  // A password that was not escaped may hold any of the marks that end a user part.
  const userEnd = url.lastIndexOf('@') + 1
  const anonymous =
    url.slice(0, userEnd).replace(/:\/\/(?:(?![^/?#:]*:\d+[/?#])[^/?#:[]*:.*|[^/?#]*)@/s, `://${REDACTED}@`) +
    url.slice(userEnd)
  const [, place = '', parameters = ''] = /^([^?#]*)(.*)$/s.exec(anonymous) ?? []
  return maskSecrets(place, REDACTED) + parameters.replaceAll(/([?&#])([^=&#]*=)?[^&#]+/g, `$1$2${REDACTED}`)
}

/** A relative one, as in a `Link` header, is told by its query. */
const RELATIVE_URL = /^(?:[^?/]*\/[^?]*\?|\?[^=]*=)/

export const redactUrlsIn = (text: string): string =>
  text
    .replaceAll(/https?:\/\/[^\s"'<>]+/g, redactUrl)
    .replaceAll(/[^\s"'<>]+/g, (word) => (RELATIVE_URL.test(word) ? redactUrl(word) : word))

const isSecretFlag = (flag: string) => /^-\S+$/.test(flag) && isSecretName(flag) && !flag.startsWith('--no-')

function redactValue(flag: string, value: string): string {
  if (isSecretFlag(flag)) return REDACTED
  if (HEADER_FLAGS.has(flag)) return value.replace(/^([\w-]+: ?)?.*$/s, `$1${REDACTED}`)
  if (/^-H[\w-]+:/.test(value)) return `-H${redactValue('-H', value.slice(2))}`
  const variable = /^(\w+)=./s.exec(value)?.[1]
  const isVariable =
    variable && (VARIABLE_FLAGS.has(flag) || isSecretName(variable) || /^[A-Z][A-Z\d_]*$/.test(variable))
  if (isVariable && !SCRIPT_FLAG.test(flag)) return `${variable}=${REDACTED}`
  const masked = maskSecrets(value.replaceAll(URL_IN_TEXT, redactUrl), REDACTED)
  return /\s/.test(value) || isVariable ? redactScript(masked) : masked
}

/** An argument with spaces may be a whole command line, such as a shell's script. */
function redactScript(script: string): string {
  const words = script.match(/(?:"[^"]*"|'[^']*'|[^\s])+/g) ?? []
  const bare = words.map((word) => word.replace(/^(["'])(.*)\1$/s, '$2'))
  if (bare.length === 1 && bare[0] === script && /\s/.test(script)) return script
  const redacted = redactCommand(bare)
  return redacted.every((word, index) => word === bare[index])
    ? script
    : redacted.map((word, index) => (word === bare[index] ? words[index] : word)).join(' ')
}

export function redactCommand(command: readonly string[]): string[] {
  return command.map((word, index) => {
    const [, flag, value] = /^(--?[\w.-]+)=(.*)$/s.exec(word) ?? []
    if (flag && value !== undefined) return `${flag}=${redactValue(flag, value)}`
    return redactValue(word.startsWith('--') ? '' : (command[index - 1] ?? ''), word)
  })
}

const PAYMENT_KEY = 'org.paymentauth/credential'
const PAYMENT_PATHS = [
  ['params', '_meta', PAYMENT_KEY],
  ['_meta', PAYMENT_KEY],
]

/** A payment's credential can be spent by whoever reads it. */
export function redactPayment(text: string): string {
  if (!text.includes('paymentauth')) return text
  const messages = /^\s*\[/.test(text) ? membersOf(text) : [{ start: 0 }]
  const spans = messages.flatMap(({ start }) =>
    PAYMENT_PATHS.flatMap((path) => spanAt(text, path, start) ?? []),
  )
  return replaceSpans(
    text,
    spans.toSorted((a, b) => a.start - b.start),
    JSON.stringify(REDACTED),
  )
}

/** No more of a message's text than the journal would keep under a policy. */
export const storable = (text: string, isRedacting: boolean): string =>
  isRedacting ? maskSecrets(redactPayment(text), REDACTED) : redactPayment(text)

/** What is not UTF-8 is read as Latin-1, which maps each byte to a character and back. */
function rewritten(frame: Buffer, change: (text: string) => string): Buffer {
  const encoding = isUtf8(frame) ? 'utf8' : 'latin1'
  return Buffer.from(change(frame.toString(encoding)), encoding)
}

const PAYMENT_MARK = Buffer.from('paymentauth')
export const mayHoldPayment = (bytes: Buffer): boolean => bytes.includes(PAYMENT_MARK)

export const withoutPayment = (frame: Buffer): Buffer =>
  mayHoldPayment(frame) ? rewritten(frame, redactPayment) : frame

/** In JSON only strings change, so that a secret such as 1234 cannot break a number. */
export function withoutTexts(text: string, hidden: readonly string[]): string {
  // One may hold another.
  const found = hidden.filter((secret) => text.includes(secret)).toSorted((a, b) => b.length - a.length)
  const cut = (piece: string) => found.reduce((rest, secret) => rest.replaceAll(secret, REDACTED), piece)
  const isJson = found.length > 0 && tryParse(text) !== undefined
  return isJson ? replaceTokens(text, /"/g, (string) => `"${cut(string.slice(1, -1))}"`) : cut(text)
}

const MOST_LEARNT = 100

/** A list of tools is left alone, since it is compared between sessions and with what the guard saw. */
export const withoutRepeats = (text: string, learnt: ReadonlySet<string>): string =>
  text.includes('"inputSchema"') ? text : withoutTexts(text, [...learnt])

/** Adds the frame's secrets to `learnt`, which keeps the latest. */
export const redactFrame = (
  frame: Buffer,
  hidden: readonly string[] = [],
  learnt = new Set<string>(),
): Buffer =>
  rewritten(frame, (given) => {
    const text = withoutTexts(redactPayment(given), hidden)
    const spans = findSecrets(text)
    for (const { start, end } of spans.slice(-MOST_LEARNT)) {
      const secret = repeatOf(text.slice(start, end))
      if (secret === undefined) continue
      learnt.delete(secret)
      // A copy, since a slice would keep its whole frame in memory.
      learnt.add(Buffer.from(secret).toString())
    }
    for (const oldest of [...learnt].slice(0, -MOST_LEARNT)) learnt.delete(oldest)
    // Repeats go last: cutting one out of a longer secret would hide the rest from the finder.
    return withoutRepeats(replaceSpans(text, spans, REDACTED), learnt)
  })
