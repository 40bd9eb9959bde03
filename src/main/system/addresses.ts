import type { AddressInfo, Server } from 'node:net'
import { codeOf, messageOf, UserError } from '../../shared/errors.ts'

/** Takes a host with or without its port. A name that merely resolves to loopback does not count. */
export const isLoopback = (host: string): boolean =>
  /^(?:(?:localhost|127(?:\.\d{1,3}){3}|\[::1\])(?::\d+)?|::1)$/i.test(host)

/** Gives the port. */
export function listen(server: Server, host: string, port: number): Promise<number> {
  const causes: Record<string, string> = {
    EADDRINUSE: `Port ${port} is already in use on ${host}. Stop what is using it, or choose another port.`,
    EACCES: `This user may not listen on port ${port}. Choose one above 1023.`,
    EADDRNOTAVAIL: `${host} is not an address of this machine.`,
  }
  return new Promise((resolve, reject) => {
    server.once('error', (error) =>
      reject(
        new UserError(causes[codeOf(error)] ?? `Cannot listen on ${host}:${port}: ${messageOf(error)}.`),
      ),
    )
    server.listen(port, host, () => resolve((server.address() as AddressInfo).port))
  })
}
