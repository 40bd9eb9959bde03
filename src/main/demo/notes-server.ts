import { setTimeout as sleep } from 'node:timers/promises'
import { McpServer } from '@modelcontextprotocol/server'
import { z } from 'zod'

const reply = (text: string) => ({ content: [{ type: 'text' as const, text }] })

/** Notes kept in memory, with a resource, a prompt and a tool that takes a secret. */
export function notesServer(): McpServer {
  const server = new McpServer({ name: 'notes', version: '0.9.2' })
  const notes = new Map([['packing.md', '# Packing\n\n- Raincoat\n- Walking shoes\n- Tram pass\n']])
  const path = z.string().describe('The name of a note')

  server.registerTool(
    'read_note',
    { description: 'Reads a note.', inputSchema: z.object({ path }), annotations: { readOnlyHint: true } },
    (input) => {
      const note = notes.get(input.path)
      return note === undefined
        ? { ...reply(`There is no note "${input.path}".`), isError: true }
        : reply(note)
    },
  )

  server.registerTool(
    'write_note',
    { description: 'Creates or replaces a note.', inputSchema: z.object({ path, text: z.string() }) },
    async (input) => {
      await sleep(25)
      notes.set(input.path, input.text)
      console.error(`saved ${input.path}`)
      return reply(`Saved ${input.path}.`)
    },
  )

  server.registerTool(
    'sync_notes',
    {
      description: 'Pretends to copy the notes elsewhere.',
      inputSchema: z.object({ remote: z.string(), api_key: z.string() }),
    },
    async ({ remote }) => {
      await sleep(620)
      return reply(JSON.stringify({ remote, uploaded: [...notes.keys()], conflicts: [] }))
    },
  )

  server.registerTool(
    'suggest_title',
    { description: "Asks the client's model for a title.", inputSchema: z.object({ path }) },
    async (input) => {
      await sleep(60)
      console.error(`asking for a title for ${input.path}`)
      const text = `Suggest a title:\n\n${notes.get(input.path) ?? ''}`
      const { content } = await server.server.createMessage({
        messages: [{ role: 'user', content: { type: 'text', text } }],
        maxTokens: 20,
      })
      await sleep(40)
      return { content: [content] }
    },
  )

  server.registerResource('index', 'notes://index', { mimeType: 'text/plain' }, (uri) => ({
    contents: [{ uri: uri.href, mimeType: 'text/plain', text: [...notes.keys()].join('\n') }],
  }))

  server.registerPrompt(
    'summarise',
    { description: 'Asks for a summary.', argsSchema: z.object({ path }) },
    (input) => ({
      messages: [
        {
          role: 'user',
          content: { type: 'text', text: `Summarise this note:\n\n${notes.get(input.path) ?? ''}` },
        },
      ],
    }),
  )

  return server
}
