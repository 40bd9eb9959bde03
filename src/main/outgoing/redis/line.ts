import type { LineServer } from '../tap.ts'
import { StandIn } from './stand-in.ts'
import { watch } from './watch.ts'

export const serveRedis: LineServer = (line) => {
  // A client may close its side and still read its answers.
  line.client.allowHalfOpen = true
  return line.tap.mocks ? new StandIn(line, line.tap.mocks).serve() : watch(line)
}
