// Texts and numbers with their variables expanded.
import { basename, dirname } from 'node:path'
import type { JsonObject } from '../../../shared/json-text.ts'
import { isSecretName } from '../../../shared/secrets.ts'
import { COMMON_DIALECT, type Machine } from '../../clients/catalog.ts'
import type { Entry } from '../../clients/entry.ts'
import type { Source } from '../../clients/sources.ts'
import { expandVariables } from '../../clients/variables.ts'
import type { Field } from './field.ts'

export interface Context {
  /** Absolute. */
  file: string
  machine: Machine
}

/** Stands for a `${` that starts no variable. */
export const ESCAPED = '$${'

/** Only a file in an editor's project folder has a `${workspaceFolder}`, and only Gemini CLI's a `$NAME`. */
export const sourceOf = (path: string): Source => ({
  path,
  clients: basename(dirname(path)) === '.gemini' ? ['gemini'] : [],
  scope: /^\.(?:vscode|cursor)$/.test(basename(dirname(path))) ? 'project' : 'named',
})

export const entryOf = (name: string, value: JsonObject): Entry => ({
  path: [],
  name,
  value,
  dialect: COMMON_DIALECT,
})

export function whyUnknown(name: string): string {
  if (name.startsWith('file:')) return `The file of \${${name}} cannot be read.`
  return /:|^workspaceFolder/.test(name)
    ? `Only its client can fill in \${${name}}.`
    : `The variable ${name} is not set.`
}

/** A variable in `own` is one that the server gets, and may expand by itself. */
export function textOf(
  field: Field | undefined,
  { file, machine }: Context,
  own: object = {},
): string | undefined {
  const place = { source: sourceOf(file), entry: entryOf('', {}), machine }
  const unknown = (name: string) =>
    Object.hasOwn(own, name) ? `\${${name}}` : (field?.fail(whyUnknown(name)) ?? '')
  const before = field?.problemCount
  const parts = field?.text()?.split(ESCAPED)
  const text = parts?.map((part) => expandVariables(part, place, unknown)).join('${')
  if (text === field?.value && /^(?:Bearer )?\$[A-Z_][A-Z\d_]*$/.test(text ?? ''))
    field?.warn('It is taken as written. A variable needs braces, as in ${NAME}.')
  return field?.problemCount === before ? text : undefined
}

/** What the files and the secret-named variables in a text stand for. */
export function secretsIn(text: string, { file, machine }: Context): string[] {
  const place = { source: sourceOf(file), entry: entryOf('', {}), machine }
  return [...text.matchAll(/\$\{(?:env:)?(file:|\w+)[^}]*\}/g)]
    .filter(([, name = '']) => name === 'file:' || isSecretName(name))
    .map(([variable]) => expandVariables(variable, place, () => ''))
    .filter(Boolean)
}

/** In quotes too, so that a variable can give it. */
export function numberOf(
  field: Field | undefined,
  context: Context,
  { least, most, isWhole }: { least: number; most: number; isWhole: boolean },
): number | undefined {
  const given = typeof field?.value === 'string' ? textOf(field, context) : field?.value
  if (given === undefined) return undefined
  const number = typeof given === 'string' && /^\s*\d+(?:\.\d+)?\s*$/.test(given) ? Number(given) : given
  return typeof number === 'number' &&
    number >= least &&
    number <= most &&
    (!isWhole || Number.isInteger(number))
    ? number
    : field?.fail(`It must be a ${isWhole ? 'whole ' : ''}number from ${least} to ${most}.`)
}
