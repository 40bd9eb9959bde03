// What a table says about a message: its subject, its arguments in short, and what went wrong.
import { canonical, membersOf, spanAt, textAt } from '../../shared/json-text.ts'
import type { PeerInfo } from '../../shared/model.ts'
import { maskSecrets } from '../../shared/secrets.ts'
import { objectOr, stringOr, type Request, type Response } from './message.ts'

const SHOWN_CHARACTERS = 240
const NAME_CHARACTERS = 1024
// Masking looks further than is shown, so that a secret cut by the end is still recognised.
const MASKED_CHARACTERS = 4096

export const excerpt = (text: string): string =>
  maskSecrets(text.slice(0, MASKED_CHARACTERS)).slice(0, SHOWN_CHARACTERS)

/** The tool, prompt or resource that a request is about. */
export function subjectOf({ params }: Request): string | null {
  const reference = objectOr(params.ref)
  const subject = stringOr(params.name ?? params.uri ?? params.taskId ?? reference.name ?? reference.uri)
  if (subject === null) return null
  const name = subject.slice(0, NAME_CHARACTERS)
  return /^[\w.-]{1,19}$/.test(name) ? name : maskSecrets(name)
}

const ENVELOPE_PARAMS = new Set<string | number>(['_meta', 'name', 'uri', 'inputResponses', 'requestState'])

export function summaryOf({ text, method, params }: Request): string {
  const span = spanAt(text, ['params'])
  const members = span ? membersOf(text, span.start) : []
  const given = members.findLast(({ key }) => key === 'arguments')
  if (given) return excerpt(text.slice(given.start, given.end))
  if (method === 'initialize')
    return excerpt(JSON.stringify({ protocolVersion: stringOr(params.protocolVersion) }))
  const rest = members
    .filter(({ key }) => !ENVELOPE_PARAMS.has(key))
    .map(({ key, start, end }) => `${JSON.stringify(key)}:${text.slice(start, end)}`)
  return rest.length > 0 ? excerpt(`{${rest.join()}}`) : ''
}

/** Equal for requests with equal arguments. */
export const argumentsKey = ({ text }: Request): string =>
  canonical(textAt(text, ['params', 'arguments']) ?? '{}')

/** What a failed response says, or undefined for a success. */
export function failureOf({ value }: Response): string | undefined {
  if (value.error !== undefined && value.error !== null)
    return excerpt(stringOr(objectOr(value.error).message) ?? stringOr(value.error) ?? '')
  const { isError, content } = objectOr(value.result)
  if (isError !== true) return undefined
  const texts = Array.isArray(content) ? content.map((item) => stringOr(objectOr(item).text)) : []
  return excerpt(texts.find(Boolean) ?? '')
}

export function peerInfo(value: unknown): PeerInfo | undefined {
  const { name, version } = objectOr(value)
  if (typeof name !== 'string') return undefined
  return {
    name: name.slice(0, SHOWN_CHARACTERS),
    version: stringOr(version)?.slice(0, SHOWN_CHARACTERS) ?? null,
  }
}
