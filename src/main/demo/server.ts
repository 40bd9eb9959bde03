// The demo's servers: `demo-server.js weather` and `demo-server.js notes`.
import { serveStdio } from '@modelcontextprotocol/server/stdio'
import { installationAt } from '../system/installation.ts'
import { notesServer } from './notes-server.ts'
import { weatherServer } from './weather-server.ts'

const kind = process.argv[2]
const { resources } = installationAt(import.meta.dirname)

serveStdio(() => (kind === 'weather' ? weatherServer(resources) : notesServer()))
console.error(`${kind} server ready on stdio`)
