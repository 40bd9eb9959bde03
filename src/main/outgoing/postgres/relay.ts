// Passes a connection on unchanged, while a watcher reads along.
import type { Socket } from 'node:net'
import { messageOf } from '../../../shared/errors.ts'
import type { Line } from '../tap.ts'
import { fatalMessage } from './answers.ts'
import { databaseOf, warnIfExposed, type Opening } from './opening.ts'
import { Watcher } from './watcher.ts'

export async function relay(line: Line, opening: Opening): Promise<void> {
  const { client, tap, target } = line
  let server: Socket
  try {
    server = await line.connect()
  } catch (error) {
    tap.warn(`postgres: ${messageOf(error)}`)
    client.resume().end(fatalMessage('08001', messageOf(error)))
    return
  }
  const giveUp = (why: string) =>
    tap.warn(`postgres: A connection to ${target} is passed on but not recorded: ${why}.`)
  if (opening.kind === 'unknown') giveUp("it does not begin as version 3 of PostgreSQL's protocol does")
  let watcher =
    opening.kind === 'startup' && tap.witness && new Watcher(line, tap.witness, databaseOf(opening))
  const stop = (failure: string) => {
    const stopped = watcher
    watcher = undefined
    try {
      if (stopped) stopped.end(failure)
    } catch (error) {
      giveUp(messageOf(error))
    }
  }
  const join = (from: Socket, to: Socket, side: 'fromClient' | 'fromServer') => {
    from.on('data', (chunk: Buffer) => {
      try {
        if (watcher) watcher[side](chunk)
      } catch (error) {
        giveUp(messageOf(error))
        stop('Sluice could not read the rest of the connection.')
      }
    })
    from.pipe(to)
    const closed = () => {
      stop(`The ${side === 'fromClient' ? 'client' : 'server'} closed the connection.`)
      to.destroySoon()
    }
    if (from.destroyed) closed()
    else from.once('close', closed)
  }
  warnIfExposed(line, opening)
  server.write(opening.bytes)
  join(client, server, 'fromClient')
  join(server, client, 'fromServer')
}
