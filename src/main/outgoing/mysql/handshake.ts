// The server's greeting and the client's login. Nothing that proves who the user is leaves this file.
import { randomBytes } from 'node:crypto'
import type { Facts } from '../tap.ts'
import { CAN, MARIADB_CAN, STATUS, statuses } from './codes.ts'
import { int, joined, Reader, textOf } from './wire.ts'

export const PROTOCOL_VERSION = 10
const UTF8MB4 = 45
const SHA2_PLUGIN = 'caching_sha2_password'
const SHA2_TOKEN_BYTES = 32

export const PASSWORD_IS_KNOWN = Buffer.of(1, 3)
/** The same plugin's other verdict, after which the client needs TLS or the server's public key. */
export const asksForPassword = (payload: Buffer): boolean => payload.equals(Buffer.of(1, 4))

export interface Capabilities {
  can: number
  mariadbCan: number
}

/** What the two ends of a connection agreed on. */
export interface Terms extends Capabilities {
  collation: number
}

export interface Greeting extends Terms {
  version: string
  status: number
}

export interface Login {
  terms: Terms
  database: string | undefined
  /** Its plugin waits to hear that the server knew the password, before the OK. */
  awaitsVerdict: boolean
}

/** These would hide the traffic. */
export const OPAQUE: Capabilities = { can: CAN.tls | CAN.compress | CAN.zstd, mariadbCan: 0 }

/** `offer` is the payload without the `withheld` capabilities. `greeting` is as the server sent it. */
export function readGreeting(payload: Buffer, withheld: Capabilities): { greeting: Greeting; offer: Buffer } {
  const offer = Buffer.from(payload)
  const reader = new Reader(payload)
  const withholding = (flags: number, length: number) => {
    const given = reader.int(length)
    offer.writeUIntLE((given & ~flags) >>> 0, reader.at - length, length)
    return given
  }
  if (reader.int(1) !== PROTOCOL_VERSION) throw new Error('the server does not greet as MySQL does')
  const version = textOf(reader.terminated())
  reader.bytes(13)
  const low = withholding(withheld.can, 2)
  const [collation, status] = [reader.int(1), reader.int(2)]
  const can = low | (withholding(withheld.can >>> 16, 2) << 16)
  reader.bytes(7)
  const mariadbCan = can & CAN.beMysql ? 0 : withholding(withheld.mariadbCan, 4)
  return { greeting: { version, can, mariadbCan, collation, status }, offer }
}

export const factsOf = ({ version, collation, status }: Greeting): Facts => ({
  version,
  collation: String(collation),
  ...(status !== STATUS.autocommit && { status: statuses.wordsOf(status) }),
})

/** The greeting of a server that is gone. */
export function greetingFrom(facts: Facts, connectionId: number): Buffer {
  const { version = '8.0.0-sluice', collation, status = 'autocommit' } = facts
  const isMariadb = /mariadb/i.test(version)
  const upToOmitEof = (CAN.omitEof * 2 - 1) & ~OPAQUE.can
  const can = isMariadb ? upToOmitEof & ~CAN.beMysql : upToOmitEof | CAN.queryAttributes
  const mariadbCan = isMariadb ? MARIADB_CAN.bulk | MARIADB_CAN.extendedTypes : 0
  // MySQL's newer clients come without the older plugin.
  const plugin = isMariadb || version.startsWith('5.') ? 'mysql_native_password' : SHA2_PLUGIN
  const salt = randomBytes(10).toString('hex')
  return joined(
    joined(PROTOCOL_VERSION, version, 0, int(connectionId, 4), salt.slice(0, 8), 0),
    joined(int(can & 0xffff, 2), Number(collation) || UTF8MB4, int(statuses.flagsOf(status), 2)),
    joined(int(can >>> 16, 2), salt.length + 1, Buffer.alloc(6), int(mariadbCan, 4)),
    joined(salt.slice(8), 0, plugin, 0),
  )
}

/** Whether a client's first packet starts what it was not offered. */
export function insistedOn(payload: Buffer): 'TLS' | 'compression' | undefined {
  const can = new Reader(payload).int(4)
  return can & CAN.tls ? 'TLS' : can & OPAQUE.can ? 'compression' : undefined
}

const awaitsVerdict = (plugin: Buffer, tokenBytes: number) =>
  plugin.toString() === SHA2_PLUGIN && tokenBytes === SHA2_TOKEN_BYTES

export function readLogin(payload: Buffer, offered: Capabilities): Login {
  const reader = new Reader(payload)
  const asked = reader.int(4)
  const can = asked & offered.can
  if (!(can & CAN.protocol41)) throw new Error('the client speaks a protocol older than MySQL 4.1')
  reader.bytes(4)
  const collation = reader.int(1)
  reader.bytes(19)
  const mariadbCan = reader.int(4) & (asked & CAN.beMysql ? 0 : offered.mariadbCan)
  reader.terminated()
  const token = can & (CAN.longLogin | CAN.secureLogin) ? reader.counted() : reader.terminated()
  const database = (can & CAN.nameDatabase && textOf(reader.terminated())) || undefined
  const terms = { can, mariadbCan, collation }
  return { terms, database, awaitsVerdict: awaitsVerdict(reader.terminated(), token.length) }
}

export function readChangeOfUser(payload: Buffer, before: Terms): Login {
  const reader = new Reader(payload, 1)
  reader.terminated()
  const token = before.can & CAN.secureLogin ? reader.bytes(reader.int(1)) : reader.terminated()
  const database = textOf(reader.terminated()) || undefined
  const terms = { ...before, collation: reader.left >= 2 ? reader.int(2) : before.collation }
  return { terms, database, awaitsVerdict: awaitsVerdict(reader.terminated(), token.length) }
}
