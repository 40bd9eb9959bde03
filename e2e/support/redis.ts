import { spawnSync } from 'node:child_process'
import { freePort } from './ports.ts'

/** For `test.skipIf(!hasRedis)`. */
export const hasRedis = spawnSync('redis-server', ['--version']).status === 0

/** A real Redis that ends with the sandbox. It keeps nothing on disk, so it is empty after `restart`. */
export async function startRedis(box, { password = '' } = {}) {
  let port, peer
  const start = async () => {
    const flags = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--requirepass', password]
    peer = box.spawn(['redis-server', ...flags])
    await peer.until(() => peer.lines.some((line) => line.includes('Ready to accept connections')))
  }
  // Another test may take the port between the look and the start.
  for (let attempt = 1; ; attempt++) {
    port = await freePort()
    try {
      await start()
      break
    } catch (error) {
      if (attempt === 3) throw error
    }
  }
  const stop = () => peer.kill()
  return {
    port,
    dsn: `redis://${password && `:${encodeURIComponent(password)}@`}127.0.0.1:${port}`,
    stop,
    /** On the same port, whether it runs or not. */
    restart: () => stop().then(start),
    /** Leaves its connections open and unanswered. */
    hang: () => peer.child.kill('SIGSTOP'),
    resume: () => peer.child.kill('SIGCONT'),
  }
}
