// Why a server ended, as far as its stderr says, short enough for an error message.
import { stripVTControlCharacters } from 'node:util'
import { maskSecrets } from '../../shared/secrets.ts'

const KEPT_CHARACTERS = 8000
const SHOWN_CHARACTERS = 300
/** How Node, Python, Java, Go and Rust begin the line that names a crash. */
const CRASH = /^(?:[\w.$]*(?:error|exception)\b|panic:|fatal\b|thread .* panicked)/i
/** An error that is followed by more than its trace may be one that the server survived. */
const TRACE = /^\s|^[}\]]|^Node\.js v|^Require stack:|^- |^goroutine |^Caused by:|^note: /

export const withStderr = (kept: string, chunk: Buffer): string =>
  (kept + chunk.toString()).slice(-KEPT_CHARACTERS)

/** The last `count` lines. A stack trace fills those, so the error above it takes their place. */
export function lastLines(stderr: string, count: number): string[] {
  const lines = maskSecrets(stripVTControlCharacters(stderr))
    .split(/\r?\n/)
    .filter((line) => line.trim())
  const crash = lines.findLastIndex((line) => CRASH.test(line))
  const last = lines.slice(-count)
  if (crash === -1) return last
  const isTheEnd = lines.slice(crash + 1).every((line) => TRACE.test(line))
  if (isTheEnd) return lines.slice(crash, crash + 1)
  return crash < lines.length - count ? [lines[crash] ?? '', ...last.slice(1)] : last
}

/** A sentence to follow the one that says how it ended, or nothing. */
export function lastWords(stderr: string): string {
  const lines = lastLines(stderr, 3).map((line) => line.trim().slice(0, SHOWN_CHARACTERS))
  return lines.length > 0 ? ` Its last stderr: ${lines.join(' | ')}` : ''
}
