// What the user is told when a connection cannot be followed.
import type { Line } from '../tap.ts'

/** The `failure` of a call that the program did not wait for. */
export const ABANDONED = 'The program closed the connection before Redis answered.'
export const DROPPED = 'Redis closed the connection before it answered.'

export const clientWantsTls = ({ service }: Line): string =>
  `redis: A client of port ${service.listenPort} insists on TLS, which Sluice can neither record nor replay. Connect with redis:// instead of rediss://, to a server that allows it.`

export const serverWantsTls = ({ target }: Line): string =>
  `${target} ended the connection without a word of Redis's protocol. It may insist on TLS, which Sluice can neither record nor replay. Use a port without TLS.`
