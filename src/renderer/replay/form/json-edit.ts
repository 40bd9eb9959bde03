// Changes one member of a JSON object or array, and leaves the text of the others as it is.
import { messageOf } from '../../../shared/errors.ts'
import { arrayOf, objectOf } from '../../../shared/json-fields.ts'
import type { Json } from '../../components/json.ts'
import { childrenOf } from '../../servers/parameters.ts'

/** A new key or index goes last. Undefined removes the member. */
export function withMember(parent: Json, key: string | number, text: string | undefined): string {
  const members = childrenOf(parent).map((child) => ({ key: child.key, text: child.text }))
  const at = members.findLastIndex((member) => member.key === key)
  const kept =
    text === undefined
      ? members.filter((member) => member.key !== key)
      : members.toSpliced(at < 0 ? members.length : at, 1, { key, text })
  return parent.kind === 'array'
    ? arrayOf(kept.map((member) => member.text))
    : objectOf(kept.map((member) => [String(member.key), member.text] as const))
}

export const pathTo = (parent: string, key: string | number): string =>
  typeof key === 'number' ? `${parent}[${key}]` : parent ? `${parent}.${key}` : key

export const isNumber = (text: string): boolean => /^-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?$/.test(text)

/** Why a text cannot be sent as arguments. */
export function syntaxFault(text: string): string | undefined {
  try {
    JSON.parse(text)
  } catch (error) {
    return `This is not JSON: ${messageOf(error)}`
  }
  return text.trimStart().startsWith('{') ? undefined : 'This must be a JSON object, in { }.'
}
