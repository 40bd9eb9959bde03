import { readFile } from 'node:fs/promises'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { acceptedContent, inputRequired, McpServer } from '@modelcontextprotocol/server'
import { z } from 'zod'

const CITIES: Record<string, number> = { Lisbon: 19, Zürich: 9, Oslo: 3, Nairobi: 24, Kyoto: 14 }
const SKIES = ['clear', 'light cloud', 'showers', 'overcast', 'clear']
const ARCHIVE_STEPS = 6

const text = (value: string) => ({ type: 'text' as const, text: value })
const city = z.string().describe('The name of a city')
const annotations = { readOnlyHint: true }

/** Made-up weather, with a slow tool, a failing one, a picture and one that asks before it acts. */
export function weatherServer(resources: string): McpServer {
  const server = new McpServer({ name: 'weather', version: '1.4.0' })

  server.registerTool(
    'get_forecast',
    {
      description: 'The forecast for a city.',
      inputSchema: z.object({ city, days: z.number().int().default(3) }),
      annotations,
    },
    async ({ city: name, days }) => {
      await sleep(40 + name.length * 22)
      const base = CITIES[name]
      if (base === undefined) {
        console.error(`WARN geocoder: no match for "${name}"`)
        return { isError: true, content: [text(`No weather station near "${name}".`)] }
      }
      const forecast = SKIES.slice(0, days).map((sky, day) => ({
        day: day + 1,
        high: base + day,
        low: base - 6,
        sky,
      }))
      return { content: [text(JSON.stringify({ city: name, unit: 'celsius', forecast }))] }
    },
  )

  server.registerTool(
    'radar_image',
    { description: 'The latest rain radar.', inputSchema: z.object({ city }), annotations },
    async ({ city: name }) => {
      await sleep(380)
      const data = await readFile(join(resources, 'demo-radar.png'), 'base64')
      return {
        content: [
          text(`Rain around ${name} in the last hour`),
          { type: 'image', data, mimeType: 'image/png' },
        ],
      }
    },
  )

  server.registerTool(
    'search_archive',
    {
      description: 'Searches old readings, slowly.',
      inputSchema: z.object({ city, since: z.number() }),
      annotations,
    },
    async ({ city: name, since }, { mcpReq }) => {
      const progressToken = mcpReq._meta?.progressToken
      for (let progress = 1; progress <= ARCHIVE_STEPS; progress++) {
        await sleep(400, undefined, { signal: mcpReq.signal })
        console.error(`INFO archive: scanned shard ${progress} of ${ARCHIVE_STEPS}`)
        if (progressToken !== undefined)
          await mcpReq.notify({
            method: 'notifications/progress',
            params: { progressToken, progress, total: ARCHIVE_STEPS },
          })
      }
      return { content: [text(`The wettest day in ${name} since ${since} had 118 mm of rain.`)] }
    },
  )

  server.registerTool(
    'subscribe_alerts',
    { description: 'Signs up for storm alerts.', inputSchema: z.object({ city }) },
    ({ city: name }, { mcpReq }) => {
      const requestedSchema = z.object({ confirm: z.boolean() })
      if (acceptedContent(mcpReq.inputResponses, 'consent', requestedSchema)?.confirm)
        return { content: [text(`Storm alerts for ${name} are on.`)] }
      const consent = inputRequired.elicit({ message: `Send storm alerts for ${name}?`, requestedSchema })
      return inputRequired({ inputRequests: { consent } })
    },
  )

  return server
}
