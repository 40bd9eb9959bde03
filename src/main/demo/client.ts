// The demo's client: plans a trip with two servers, each behind the real wrapper, one in each protocol era.
import { setTimeout as sleep } from 'node:timers/promises'
import { Client, type ClientOptions } from '@modelcontextprotocol/client'
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio'
import { messageOf } from '../../shared/errors.ts'
import { dataFolder } from '../system/home.ts'
import { installationAt, runAsNode } from '../system/installation.ts'

const { cli, demoServer } = installationAt(import.meta.dirname)

async function connect(name: string, options: ClientOptions): Promise<Client> {
  const client = new Client({ name: 'Sluice demo', version: '1.0.0' }, options)
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [cli, '--name', name, '--', process.execPath, demoServer, name],
    env: { ...runAsNode(), SLUICE_HOME: dataFolder() },
    stderr: 'ignore',
  })
  // On stdio the SDK would start the command a second time, only to ask what it speaks.
  const discover = { supportedVersions: ['2026-07-28'], capabilities: { tools: {} } }
  await client.connect(transport, options.versionNegotiation && { prior: { kind: 'modern', discover } })
  return client
}

const call = (client: Client, name: string, input: Record<string, unknown>, signal?: AbortSignal) =>
  client.callTool({ name, arguments: input }, { signal, onprogress: () => {} })

/** For the calls that are meant to fail. */
const ignore = () => {}

async function planTrip(weather: Client, notes: Client): Promise<void> {
  await Promise.all([weather.listTools(), notes.listTools()])
  await notes.readResource({ uri: 'notes://index' })
  await call(notes, 'read_note', { path: 'packing.md' })
  await Promise.all(
    ['Lisbon', 'Zürich', 'Oslo'].map((city) => call(weather, 'get_forecast', { city, days: 3 })),
  )
  const archive = call(weather, 'search_archive', { city: 'Lisbon', since: 1990 })
  await call(weather, 'get_forecast', { city: 'Atlantis', days: 1 })
  await call(weather, 'radar_image', { city: 'Lisbon' })
  await call(notes, 'write_note', {
    path: 'trip.md',
    text: '# Lisbon\n\nClear on Friday, showers by Sunday.',
  })
  await call(notes, 'suggest_title', { path: 'trip.md' })
  await call(notes, 'sync_notes', { remote: 'backup', api_key: 'demo-0000-not-a-real-key' })
  await call(notes, 'delete_note', { path: 'packing.md' }).catch(ignore)
  await notes.getPrompt({ name: 'summarise', arguments: { path: 'trip.md' } })
  await call(weather, 'search_archive', { city: 'Oslo', since: 1950 }, AbortSignal.timeout(700)).catch(ignore)
  await call(weather, 'subscribe_alerts', { city: 'Lisbon' })
  await archive
}

/** A trickle of calls, so that there is something live to watch. */
async function keepChecking(weather: Client, notes: Client): Promise<void> {
  for (let round = 0; round < 6; round++) {
    for (const city of ['Nairobi', 'Kyoto', 'Lisbon']) {
      await sleep(4000)
      await call(weather, 'get_forecast', { city, days: 2 })
    }
    await call(notes, 'read_note', { path: 'trip.md' })
  }
}

async function run(): Promise<void> {
  const [weather, notes] = await Promise.all([
    connect('weather', {
      versionNegotiation: { mode: { pin: '2026-07-28' } },
      capabilities: { elicitation: { form: {} } },
    }),
    connect('notes', { capabilities: { sampling: {} } }),
  ])
  weather.setRequestHandler('elicitation/create', async () => {
    await sleep(300)
    return { action: 'accept', content: { confirm: true } }
  })
  notes.setRequestHandler('sampling/createMessage', async () => {
    await sleep(350)
    return { role: 'assistant', model: 'demo', content: { type: 'text', text: 'A weekend in Lisbon' } }
  })
  process.send?.('connected')
  await planTrip(weather, notes)
  await keepChecking(weather, notes)
  await Promise.all([weather.close(), notes.close()])
}

process.on('disconnect', () => process.exit(0))
run().then(
  () => process.exit(0),
  (error: unknown) => process.stderr.write(messageOf(error), () => process.exit(1)),
)
