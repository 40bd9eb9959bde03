import { spawnSync } from 'node:child_process'
import { startOnFreePort } from './ports.ts'

/** For `test.skipIf(!hasRedis)`. */
export const hasRedis = spawnSync('redis-server', ['--version']).status === 0

/** A real Redis that ends with the sandbox. It keeps nothing on disk, so it is empty after `restart`. */
export async function startRedis(box, { password = '' } = {}) {
  let peer
  const start = async (port) => {
    const flags = ['--bind', '127.0.0.1', '--port', String(port), '--save', '', '--requirepass', password]
    peer = box.spawn(['redis-server', ...flags])
    await peer.until(() => peer.lines.some((line) => line.includes('Ready to accept connections')))
  }
  const port = await startOnFreePort(start)
  const stop = () => peer.kill()
  return {
    port,
    dsn: `redis://${password && `:${encodeURIComponent(password)}@`}127.0.0.1:${port}`,
    stop,
    /** On the same port, whether it runs or not. */
    restart: () => stop().then(() => start(port)),
    /** Leaves its connections open and unanswered. */
    hang: () => peer.child.kill('SIGSTOP'),
    resume: () => peer.child.kill('SIGCONT'),
  }
}
