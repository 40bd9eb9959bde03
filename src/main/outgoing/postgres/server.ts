// PostgreSQL behind `--tcp`. `watch` passes a connection on and records it; `replay` answers it from a mock.
import type { Line } from '../tap.ts'
import { readOpening } from './opening.ts'
import { watch } from './relay.ts'
import { replay } from './replay.ts'

export async function servePostgres(line: Line): Promise<void> {
  const opening = await readOpening(line)
  if (!opening) line.client.destroy()
  else if (line.tap.mocks) await replay(line, line.tap.mocks, opening)
  else await watch(line, opening)
}
