// Makes the pictures in docs/images from the demo. Run `npm run build` first. One needs PostgreSQL.
import { mkdirSync, readdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { chromium } from 'playwright'
import { startOrdersApi, startOrdersDatabase } from '../e2e/support/orders.ts'
import { freePort } from '../e2e/support/ports.ts'
import { fixture, official, ROOT, Sandbox, script } from '../e2e/support/sandbox.ts'
import { legacyClient } from '../e2e/support/sdk.ts'
import { barOf, replaceText, writePolicy } from '../e2e/ui/holding.ts'
import { getChromium } from './chromium.js'

/** Each has a call open, and is taken once that call's preview shows some text. */
const PICTURES = [
  { colorScheme: 'light', call: 'radar_image', shows: /\d+ × \d+/ },
  { colorScheme: 'dark', call: 'Zürich', shows: 'celsius' },
]

const npx = (...args) => ({ command: 'npx', args: ['-y', ...args] })
const CONFIGS = {
  '.claude.json': {
    everything: npx('@modelcontextprotocol/server-everything'),
    memory: npx('@modelcontextprotocol/server-memory'),
    tracker: { type: 'http', url: 'https://tracker.example.com/mcp' },
  },
  '.cursor/mcp.json': {
    files: npx('@modelcontextprotocol/server-filesystem', '${workspaceFolder}'),
    git: { command: 'uvx', args: ['mcp-server-git'] },
  },
}

async function shoot(page, name) {
  const path = join(ROOT, `docs/images/${name}.png`)
  await page.screenshot({ path, animations: 'disabled' })
  console.log(path)
}

/** A server that reads `initialize` and never answers. */
async function shootDiagnosis(page, box) {
  await page.emulateMedia({ colorScheme: 'light' })
  await page.setViewportSize({ width: 1280, height: 720 })
  await page.getByRole('button', { name: 'Close the call' }).click()
  await page.getByRole('button', { name: 'Follow' }).click()
  const server = script("console.error('Connecting to localhost:5432...'); process.stdin.resume()")
  const stuck = box.start(['--name', 'postgres', '--', ...server])
  stuck.initialize('Sluice demo').catch(() => {})
  await page.getByRole('region', { name: 'Current problems' }).getByText('handshake-unanswered').waitFor()
  await page.mouse.move(0, 0)
  await shoot(page, 'diagnosis')
}

/** One client is connected, and one of its servers has had traffic. */
async function shootConnect(page, box) {
  await page.emulateMedia({ colorScheme: 'light' })
  await page.setViewportSize({ width: 1100, height: 830 })
  await page.getByRole('button', { name: 'Connect', exact: true }).click()
  await page.getByRole('switch', { name: 'Connect all of Claude Code' }).click()
  for (const name of ['Connect', 'Done'])
    await page.getByRole('dialog').getByRole('button', { name, exact: true }).click()
  await legacyClient(box, box.wrapped(official('everything'), '--name', 'everything'))
  await page.getByText('Traffic seen').waitFor()
  // The scratch folder stands for a home folder.
  await page.locator('.path bdi').evaluateAll((paths, folder) => {
    for (const path of paths) path.textContent = path.textContent.replace(folder, '~')
  }, box.folder)
  await shoot(page, 'connect')
}

/** A real server's tools, with the figures of one that has been busy. */
async function shootServers(page, box) {
  const client = await legacyClient(box, box.wrapped([...official('filesystem'), ROOT], '--name', 'files'))
  await client.listTools()
  const call = (name, path) => client.callTool({ name, arguments: { path: join(ROOT, path) } })
  for (const folder of ['docs/reference', 'scripts', 'bench']) {
    await call('list_directory', folder)
    for (const name of readdirSync(join(ROOT, folder))) await call('read_text_file', join(folder, name))
  }
  await page.emulateMedia({ colorScheme: 'light' })
  await page.setViewportSize({ width: 1300, height: 860 })
  await page.getByRole('button', { name: 'Servers', exact: true }).click()
  await page.getByRole('option').filter({ hasText: 'files' }).click()
  await page.getByRole('row', { name: /^read_text_file.*tok.*tok/ }).click()
  await page
    .getByRole('img', { name: /^Latency/ })
    .locator('canvas')
    .waitFor()
  await shoot(page, 'servers')
}

/** One of the demo's calls, edited and sent into its live session. */
async function shootReplay(page) {
  await page.emulateMedia({ colorScheme: 'light' })
  await page.setViewportSize({ width: 1400, height: 800 })
  await page.getByRole('button', { name: 'Traffic', exact: true }).click()
  await page.getByRole('combobox', { name: 'Filter calls' }).fill('Zürich')
  await page.getByRole('row').filter({ hasText: 'Zürich' }).click()
  await page.getByRole('button', { name: 'Edit and replay' }).click()
  await page.getByRole('textbox', { name: 'city' }).fill('Kyoto')
  await page.getByRole('textbox', { name: 'days' }).fill('2')
  await page.getByRole('button', { name: 'Send', exact: true }).click()
  await page.locator('.line-insert').first().waitFor()
  await shoot(page, 'replay')
}

const GATEWAY_SCRIPT = `-- Both calls start before either is awaited.
local found = files.search_files({ path = ".", pattern = "gateway*.md" })
local graph = memory.read_graph({})

local pages = {}
for name in found:await().content:gmatch("[%w-]+%.md") do table.insert(pages, name) end
result({ pages = pages, remembered = #graph:await().entities })`

/** Three real servers behind the gateway, and a script that has called two. */
async function shootGateway(page, box) {
  const entryOf = ([command, ...args], env) => ({ command, args, env })
  const mcpServers = {
    files: entryOf(official('filesystem', join(ROOT, 'docs/reference'))),
    memory: entryOf(official('memory'), { MEMORY_FILE_PATH: join(box.folder, 'memory.jsonl') }),
    everything: entryOf(official('everything')),
  }
  writeFileSync(join(box.folder, '.claude.json'), '{}')
  writeFileSync(join(box.folder, '.cursor/mcp.json'), JSON.stringify({ mcpServers }))
  writeFileSync(join(box.home, 'gateway.json'), '{ "port": 0 }')
  await page.emulateMedia({ colorScheme: 'light' })
  await page.setViewportSize({ width: 1280, height: 720 })
  await page.getByRole('button', { name: 'Gateway', exact: true }).click()
  for (const name of Object.keys(mcpServers))
    await page.getByRole('switch', { name: `Put ${name} behind the gateway` }).click()
  await page.getByText('3 chosen').waitFor()
  await page.getByRole('button', { name: 'Dismiss' }).click()
  await page.getByRole('button', { name: 'Start the gateway' }).click()
  await page.getByText('An estimate, by o200k_base.').waitFor()
  await replaceText(page.getByRole('region', { name: 'Try a script' }), GATEWAY_SCRIPT)
  await page.getByRole('button', { name: 'Run the script' }).click()
  await page
    .getByRole('listitem')
    .filter({ hasText: /search_files.*ok/ })
    .waitFor()
  await page.getByRole('region', { name: 'Result' }).getByText('remembered').first().waitFor()
  await page.mouse.move(0, 0)
  await shoot(page, 'gateway')
}

/** A tool that asks an API and then a database. */
async function shootOutgoing(page, box) {
  const [api, postgres, port] = await Promise.all([startOrdersApi(box), startOrdersDatabase(box), freePort()])
  const flags = ['--name', 'orders', '--outgoing', '--tcp', postgres.tcp(port)]
  const wrapped = box.wrapped(fixture('orders-server.js'), ...flags)
  const env = { ...box.env, ...api.env, DATABASE_URL: postgres.url(port) }
  const client = await legacyClient(box, { ...wrapped, env }, 'Sluice demo')
  await client.callTool({ name: 'find_orders', arguments: { email: 'grace@example.com' } })
  await client.callTool({ name: 'track', arguments: { parcel: '1057' } })
  await client.callTool({ name: 'find_orders', arguments: { email: 'ada@example.com' } })
  await page.setViewportSize({ width: 1400, height: 720 })
  await page.getByRole('button', { name: 'Traffic', exact: true }).click()
  await page.getByRole('combobox', { name: 'Filter calls' }).fill('')
  await page.getByRole('option').filter({ hasText: 'orders' }).click()
  await page
    .getByRole('row')
    .filter({ hasText: /SELECT.*ok/ })
    .nth(1)
    .click()
  await page.getByRole('cell', { name: 'Oak shelf' }).waitFor()
  await page.mouse.move(0, 0)
  await shoot(page, 'outgoing')
}

const POLICY = `version: '1'
tools:
  write_file:
    rules:
      - { name: no dotfiles, action: deny, when: { args.path: '(^|/)\\.' } }
      - { name: writes need a yes, action: require_approval }
`

/** A real server under a policy, which has denied one write and holds another. */
async function shootApproval(page, box) {
  const folder = join(box.folder, 'project')
  mkdirSync(folder)
  writeFileSync(join(folder, 'CHANGELOG.md'), '# Changes\n')
  writePolicy(box, 'project', POLICY)
  const wrapped = box.wrapped(official('filesystem', folder), '--name', 'project')
  const client = await legacyClient(box, wrapped, 'Sluice demo')
  const call = (name, input) => client.callTool({ name, arguments: input })
  await client.listTools()
  await call('list_directory', { path: '.' })
  await call('read_text_file', { path: 'CHANGELOG.md' })
  await call('write_file', { path: '.env', content: 'DEBUG=1' })
  call('write_file', { path: 'CHANGELOG.md', content: 'Exports keep their order.' }).catch(() => {})
  await page.setViewportSize({ width: 1280, height: 720 })
  await page.getByRole('option').filter({ hasText: 'project' }).click()
  await barOf(page).getByRole('button', { name: 'Allow once', disabled: false }).waitFor()
  await page.getByRole('row').filter({ hasText: 'no dotfiles' }).click()
  await page.getByRole('tabpanel').getByText('no dotfiles').first().waitFor()
  await page.mouse.move(0, 0)
  await shoot(page, 'approval')
}

const box = new Sandbox()
try {
  for (const [name, mcpServers] of Object.entries(CONFIGS)) {
    const path = join(box.folder, name)
    mkdirSync(dirname(path), { recursive: true })
    writeFileSync(path, JSON.stringify({ mcpServers }, null, 2))
  }
  const browser = await chromium.launch({ executablePath: await getChromium(process.execPath) })
  box.defer(() => browser.close())
  const page = await browser.newPage({ viewport: { width: 1400, height: 940 }, deviceScaleFactor: 2 })
  await page.goto((await box.ui()).url)
  await page.getByRole('button', { name: 'Start the demo' }).click()
  const row = (text) => page.getByRole('row').filter({ hasText: text })
  await row(/2 rounds.*ok/).waitFor()
  await row(/1990.*ok/).waitFor()

  for (const { colorScheme, call, shows } of PICTURES) {
    await page.emulateMedia({ colorScheme })
    await row(call).click()
    await page.getByRole('tabpanel').getByText(shows).waitFor()
    await shoot(page, `traffic-${colorScheme}`)
  }
  await shootDiagnosis(page, box)
  await shootConnect(page, box)
  await shootServers(page, box)
  await shootReplay(page)
  await shootGateway(page, box)
  await shootOutgoing(page, box)
  await shootApproval(page, box)
} finally {
  await box.close()
}
