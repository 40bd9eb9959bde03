// What capture leaves out.
import { spanAt } from '../../shared/json-text.ts'
import { isSecretName, maskSecrets, REDACTED, replaceSpans } from '../../shared/secrets.ts'

const URL_IN_TEXT = /[a-z][a-z\d+.-]{0,30}:\/\/[^\s"']+/gi
const HEADER_FLAGS = new Set(['-H', '--header', '--headers'])
const VARIABLE_FLAGS = new Set(['-e', '--env'])

/** Without its user part, and without the values in its query and fragment. Works on a bare path too. */
export function redactUrl(url: string): string {
  const [, place = '', parameters = ''] = /^([^?#]*)(.*)$/s.exec(url) ?? []
  return (
    maskSecrets(place.replace(/:\/\/[^/]*@/, `://${REDACTED}@`), REDACTED) +
    parameters.replaceAll(/([?&#])([^=&#]*=)?[^&#]+/g, `$1$2${REDACTED}`)
  )
}

const isSecretFlag = (flag: string) => flag.startsWith('-') && isSecretName(flag) && !flag.startsWith('--no-')

function redactValue(flag: string, value: string): string {
  if (isSecretFlag(flag)) return REDACTED
  if (HEADER_FLAGS.has(flag)) return value.replace(/^([\w-]+: ?)?.*$/s, `$1${REDACTED}`)
  const variable = /^(\w+)=./s.exec(value)?.[1]
  if (variable && (VARIABLE_FLAGS.has(flag) || isSecretName(variable) || /^[A-Z][A-Z\d_]*$/.test(variable)))
    return value.includes(' ') && flag === '-c' ? redactScript(value) : `${variable}=${REDACTED}`
  if (flag === '-c' || flag === '/c') return redactScript(value)
  return maskSecrets(value.replaceAll(URL_IN_TEXT, redactUrl), REDACTED)
}

/** A shell's script is a command line inside one argument. */
function redactScript(script: string): string {
  const words = script.match(/(?:"[^"]*"|'[^']*'|[^\s])+/g) ?? []
  const bare = words.map((word) => word.replace(/^(["'])(.*)\1$/s, '$2'))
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

function redactPayment(text: string): string {
  if (!text.includes('org.paymentauth')) return text
  const spans = PAYMENT_PATHS.flatMap((path) => spanAt(text, path) ?? []).toSorted(
    (a, b) => a.start - b.start,
  )
  return replaceSpans(text, spans, JSON.stringify(REDACTED))
}

/** Read as Latin-1, which maps each byte to a character and back, so that all else keeps its bytes. */
export const redactFrame = (frame: Buffer): Buffer =>
  Buffer.from(maskSecrets(redactPayment(frame.toString('latin1')), REDACTED), 'latin1')
