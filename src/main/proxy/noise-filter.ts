import { readFrame } from '../protocol/message.ts'
import type { Stage } from './stage.ts'

/** `--filter-stdout`: what a server prints that is no JSON-RPC goes to stderr, where it cannot upset the client. */
export const noiseFilter: Stage = {
  watches: (from) => from === 'server',

  handle({ frame }) {
    const text = frame.bytes.toString()
    const reading = readFrame(text)
    if (reading.kind === 'batch') return [{ type: 'forward', frame }]
    if (reading.kind !== 'noise')
      return [
        reading.flags.includes('not-json-rpc')
          ? { type: 'divert', bytes: frame.bytes }
          : { type: 'forward', frame },
      ]
    if (!reading.glued) return [{ type: 'divert', bytes: frame.bytes }]
    const message = reading.glued.text
    return [
      { type: 'divert', bytes: Buffer.from(text.replace(message, '').trimEnd() + '\n') },
      { type: 'forward', frame: { ...frame, bytes: Buffer.from(message + '\n') } },
    ]
  },
}
