// Takes JSON text apart and puts it together, so that numbers keep their digits.
import { membersOf } from '../../shared/json-text.ts'

export type Fields = Map<string, string>

const partsOf = (text: string) =>
  membersOf(text).map(({ key, start, end }) => [String(key), text.slice(start, end)] as const)

/** Empty for anything but an object. */
export const fieldsOf = (text: string | undefined): Fields =>
  new Map(text?.trimStart().startsWith('{') ? partsOf(text) : [])

/** Empty for anything but an array. */
export const itemsOf = (text: string | undefined): string[] =>
  text?.trimStart().startsWith('[') ? partsOf(text).map(([, item]) => item) : []

type Members = Fields | Record<string, string | undefined>

export function objectOf(members: Members): string {
  const pairs = members instanceof Map ? [...members] : Object.entries(members)
  return `{${pairs.flatMap(([key, text]) => (text === undefined ? [] : `${JSON.stringify(key)}:${text}`)).join()}}`
}

export const arrayOf = (items: string[]): string => `[${items.join()}]`

/** An object with some members set, and those given as undefined removed. */
export function withFields(text: string | undefined, changes: Record<string, string | undefined>): string {
  const fields = fieldsOf(text)
  for (const [key, value] of Object.entries(changes))
    if (value === undefined) fields.delete(key)
    else fields.set(key, value)
  return objectOf(fields)
}

export const unlessEmpty = (text: string): string | undefined =>
  text === '{}' || text === '[]' ? undefined : text
