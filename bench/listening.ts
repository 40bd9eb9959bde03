import { once } from 'node:events'
import { connect, createServer } from 'node:net'
import { setTimeout as sleep } from 'node:timers/promises'

/** Starts the command that `commandFor` gives for a free port, and waits until it listens. */
export async function listening(box, commandFor) {
  const probe = createServer().listen(0, '127.0.0.1')
  await once(probe, 'listening')
  const { port } = probe.address()
  await once(probe.close(), 'close')
  const started = box.spawn(commandFor(String(port)), { stdio: ['pipe', 'ignore', 'ignore'] })
  for (let attempt = 0; attempt < 2000; attempt++, await sleep(10)) {
    const socket = connect(port, '127.0.0.1')
    if (
      await once(socket, 'connect').then(
        () => socket.destroy(),
        () => false,
      )
    )
      return { port, pid: started.child.pid }
  }
  throw new Error(`Nothing listened for ${commandFor('PORT').join(' ')}`)
}
