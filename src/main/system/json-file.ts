import { existsSync } from 'node:fs'
import { createRequire } from 'node:module'
import type * as Jsonc from 'jsonc-parser'
import { tryParse } from '../../shared/json-text.ts'
import { readTextFile } from './files.ts'

/** Loaded only for a file that needs it, since the wrapper reads settings as it starts. */
function parseLeniently(text: string): unknown {
  const { parse, printParseErrorCode } = createRequire(import.meta.url)('jsonc-parser') as typeof Jsonc
  const errors: Jsonc.ParseError[] = []
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true })
  const [first] = errors
  if (!first) return value ?? {}
  const line = text.slice(0, first.offset).split(/\r\n?|\n/).length
  const fault = printParseErrorCode(first.error).replaceAll(/\B[A-Z]/g, ' $&')
  throw new Error(`line ${line} is not valid JSON (${fault.toLowerCase()})`)
}

/**
 * A JSON file that people may edit, so comments and trailing commas are allowed. A missing or empty one is `{}`.
 * An error gives a place and never a quote, as such files hold secrets.
 */
export function readJsonFile(file: string): unknown {
  if (!existsSync(file)) return {}
  const text = readTextFile(file)
  return tryParse(text) ?? parseLeniently(text)
}
