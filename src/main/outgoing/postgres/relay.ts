// Passes a connection on unchanged, while a watcher reads along.
import { reachServer, relay, type Follower } from '../relay.ts'
import type { Line } from '../tap.ts'
import { fatalMessage } from './answers.ts'
import { databaseOf, warnIfExposed, type Opening } from './opening.ts'
import { Watcher } from './watcher.ts'

const followerFor = (watcher: Watcher): Follower => ({
  see(side, chunk) {
    try {
      if (side === 'client') watcher.fromClient(chunk)
      else watcher.fromServer(chunk)
    } catch (error) {
      watcher.end('Sluice could not read the rest of the connection.')
      throw error
    }
  },
  closed: (side) => watcher.end(`The ${side} closed the connection.`),
})

export async function watch(line: Line, opening: Opening): Promise<void> {
  const { tap, target } = line
  const server = await reachServer(line, (why) => fatalMessage('08001', why))
  if (!server) return
  if (opening.kind === 'unknown')
    tap.warn(
      `postgres: A connection to ${target} is passed on but not recorded: it does not begin as version 3 of PostgreSQL's protocol does.`,
    )
  const witness = opening.kind === 'startup' ? tap.witness : undefined
  warnIfExposed(line, opening)
  server.write(opening.bytes)
  relay(line, server, witness && followerFor(new Watcher(line, witness, databaseOf(opening))))
}
