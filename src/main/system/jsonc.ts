import { createRequire } from 'node:module'
import type * as Jsonc from 'jsonc-parser'

/** Loaded on first use, since the wrapper reads settings as it starts. Its UMD build also defeats bundlers. */
export const jsonc = () => createRequire(import.meta.url)('jsonc-parser') as typeof Jsonc

export const LENIENT = { allowTrailingComma: true, allowEmptyContent: true }

/** What comes along when text is copied from a page or a chat. A parser calls each an invalid symbol. */
const PASTED: [RegExp, string][] = [
  [/^```/, 'a Markdown code fence, which must be removed'],
  [/^[“”„‘’']/, 'text needs straight double quotes'],
  [/^\u00a0/, 'a no-break space in place of a plain one'],
]

export const pastedAt = (text: string, offset: number): string | undefined =>
  PASTED.find(([sign]) => sign.test(text.slice(offset)))?.[1]

/** Such as "comma expected". */
export const causeOf = ({ error, offset }: Jsonc.ParseError, text: string): string =>
  pastedAt(text, offset) ??
  jsonc()
    .printParseErrorCode(error)
    .replaceAll(/\B[A-Z]/g, ' $&')
    .toLowerCase()
