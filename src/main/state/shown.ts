// A hold as people and other programs get to see it.
import type { Hold, ShownHold } from '../../shared/holds.ts'
import { objectOf } from '../../shared/json-fields.ts'
import { tryParse } from '../../shared/json-text.ts'
import { findSecrets, maskSecrets } from '../../shared/secrets.ts'

export function showHold(hold: Hold, reveal: boolean): ShownHold {
  const secrets = [hold.arguments, hold.edited, hold.answer].flatMap((text) => findSecrets(text ?? '')).length
  if (reveal) return { ...hold, secrets }
  return {
    ...hold,
    // A resource's name is a URI, which may hold a password.
    tool: hold.tool && maskSecrets(hold.tool),
    arguments: maskSecrets(hold.arguments),
    edited: hold.edited && maskSecrets(hold.edited),
    answer: hold.answer && maskSecrets(hold.answer),
    secrets,
  }
}

const JSON_FIELDS = new Set(['arguments', 'edited', 'answer', 'inputSchema'])
const TIME_FIELDS = new Set(['createdAt', 'openUntil', 'expiresAt', 'decidedAt'])

function fieldJson(name: string, value: unknown): string {
  if (TIME_FIELDS.has(name) && typeof value === 'number') return JSON.stringify(new Date(value))
  const isJson = JSON_FIELDS.has(name) && typeof value === 'string' && tryParse(value) !== undefined
  return isJson ? value.replaceAll(/[\r\n\t]/g, '') : JSON.stringify(value)
}

/** One line, with ISO times. What a hold keeps as JSON text goes in as it is, so numbers keep their digits. */
export function holdJson(hold: Hold, reveal = false): string {
  const fields = Object.entries(showHold(hold, reveal))
  return objectOf(fields.map(([name, value]) => [name, fieldJson(name, value)] as const))
}

/** Why a decision came too late. */
export function tooLate({ id, status, actor }: Hold): string {
  const by = actor ? ` by ${actor}` : ''
  const what =
    status === 'expired'
      ? 'has expired'
      : status === 'cancelled'
        ? 'was cancelled'
        : `was already ${status === 'denied' ? 'denied' : 'approved'}${by}`
  return `The call ${id} no longer waits: it ${what}.`
}
