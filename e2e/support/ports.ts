import { randomInt } from 'node:crypto'
import { createServer } from 'node:net'
import { listen } from '../../src/main/system/addresses.ts'

/** Below the ports that the system hands out, so that no other test's connection takes it meanwhile. */
export async function freePort() {
  for (;;) {
    const server = createServer()
    const port = await listen(server, '127.0.0.1', randomInt(10_000, 32_000)).catch(() => undefined)
    await new Promise((resolve) => server.close(resolve))
    if (port) return port
  }
}

/** Gives the port on which `start` succeeded. Another test may take one between the look and the start. */
export async function startOnFreePort(start) {
  for (let attempt = 1; ; attempt++) {
    const port = await freePort()
    try {
      await start(port)
      return port
    } catch (error) {
      if (attempt === 3) throw error
    }
  }
}
