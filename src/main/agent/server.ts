// Sluice's own MCP server. Without the mock tools it opens only the traffic's store, so holds and policies are out of reach.
import { PassThrough } from 'node:stream'
import { finished } from 'node:stream/promises'
import { setImmediate as nextTurn } from 'node:timers/promises'
import { McpServer } from '@modelcontextprotocol/server'
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio'
import type { z } from 'zod'
import { configuredSecrets } from '../share/configured-secrets.ts'
import { Store } from '../store/store.ts'
import { dataFolder } from '../system/home.ts'
import { VERSION } from '../system/version.ts'
import { Learner } from './learner.ts'
import type { MockTools } from './mock-tools.ts'
import * as schemas from './schemas.ts'
import * as tools from './tools.ts'

const WRITE_WAIT_MS = 1500
const READ_ONLY = { readOnlyHint: true, destructiveHint: false, idempotentHint: true, openWorldHint: false }

const INSTRUCTIONS =
  'Sluice records the traffic between MCP clients and servers on this machine. To learn why a server fails, start ' +
  `with list_sessions and get_findings; then search_calls and read_call show what was sent. ${schemas.UNTRUSTED}`

type Answering = Set<Promise<unknown>>

/** The SDK drops what it has not answered when its input ends, which in a pipe follows the last request at once. */
function inputAfter(answering: Answering): PassThrough {
  const input = process.stdin.pipe(new PassThrough(), { end: false })
  async function end() {
    await nextTurn()
    await Promise.allSettled(answering)
    await nextTurn()
    input.end()
  }
  void finished(process.stdin, { writable: false }).then(end, end)
  return input
}

function agentServer(store: Store, learner: Learner, answering: Answering): McpServer {
  const server = new McpServer({ name: 'sluice', version: VERSION }, { instructions: INSTRUCTIONS })

  function offer<Of extends tools.Schemas>(name: string, shapes: Of, answer: tools.Answer<Of>, does: string) {
    const { inputSchema, outputSchema }: tools.Schemas = shapes
    const description = `${does}\n${schemas.UNTRUSTED}`
    server.registerTool(
      name,
      { description, inputSchema, outputSchema, annotations: READ_ONLY },
      async (input) => {
        store.catchUp()
        const reading = store.use((db) => configuredSecrets(db, dataFolder()))
        answering.add(reading)
        const configured = await reading.finally(() => answering.delete(reading))
        const found = store.use((db) =>
          answer(db, input as z.output<Of['inputSchema']>, learner.catchUp(db, configured)),
        )
        const warnings = store.notices.map(({ message }) => message)
        const structuredContent = { notice: schemas.UNTRUSTED, warnings, ...found }
        return { content: [{ type: 'text', text: JSON.stringify(structuredContent) }], structuredContent }
      },
    )
  }

  offer(
    'list_sessions',
    schemas.listSessions,
    tools.listSessions,
    'Lists recorded sessions, newest first. A session is one run of one MCP server for one client.',
  )
  offer(
    'search_calls',
    schemas.searchCalls,
    tools.searchCalls,
    `Finds recorded calls, the last recorded first, in one session or in all. The filter:\n${schemas.FILTER_HELP}`,
  )
  offer(
    'read_call',
    schemas.readCall,
    tools.readCall,
    "Reads a call's JSON-RPC messages: the start of each of the first few, or with `message` and `offset` a long part of one.",
  )
  offer(
    'get_findings',
    schemas.getFindings,
    tools.getFindings,
    'Explains what is wrong in a session, the gravest first: failed starts, stray output, unanswered calls and violations of the protocol, each with a fix.',
  )
  return server
}

export function serveAgentTools(mockTools?: MockTools): void {
  const store = new Store(dataFolder(), WRITE_WAIT_MS)
  const learner = new Learner()
  process.once('exit', () => store.close())
  const answering: Answering = new Set()
  serveStdio(
    ({ era }) => {
      const server = agentServer(store, learner, answering)
      mockTools?.offerOn(server, era)
      return server
    },
    { transport: new StdioServerTransport(inputAfter(answering)) },
  )
}
