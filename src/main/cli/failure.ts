import { messageOf, UserError } from '../../shared/errors.ts'
import { plainLines } from '../../shared/terminal-text.ts'

/** Says what went wrong and exits: 2 for wrong usage, else 1. `SLUICE_DEBUG` adds the stack. */
export function reportFailure(error: unknown): void {
  const text = process.env.SLUICE_DEBUG && error instanceof Error ? error.stack : messageOf(error)
  const code = error instanceof UserError && error.code === 'usage' ? 2 : 1
  process.stderr.write(`sluice: ${plainLines(text ?? '')}\n`, () => process.exit(code))
}
