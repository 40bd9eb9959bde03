import { createRequire } from 'node:module'
import type * as Jsonc from 'jsonc-parser'

/** Loaded on first use, since the wrapper reads settings as it starts. Its UMD build also defeats bundlers. */
export const jsonc = () => createRequire(import.meta.url)('jsonc-parser') as typeof Jsonc

export const LENIENT = { allowTrailingComma: true, allowEmptyContent: true }

/** Such as "comma expected". */
export const causeOf = ({ error }: Jsonc.ParseError): string =>
  jsonc()
    .printParseErrorCode(error)
    .replaceAll(/\B[A-Z]/g, ' $&')
    .toLowerCase()
