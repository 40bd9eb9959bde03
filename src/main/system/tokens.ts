import { createHash, randomBytes, timingSafeEqual } from 'node:crypto'
import type { IncomingHttpHeaders } from 'node:http'

export const newToken = (): string => randomBytes(24).toString('base64url')

const digest = (text: string) => createHash('sha256').update(text).digest()

export const isToken = (given: string | null | undefined, token: string): boolean =>
  typeof given === 'string' && timingSafeEqual(digest(given), digest(token))

export const bearerOf = (headers: IncomingHttpHeaders): string | undefined =>
  /^Bearer +(.+)$/i.exec(headers.authorization ?? '')?.[1]
