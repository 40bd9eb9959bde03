import { tryParse } from './json-text.ts'
import type { CallRow } from './model.ts'

/** A summary may stop anywhere, even within an escape. */
const SCRIPT = /^\{\s*"script"\s*:\s*"((?:[^"\\]|\\u[\da-fA-F]{4}|\\[^u])*)/

export const isScript = ({ method, name }: Pick<CallRow, 'method' | 'name'>): boolean =>
  method === 'tools/call' && name === 'execute'

/** The start of the script that a call runs, as code on one line. */
export function scriptLineOf(call: Pick<CallRow, 'method' | 'name' | 'summary'>): string | undefined {
  const escaped = isScript(call) ? SCRIPT.exec(call.summary)?.[1] : undefined
  const script = escaped && tryParse(`"${escaped}"`)
  return typeof script === 'string' ? script.trim().replaceAll(/\s*\n\s*/g, ' ↵ ') : undefined
}
