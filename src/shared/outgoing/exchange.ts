// A call that a program made to a service, as it is recorded, shown and kept in a mock file.
import { z } from 'zod'
import { httpRequest, httpResponse } from './http.ts'
import { mysqlRequest, mysqlResponse } from './mysql.ts'
import { postgresRequest, postgresResponse } from './postgres.ts'
import type { Protocol } from './protocols.ts'
import { redisRequest, redisResponse } from './redis.ts'

const exchangeOf = <Name extends Protocol, Request extends z.ZodType, Response extends z.ZodType>(
  protocol: Name,
  request: Request,
  response: Response,
) =>
  z.strictObject({
    protocol: z.literal(protocol),
    /** The real service, as `HOST:PORT`. */
    target: z.string(),
    request,
    response: response.optional(),
    /** Why the connection ended before the response did. */
    failure: z.string().optional(),
  })

export const exchangeSchema = z.discriminatedUnion('protocol', [
  exchangeOf('http', httpRequest, httpResponse),
  exchangeOf('grpc', httpRequest, httpResponse),
  exchangeOf('redis', redisRequest, redisResponse),
  exchangeOf('postgres', postgresRequest, postgresResponse),
  exchangeOf('mysql', mysqlRequest, mysqlResponse),
])

/** One with neither `response` nor `failure` has not been answered. */
export type Exchange<Of extends Protocol = Protocol> = Extract<
  z.infer<typeof exchangeSchema>,
  { protocol: Of }
>
