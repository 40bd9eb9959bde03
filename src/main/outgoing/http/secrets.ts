// Secrets in the places that HTTP has for them.
import { isSecretName, maskSecrets, REDACTED } from '../../../shared/secrets.ts'

const SIGNATURE = /(?:^|[_-])(?:sig|signature|assertion|verifier|session[_-]?id|session|csrf|otp)$/i
/** These name ordinary things as often, so only a value that looks random counts. */
const AMBIGUOUS =
  /^(?:(?!.*(?:api|access|secret|private|subscription|auth)).*[_.-])?(?:key|code|appid|session)$/i
const LOOKS_RANDOM = /^(?=.*\d)(?=.*[a-z])[\w%+/=.~-]{16,}$/i
const CREDENTIAL_HEADER = /(?:^|-)(?:auth|authentication|jwt|assertion|signature)(?:-|$)|token-bin$/i
/** Though they end as the names of credentials do. */
const ORDINARY_HEADER = /^(?:access-control-.*|(?:x-)?idempotency-key|sec-websocket-key|surrogate-key)$/i
const URL_HEADER = /^(?:(?:content-)?location|referer)$/i

function decoded(text: string): string {
  try {
    return decodeURIComponent(text.replaceAll('+', ' '))
  } catch {
    return text
  }
}

export function isSecretField(given: string, value: string): boolean {
  // As in `user[password]`.
  const name = given.slice(-200).replaceAll('[', '.').replaceAll(']', '')
  return AMBIGUOUS.test(name) ? LOOKS_RANDOM.test(value) : isSecretName(name) || SIGNATURE.test(name)
}

/** Of a query or a form, decoded. */
export const fieldsOf = (text: string): string[][] =>
  text.split('&').map((field) => field.split(/=(.*)/s, 2).map(decoded))

export const formWithoutSecrets = (text: string): string =>
  text
    .split('&')
    .map((field) => {
      const [name = '', value] = field.split(/=(.*)/s, 2)
      if (!value) return maskSecrets(field, REDACTED)
      if (isSecretField(decoded(name), value)) return `${name}=${REDACTED}`
      const masked = maskSecrets(decoded(value), REDACTED)
      if (masked === decoded(value)) return field
      return `${name}=${encodeURIComponent(masked).replaceAll(encodeURIComponent(REDACTED), REDACTED)}`
    })
    .join('&')

export function urlWithoutSecrets(url: string): string {
  const [place = '', ...rest] = url.replace(/^(\w+:\/\/)[^/?#]*@/, '$1').split(/([?#])/)
  const path = place.replace(
    /(?<=\/bot)\d{6,12}:[\w-]{30,}|(?<=\/services\/T\w{8,12}\/B\w{8,12}\/)\w{20,}/,
    REDACTED,
  )
  return maskSecrets(path, REDACTED) + rest.map(formWithoutSecrets).join('')
}

export function headerWithoutCredentials(name: string, value: string): string {
  // Its name and attributes stay, so that a replayed program has a cookie to send back.
  if (/^set-cookie$/i.test(name)) return value.replace(/^([^=;]*=)?[^;]*/, `$1${REDACTED}`)
  if (URL_HEADER.test(name)) return urlWithoutSecrets(value)
  if (/^link$/i.test(name)) return value.replaceAll(/(?<=<)[^<>]+/g, urlWithoutSecrets)
  if (ORDINARY_HEADER.test(name)) return value
  return isSecretName(name) || CREDENTIAL_HEADER.test(name) || SIGNATURE.test(name)
    ? REDACTED
    : maskSecrets(value, REDACTED)
}
