import type { Exchange } from '../../shared/outgoing/exchange.ts'
import type { Protocol } from '../../shared/outgoing/protocols.ts'
import { httpDialect } from './http/dialect.ts'
import { mysqlDialect } from './mysql/dialect.ts'
import { postgresDialect } from './postgres/dialect.ts'
import { redisDialect } from './redis/dialect.ts'
import type { Dialect } from './tap.ts'

const DIALECTS: Record<Protocol, Dialect<Exchange>> = {
  http: httpDialect,
  grpc: httpDialect,
  redis: redisDialect,
  postgres: postgresDialect,
  mysql: mysqlDialect,
}

export const withoutSecrets = (exchange: Exchange): Exchange =>
  DIALECTS[exchange.protocol].withoutSecrets(exchange)

/** A secret is no part of it, so a call matches the entry from which that was removed. */
export const keyOf = (call: Exchange): string =>
  DIALECTS[call.protocol].keyOf(withoutSecrets({ ...call, response: undefined }))
