import { parseDuration } from '../../../shared/format.ts'

const LONGEST_RUN_MS = 7 * 86_400_000

export const DURATION_HELP = 'Give a time such as 30s or 5m, up to 7d.'

/** In milliseconds. A bare number is seconds. */
export function durationFrom(text: string): number | undefined {
  const ms = parseDuration(/^[\d.]+$/.test(text) ? `${text}s` : text)
  return ms && ms <= LONGEST_RUN_MS ? ms : undefined
}
