// MySQL and MariaDB. A `Session` reads the client's commands and a `Reading` the server's replies, neither with any
// I/O. The relay gives them copies of what it passes on, and the stand-in answers from a mock.
import type { LineServer } from '../tap.ts'
import { watch } from './relay.ts'
import { standIn } from './stand-in.ts'

export const serveMysql: LineServer = (line) => (line.tap.mocks ? standIn(line, line.tap.mocks) : watch(line))
