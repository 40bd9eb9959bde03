// Real SDK clients of both generations, closed with their sandbox.
import { Client as ModernClient } from '@modelcontextprotocol/client'
import { StdioClientTransport as ModernStdio } from '@modelcontextprotocol/client/stdio'
import { Client as LegacyClient } from '@modelcontextprotocol/sdk/client/index.js'
import { StdioClientTransport as LegacyStdio } from '@modelcontextprotocol/sdk/client/stdio.js'
import { CreateMessageRequestSchema, ElicitRequestSchema } from '@modelcontextprotocol/sdk/types.js'

const SAMPLED = { role: 'assistant', model: 'canned', content: { type: 'text', text: 'a sampled answer' } }

/** What a stdio transport takes to reach a server with no Sluice in between. */
export const direct = (box, [command, ...args]) => ({ command, args, env: box.env, stderr: 'ignore' })

/** An SDK 1.x client that answers sampling and elicitation. `to` is a transport, or stdio parameters. */
export async function legacyClient(box, to, name = 'legacy-client') {
  const client = new LegacyClient(
    { name, version: '1.0.0' },
    { capabilities: { sampling: {}, elicitation: {} } },
  )
  client.setRequestHandler(CreateMessageRequestSchema, () => SAMPLED)
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: 'decline' }))
  box.defer(() => client.close())
  await client.connect('command' in to ? new LegacyStdio(to) : to)
  return client
}

/** An SDK 2.x client on 2026-07-28 that says yes when asked. */
export async function modernClient(box, to, name = 'modern-client', mode = { pin: '2026-07-28' }) {
  const client = new ModernClient(
    { name, version: '2.0.0' },
    { versionNegotiation: { mode }, capabilities: { sampling: {}, elicitation: { form: {} } } },
  )
  client.setRequestHandler('sampling/createMessage', () => SAMPLED)
  client.setRequestHandler('elicitation/create', () => ({ action: 'accept', content: { sure: true } }))
  box.defer(() => client.close())
  await client.connect('command' in to ? new ModernStdio(to) : to)
  return client
}
