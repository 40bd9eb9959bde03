// `--verbose`: one line for each message.
import { formatBytes, formatDuration, formatTime } from '../../shared/format.ts'
import { textAt } from '../../shared/json-text.ts'
import { maskSecrets } from '../../shared/secrets.ts'
import { plain } from '../../shared/terminal-text.ts'
import { redactPayment } from '../journal/redact.ts'
import { failureOf, subjectOf } from '../protocol/describe.ts'
import type { Sighting } from './message-tap.ts'

const SHOWN_CHARACTERS = 400
/** Masking looks further than is shown, so that a secret cut by the end is still recognised. */
const MASKED_CHARACTERS = 20_000

function shortened(text: string, most: number): string {
  const masked = maskSecrets(text.slice(0, MASKED_CHARACTERS))
  const isWhole = masked.length <= most && text.length <= MASKED_CHARACTERS
  return isWhole ? masked : `${masked.slice(0, most)}… (${formatBytes(Buffer.byteLength(text))})`
}

function bodyOf({ message, text }: Sighting): string | undefined {
  if (message.kind === 'response') return textAt(text, ['result']) ?? textAt(text, ['error'])
  const kept = redactPayment(text)
  return textAt(kept, ['params', 'arguments']) ?? textAt(kept, ['params'])
}

export function verboseLine(sighting: Sighting): string {
  const { message, from, asked, isOwn } = sighting
  const request = message.kind === 'request' ? message : asked?.request
  const words = [
    formatTime(Date.now()),
    from === 'client' ? 'client → server' : `client ← ${isOwn ? 'sluice' : 'server'}`,
    shortened(message.kind === 'notification' ? message.method : (request?.method ?? '(no request)'), 100),
    shortened((request && subjectOf(request)) ?? '', 100),
    message.kind !== 'notification' && `#${shortened(message.id, 40)}`,
    message.kind === 'response' && (failureOf(message) === undefined ? 'ok' : 'error'),
    asked && formatDuration(performance.now() - asked.at),
    shortened(bodyOf(sighting) ?? '', SHOWN_CHARACTERS),
  ]
  return plain(words.filter(Boolean).join(' ')) + '\n'
}
