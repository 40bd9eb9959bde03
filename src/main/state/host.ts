// The hidden command `host-state`: the SQLite backend behind JSON lines on stdio. It ends with its input, and
// so with its parent, however that ends.
import { createInterface } from 'node:readline'
import { messageOf, UserError } from '../../shared/errors.ts'
import { toLine, type HostReply, type HostRequest } from './hosted.ts'
import { SqliteState } from './sqlite.ts'

export async function hostState(file: string | undefined, prefix = ''): Promise<void> {
  if (!file) throw new UserError('"host-state" is for Sluice\'s own use.', 'usage')
  const state = new SqliteState(file, prefix)
  const answer = async ({ id, method, args, startBy }: HostRequest): Promise<HostReply> => {
    if (Date.now() > startBy) return { id, error: 'The process that keeps the state was too slow.' }
    try {
      return { id, result: await Reflect.apply(state[method], state, args) }
    } catch (error) {
      return { id, error: messageOf(error) }
    }
  }
  // Ctrl+C reaches the whole group, and the parent still has holds to cancel.
  process.on('SIGINT', () => {})
  process.stdout.on('error', () => process.exit(0))
  for await (const line of createInterface(process.stdin))
    void answer(JSON.parse(line) as HostRequest).then((reply) => process.stdout.write(toLine(reply)))
  await state.close()
}
