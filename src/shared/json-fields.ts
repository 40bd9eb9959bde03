// Takes JSON text apart and puts it together, so that numbers keep their digits.
import { membersOf, textAt, tryParse } from './json-text.ts'

export type Fields = Map<string, string>

type Entry = [key: string, json: string]

/** An object's members or an array's items, in order and with any repeated keys. */
export const entriesOf = (text = '{}'): Entry[] =>
  membersOf(text).map(({ key, start, end }) => [String(key), text.slice(start, end)])

/** Empty for anything but an object. */
export const fieldsOf = (text: string | undefined): Fields =>
  new Map(text?.trimStart().startsWith('{') ? entriesOf(text) : [])

/** Empty for anything but an array. */
export const itemsOf = (text: string | undefined): string[] =>
  text?.trimStart().startsWith('[') ? entriesOf(text).map(([, item]) => item) : []

/** Gives what finds the text at a path of keys. Unlike `textAt`, it reads each object once, however many are asked for. */
export function finderIn(text: string): (path: readonly string[]) => string | undefined {
  let fields: Fields | undefined
  const finders = new Map<string, ReturnType<typeof finderIn>>()
  return ([key, ...rest]) => {
    if (key === undefined) return text
    const member = (fields ??= fieldsOf(text)).get(key)
    if (member === undefined) return undefined
    if (!finders.has(key)) finders.set(key, finderIn(member))
    return finders.get(key)?.(rest)
  }
}

/** Null unless the value at the path is a string with something in it. */
export function stringAt(text: string, ...path: string[]): string | null {
  const value = tryParse(textAt(text, path) ?? '')
  return typeof value === 'string' && value !== '' ? value : null
}

type Members = Fields | (readonly [string, string | undefined])[] | Record<string, string | undefined>

/** Members given as undefined are left out. */
export function objectOf(members: Members): string {
  const pairs = members instanceof Map || Array.isArray(members) ? [...members] : Object.entries(members)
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

/** Unlike `withFields`, this keeps both of a repeated key. */
export const withoutFields = (object: string, ...keys: readonly string[]): string =>
  objectOf(entriesOf(object).filter(([key]) => !keys.includes(key)))

export const unlessEmpty = (text: string): string | undefined =>
  text === '{}' || text === '[]' ? undefined : text
