import { UserError } from '../../../shared/errors.ts'
import { HEADER_NAME } from '../../protocol/mirrored-headers.ts'

/** A value of the user's would cut or garble every message. */
const FRAMING = new Set(['content-length', 'content-encoding', 'transfer-encoding'])

/** Checks headers that a user gave, and puts their names in lower case. No message repeats a value. */
export function checkedHeaders(given: [name: string, value: string][]): Record<string, string> {
  const headers: Record<string, string> = {}
  for (const [spelt, value] of given) {
    const name = spelt.trim().toLowerCase()
    if (!HEADER_NAME.test(name))
      throw new UserError(
        'A header\'s name has a character that is not allowed in one. Write it like "X-Team: blue".',
        'usage',
      )
    if (FRAMING.has(name))
      throw new UserError(`Sluice sets the ${name} header itself. Leave it out.`, 'usage')
    if (!/^[\t -~\u0080-\u00ff]*$/.test(value.trim()))
      throw new UserError(
        `The value of the ${name} header has a line break or another character that HTTP does not allow.`,
        'usage',
      )
    headers[name] = Object.hasOwn(headers, name) ? `${headers[name]}, ${value.trim()}` : value.trim()
  }
  return headers
}
