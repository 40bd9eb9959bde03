// Carries out what is asked on a control socket.
import type { Socket } from 'node:net'
import { messageOf, UserError } from '../../shared/errors.ts'
import type { JsonObject } from '../../shared/json-text.ts'
import { scalarText } from '../../shared/json-text.ts'
import { MAX_FRAME_BYTES } from '../protocol/line-framer.ts'
import type { LiveSession } from '../proxy/context.ts'
import { isToken } from '../system/tokens.ts'
import { CONTROL_FORMAT } from './entry.ts'
import { Injector } from './injector.ts'
import { Supervisor } from './supervisor.ts'
import { hear, say, type Recalled } from './wire.ts'

const HELLO_BYTES = 4096
const HELLO_MS = 10_000
const RECALL_MS = 60_000

const injectorOf = (session: LiveSession) =>
  session.relay.tap instanceof Injector ? session.relay.tap : new Injector(session)

function restartObstacle({ slot, recorder }: LiveSession): string | null {
  if (slot) return slot.isLeaving ? 'This session is ending.' : null
  return recorder.target.upstream === null
    ? 'Only a server that a stdio client started can be restarted in place. Stop and start this route or listener instead.'
    : 'This server is remote, so Sluice cannot restart it.'
}

function admit({ format, token, session }: JsonObject, own: string, sessions: Map<string, LiveSession>) {
  if (typeof token !== 'string' || !isToken(token, own))
    throw new UserError('The token is wrong.', 'unavailable')
  if (typeof format !== 'number' || format > CONTROL_FORMAT)
    throw new UserError(
      'This session runs in an older version of Sluice. To upgrade it, restart the server from its client.',
      'unavailable',
    )
  const found = sessions.get(scalarText(session))
  if (!found) throw new UserError('This session has ended.', 'unavailable')
  return found
}

/** The connections of each session, which end with it. */
const connections = new WeakMap<LiveSession, Set<Socket>>()

function tie(socket: Socket, session: LiveSession): void {
  const sockets = connections.get(session) ?? new Set()
  if (!connections.has(session)) void session.relay.closed.then(() => sockets.forEach((each) => each.end()))
  connections.set(session, sockets.add(socket))
  socket.on('close', () => sockets.delete(socket))
}

export function answer(socket: Socket, token: string, sessions: Map<string, LiveSession>): void {
  let session: LiveSession | undefined
  let onRecalled = (_messages: Recalled[]) => {}
  const silence = setTimeout(() => socket.destroy(), HELLO_MS).unref()

  const recall = () =>
    new Promise<Recalled[]>((resolve, reject) => {
      const giveUp = () => reject(new UserError('The recording could not be read, so nothing was restarted.'))
      onRecalled = resolve
      if (socket.destroyed) giveUp()
      socket.on('close', giveUp)
      setTimeout(giveUp, RECALL_MS).unref()
      say(socket, { type: 'recall' })
    })

  async function restart(live: LiveSession): Promise<void> {
    const { slot } = live
    const obstacle = restartObstacle(live)
    if (!slot || obstacle) throw new UserError(obstacle ?? '', 'unavailable')
    const supervisor = slot.keeper instanceof Supervisor ? slot.keeper : new Supervisor(live, slot, false)
    await supervisor.catchUp(recall)
    if (slot.keeper !== supervisor) throw new UserError('Another restart failed meanwhile. Try again.')
    say(socket, { type: 'restarted', failedCalls: await supervisor.restart('the user asked for it') })
  }

  function take(line: JsonObject): Promise<void> | void {
    if (!session) {
      session = admit(line, token, sessions)
      clearTimeout(silence)
      tie(socket, session)
      const obstacles = { inject: injectorOf(session).obstacle, restart: restartObstacle(session) }
      say(socket, { type: 'welcome', format: CONTROL_FORMAT, obstacles })
    } else if (line.type === 'inject' && typeof line.request === 'string')
      socket.on(
        'close',
        injectorOf(session).send(line.request, (report) => say(socket, report)),
      )
    else if (line.type === 'restart') return restart(session)
    else if (line.type === 'recalled' && Array.isArray(line.messages)) onRecalled(line.messages as Recalled[])
    else throw new UserError('This session does not know that order.', 'usage')
  }

  function refuse(error: unknown): void {
    say(socket, {
      type: 'error',
      message: messageOf(error),
      code: error instanceof UserError ? error.code : 'failed',
    })
    socket.end()
  }

  hear(
    socket,
    () => (session ? MAX_FRAME_BYTES : HELLO_BYTES),
    (line) => {
      try {
        void take(line)?.catch(refuse)
      } catch (error) {
        refuse(error)
      }
    },
  )
}
