import { createServer, type AddressInfo, type Server } from 'node:net'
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

/** Whether a problem is that `listen` found its port in use, and the port has become free since. */
export async function isPortFreed(problem: string | null): Promise<boolean> {
  const [, port, host] = /Port (\d+) is already in use on (\S+)\. /.exec(problem ?? '') ?? []
  if (!host) return false
  const probe = createServer((socket) => socket.destroy())
  const isFree = await listen(probe, host, Number(port)).then(Boolean, () => false)
  await new Promise((resolve) => probe.close(resolve))
  return isFree
}
