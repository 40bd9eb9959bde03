// A client for what mysql2 never sends: cursors, long data, batches and the newer capabilities.
import { once } from 'node:events'
import { connect } from 'node:net'
import { CAN, COMMAND } from '../../src/main/outgoing/mysql/codes.ts'
import { framed, Framer, int, joined, LARGEST_PACKET } from '../../src/main/outgoing/mysql/wire.ts'

const LATEST = int(0xffff_ffff, 4)
const MULTI_RESULTS = 0b111 << 16
const BASIC = CAN.protocol41 | CAN.secureLogin | CAN.namePlugin | CAN.nameDatabase | MULTI_RESULTS

/** Of a user with no password. */
export const login = (user, { can = 0, mariadbCan = 0 } = {}) =>
  joined(
    joined(int(BASIC | can, 4), int(LARGEST_PACKET, 4), 45, Buffer.alloc(19), int(mariadbCan, 4)),
    joined(user, 0, 0, 'shop', 0, 'mysql_native_password', 0),
  )

export const query = (sql) => joined(COMMAND.query, sql)
export const prepare = (sql) => joined(COMMAND.prepare, sql)
/** About the statement that was prepared last. */
export const about = (command, ...rest) => joined(command, LATEST, ...rest)
export const execute = (...rest) => about(COMMAND.execute, 0, int(1, 4), ...rest)
export const openCursor = (...rest) => about(COMMAND.execute, 1, int(1, 4), ...rest)
export const fetchRows = (count) => about(COMMAND.fetch, int(count, 4))

export const isPrepared = (payload) => payload[0] === 0 && payload.length === 12

/**
 * Sends the commands without waiting, but for a statement's id, which all but the first command about it use. Gives
 * the payloads of each reply.
 */
export async function converse(port, loginPayload, commands) {
  const socket = connect(port, '127.0.0.1')
  const framer = new Framer(LARGEST_PACKET)
  const unsent = [...commands, joined(COMMAND.quit)]
  function sendMore(id) {
    const at = unsent.findIndex(([command]) => command === COMMAND.prepare)
    for (const [index, each] of unsent.splice(0, at < 0 ? unsent.length : at + 2).entries()) {
      const needsId = id && (at < 0 || index < at) && each.subarray(1, 5).equals(LATEST)
      socket.write(framed([needsId ? joined(each[0], id, each.subarray(5)) : each], 0))
    }
  }
  const replies = []
  socket.on('data', (chunk) => {
    for (const { payload, sequence } of framer.push(chunk)) {
      if (sequence === 0) socket.write(framed([loginPayload], 1))
      else if (sequence === 1) {
        replies.push([payload])
        if (isPrepared(payload)) sendMore(payload.subarray(1, 5))
      } else if (replies.length === 0) sendMore()
      else replies.at(-1).push(payload)
    }
  })
  await once(socket, 'close')
  return replies
}
