// What the user is told about TLS, which hides a connection from Sluice.
import type { MysqlError } from '../../../shared/outgoing/mysql.ts'

const SECURE_TRANSPORT_REQUIRED = '3159'
const ACCESS_DENIED = '1045'
const TURN_IT_OFF = 'Turn TLS off for this connection, such as with --ssl-mode=DISABLED or no "ssl" option.'

export const leftBeforeLogin = (target: string): string =>
  `mysql: A client of ${target} left without logging in, as one does that insists on TLS. Sluice cannot read TLS, so it offers none. ${TURN_IT_OFF}`

export const leftDuringLogin = (target: string): string =>
  `mysql: A client of ${target} gave up its login. Without TLS, which Sluice cannot read, it may need permission to fetch the server's public key, such as --get-server-public-key or allowPublicKeyRetrieval.`

export const insists = (target: string, what: 'TLS' | 'compression'): string =>
  `A client of ${target} insists on ${what}, which Sluice cannot read, so its calls are neither recorded nor replayed. ${what === 'TLS' ? TURN_IT_OFF : 'Turn it off for this connection.'}`

export const unencrypted = (target: string): string =>
  `mysql: ${target} offers TLS, but Sluice cannot read it, so the connection to it is not encrypted.`

export function aboutRefusal(target: string, { code }: MysqlError, offeredTls: boolean): string | undefined {
  if (code === SECURE_TRANSPORT_REQUIRED)
    return `mysql: ${target} insists on TLS, which Sluice cannot read. Use a server with require_secure_transport off.`
  if (code !== ACCESS_DENIED || !offeredTls) return undefined
  return `mysql: ${target} refused a login. If the password is right, the server or the account may insist on TLS (require_secure_transport, REQUIRE SSL), which Sluice cannot read.`
}
