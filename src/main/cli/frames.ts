import type { Command } from 'commander'
import { formatTime } from '../../shared/format.ts'
import type { FrameBody } from '../../shared/model.ts'
import { holdsExchange } from '../store/exchange-text.ts'
import { frameBytes, framesOfSession } from '../store/frames.ts'
import { resolveSession } from '../store/sessions.ts'
import { openStore } from './open-store.ts'
import { examples, jsonOption, sessionOption } from './options.ts'
import { isoTime, paint, plain, print, printJson, tell } from './output.ts'

function toLine({ seq, at, from, kind, text }: FrameBody): string {
  const mark =
    kind === 'noise' || kind === 'gap'
      ? paint(`[${kind}] `, 'yellow')
      : holdsExchange(kind)
        ? `[${kind}] `
        : ''
  return `${paint(`${String(seq).padStart(5)}  ${formatTime(at)}  ${from.padEnd(6)}`, 'dim')}  ${mark}${plain(text)}`
}

async function listFrames({
  session,
  reveal = false,
  json,
}: {
  session: string
  reveal?: boolean
  json?: boolean
}) {
  const db = openStore().use((current) => current)
  let masked = 0
  for (const frame of framesOfSession(db, resolveSession(db, session), reveal)) {
    const { seq, at, from, text, kind, call, bytes, lineEnding, flags } = frame
    // Text cannot hold bytes that are not UTF-8.
    const isBinary = flags.includes('invalid-utf8') || flags.includes('oversize')
    const base64 = json && reveal && isBinary ? frameBytes(db, frame.id).toString('base64') : undefined
    const fields = { seq, at: isoTime(at), from, text, kind, call, bytes, lineEnding, flags, base64 }
    await (json ? printJson([fields]) : print([toLine(frame)]))
    if (!reveal) masked += frame.secrets
  }
  if (masked > 0 && !json) tell(`likely secrets are masked (${masked}). --reveal shows them.`)
}

export function addFrames(program: Command): void {
  program
    .command('frames')
    .description('print every frame and stderr line of a session')
    .addOption(sessionOption().makeOptionMandatory())
    .option('--reveal', 'print the exact text, secrets included')
    .addOption(jsonOption())
    .addHelpText(
      'after',
      examples('sluice frames --session last', 'sluice frames --session 3f2a --reveal --json'),
    )
    .action(listFrames)
}
