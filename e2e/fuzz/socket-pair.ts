import { duplexPair } from 'node:stream'
import { setImmediate as nextTurn } from 'node:timers/promises'

/** A connection in memory, which keeps its chunks apart. Sluice gets `near`, and `heard` is what it wrote there. */
export function socketPair() {
  const [near, far] = duplexPair()
  const heard = []
  near.destroySoon = () => near.end().destroy()
  near.on('error', () => {})
  far.on('error', () => {}).on('data', (chunk) => heard.push(chunk))
  async function settle() {
    for (let waiting = Infinity; far.writableLength < waiting; await nextTurn()) waiting = far.writableLength
  }
  return { near, far, heard, settle }
}
