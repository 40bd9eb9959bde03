// A Redis command and its reply. docs/reference/outgoing-redis.md lists how each type of RESP is written.
import { z } from 'zod'
import { bytesSchema, type Bytes } from './bytes.ts'

export type Pairs = [Reply, Reply][]

/** What is common is plain: a bulk string, an integer, a boolean, null and an array. */
export type Reply =
  | Bytes
  | number
  | boolean
  | null
  | Reply[]
  | { status: string }
  | { error: string }
  | { blobError: string }
  | { integer: string | number }
  | { double: string | number }
  | { bigNumber: string | number }
  | { verbatim: Bytes; format?: string }
  | { nullArray: true }
  | { set: Reply[] }
  | { push: Reply[] }
  | { map: { [key: string]: Reply } | Pairs }
  | { attributes: Pairs; value: Reply }

const whole = z.union([z.string().regex(/^[+-]?\d+$/), z.int()])

const reply: z.ZodType<Reply> = z.lazy(() => {
  const pairs = z.array(z.tuple([reply, reply]))
  return z.union(
    [
      bytesSchema,
      z.number(),
      z.boolean(),
      z.null(),
      z.array(reply),
      z.strictObject({ status: z.string() }),
      z.strictObject({ map: z.union([z.record(z.string(), reply), pairs]) }),
      z.strictObject({ set: z.array(reply) }),
      z.strictObject({ double: z.union([z.string(), z.number()]) }),
      z.strictObject({ error: z.string() }),
      z.strictObject({ blobError: z.string() }),
      z.strictObject({ integer: whole }),
      z.strictObject({ bigNumber: whole }),
      z.strictObject({ verbatim: bytesSchema, format: z.string().length(3).optional() }),
      z.strictObject({ nullArray: z.literal(true) }),
      z.strictObject({ push: z.array(reply) }),
      z.strictObject({ attributes: pairs, value: reply }),
    ],
    'a reply is text, a number, null, a list, or one type such as "status: OK" or "map: {name: Ada}"',
  )
})

/** Its name, then its arguments. */
const command = z.array(bytesSchema).min(1)
/** The whole size, where it was too large to keep and only its start is here. */
const cutFromBytes = z.number().optional()

export const redisRequest = z.strictObject({
  command,
  /** Left out if it is 0. */
  database: z.int().optional(),
  /** Of `EXEC`: the commands since `MULTI`. */
  queued: z.array(command).optional(),
  /** Redis refused to queue it after `MULTI`. */
  inTransaction: z.boolean().optional(),
  /** Nobody asked: Redis sent the words of `command` and then the reply, such as `message`, a channel and a text. */
  pushed: z.boolean().optional(),
  cutFromBytes,
})

/** Has `reply` or `error`, or neither after `CLIENT REPLY OFF`. */
export const redisResponse = z.strictObject({
  reply: reply.optional(),
  error: z.string().optional(),
  cutFromBytes,
})

export type RedisRequest = z.infer<typeof redisRequest>
export type RedisResponse = z.infer<typeof redisResponse>
