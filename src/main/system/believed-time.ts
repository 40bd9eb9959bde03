// The time by which old data is deleted. A clock that has been set wrong must not cost anyone their history, so a
// leap ahead is believed only once it has lasted a day. The time that a machine was off looks like one too.
import { readFileSync } from 'node:fs'
import { uptime } from 'node:os'
import { join } from 'node:path'
import { replaceFile } from './files.ts'

const DOUBT_MS = 86_400_000
const SLACK_MS = 60_000

interface Reading {
  at: number
  /** How long the machine had been up, which no setting of the clock changes. */
  upMs: number
}

interface Seen extends Reading {
  leaps: { at: number; ms: number }[]
}

function read(file: string): Seen | undefined {
  try {
    const seen = JSON.parse(readFileSync(file, 'utf8')) as Seen
    const numbers = [seen.at, seen.upMs, ...seen.leaps.flatMap(({ at, ms }) => [at, ms])]
    return numbers.every(Number.isFinite) ? seen : undefined
  } catch {
    return undefined
  }
}

/** Never throws. What it has seen of the clock is kept in `folder`. */
export function believedTime(
  folder: string,
  now: Reading = { at: Date.now(), upMs: uptime() * 1000 },
): number {
  const file = join(folder, 'clock.json')
  const seen = read(file)
  const { at: lastAt, upMs: lastUpMs, leaps: earlier } = seen ?? { ...now, leaps: [] }
  const leapMs = now.at - lastAt - (now.upMs >= lastUpMs ? now.upMs - lastUpMs : now.upMs)
  const leaps = earlier.filter(({ at }) => at <= now.at + SLACK_MS && now.at - at < DOUBT_MS)
  if (leapMs > SLACK_MS) leaps.push({ at: now.at, ms: leapMs })
  if (!seen || Math.abs(leapMs) > SLACK_MS || now.upMs < lastUpMs) {
    try {
      replaceFile(file, JSON.stringify({ ...now, leaps }))
    } catch {
      // The leap is found again at the next look.
    }
  }
  return leaps.reduce((time, { ms }) => time - ms, now.at)
}
