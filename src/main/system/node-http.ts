import type * as Http from 'node:http'
import { createRequire } from 'node:module'

/** Importing `node:http` reads each of its exports, and so loads the whole of `fetch`: 60 ms and 15 MB. */
export const http = createRequire(import.meta.url)('node:http') as typeof Http
