import {
  chmodSync,
  cpSync,
  linkSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  symlinkSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { expect } from 'vitest'
import { configAt, machineOf, put } from '../../../e2e/support/configs.ts'
import { ROOT } from '../../../e2e/support/sandbox.ts'
import { isWindows, test } from '../../../e2e/support/test.ts'
import { digest } from './config.ts'
import { Configs } from './configs.ts'

const CURSOR = '.cursor/mcp.json'
const TEXT = `{
\t"mcpServers": {
\t\t"files": {
\t\t\t"command": "npx", // żółw
\t\t\t"args": [
\t\t\t\t"-y",
\t\t\t\t"files"
\t\t\t]
\t\t},
\t\t"far": {
\t\t\t"url": "https://example.com/mcp",
\t\t\t"headers": { "X-Team": "\${env:TEAM}" }
\t\t}
\t}
}`
const forget = (box) => rmSync(join(box.home, 'clients'), { recursive: true })

test.for([
  ['a byte order mark and CRLF', Buffer.from('\uFEFF' + TEXT.replaceAll('\n', '\r\n'))],
  ['UTF-16', Buffer.from('\uFEFF' + TEXT, 'utf16le')],
  ['big-endian UTF-16', Buffer.from('\uFEFF' + TEXT, 'utf16le').swap16()],
  ['mixed line ends', Buffer.from(TEXT.replace('\n', '\r\n'))],
])('a file with %s is wrapped once and comes back', async ([, bytes], { box }) => {
  const config = configAt(box, CURSOR, bytes)
  const { changed, restart } = await config.wrap()
  expect([changed[0].servers, restart]).toEqual([['files', 'far'], ['cursor']])
  expect(readFileSync(changed[0].backup)).toEqual(bytes)
  expect(readFileSync(config.file).subarray(0, 3)).toEqual(bytes.subarray(0, 3))
  expect(await config.wrap()).toMatchObject({ edits: [], skipped: [], changed: [] })
  await config.unwrap()
  expect(readFileSync(config.file)).toEqual(bytes)
})

test.for([true, false])('later edits survive unwrapping (with a record: %s)', async (hasRecord, { box }) => {
  const config = configAt(box, CURSOR, TEXT)
  await config.wrap()
  if (!hasRecord) forget(box)
  const edits = [
    ['"files"\n', '"files@2" /* pinned */\n'],
    ['TEAM}', 'SQUAD}'],
    ['"mcpServers": {', '"mcpServers": { "new": { "command": "y" },'],
  ]
  for (const edit of edits) config.edit(...edit)
  await config.unwrap()
  expect(config.text()).toBe(edits.reduce((text, edit) => text.replace(...edit), TEXT))
})

test.skipIf(isWindows)(
  'links and mode stay, and what Sluice keeps is private and bounded',
  async ({ box }) => {
    const config = configAt(box, 'dotfiles/cursor', TEXT)
    const [link, twin] = [join(box.folder, CURSOR), join(box.folder, 'twin')]
    mkdirSync(dirname(link))
    symlinkSync(config.file, link)
    chmodSync(config.file, 0o640)
    const [{ backup }] = (await config.wrap()).changed
    expect([lstatSync(link).isSymbolicLink(), statSync(link).mode & 0o777]).toEqual([true, 0o640])
    const record = join(box.home, 'clients/wrapped', `${digest(config.file)}.json`)
    expect([backup, record].map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600])

    linkSync(config.file, twin)
    await config.unwrap()
    expect(readFileSync(twin, 'utf8')).toBe(TEXT)
    for (let count = 0; count < 12; count++) config.configs.records.backUp(config.file, Buffer.from('later'))
    expect(readdirSync(dirname(backup))).toHaveLength(10)
    expect(readFileSync(backup, 'utf8')).toBe(TEXT)
  },
)

test('a read-only file, and one that changed after the preview, are left alone', async ({ box }) => {
  const config = configAt(box, CURSOR, TEXT)
  const change = { action: 'wrap', entries: 'all' }
  const { stamp } = (await config.configs.plan(change)).edits.find(({ file }) => file === config.file)
  config.edit('-y', '--yes')
  expect((await config.configs.apply(change, { [config.file]: stamp })).failed).toMatchObject([
    { reason: expect.stringContaining('changed after') },
  ])
  chmodSync(config.file, 0o444)
  expect((await config.wrap('far')).skipped).toMatchObject([
    { server: 'far', reason: 'The file is read-only.' },
  ])
  expect(config.text()).toBe(TEXT.replace('-y', '--yes'))
})

test("Claude Code's own writes do not outdate a preview, but a change to a server does", async ({ box }) => {
  const config = configAt(box, '.claude.json', '{"numStartups":1,"mcpServers":{"s":{"command":"x"}}}')
  async function applyAfter(action, from, to) {
    const change = { action, entries: 'all' }
    const { stamp } = (await config.configs.plan(change)).edits.find(({ file }) => file === config.file)
    config.edit(from, to)
    return (await config.configs.apply(change, { [config.file]: stamp })).failed
  }
  expect(await applyAfter('wrap', ':1,', ':22,')).toEqual([])
  expect(await applyAfter('unwrap', '"x"', '"y"')).toHaveLength(1)
  await config.unwrap()
  expect(config.text()).toBe('{"numStartups":22,"mcpServers":{"s":{"command":"y"}}}')
})

test.for([
  ['a.json', '{\n  "mcpServers": { "a" }', { line: 2, column: 23 }],
  ['a.toml', '[mcp_servers.a]\ncommand = npx', { line: 2, column: 11 }],
  ['a.json', Buffer.from('{"é":1}', 'latin1'), { message: expect.stringContaining('neither UTF-8') }],
  ['a.json', '[]', { message: expect.stringContaining('must hold an object') }],
])('%s that cannot be parsed has a problem', async ([name, content, problem], { box }) => {
  expect(await configAt(box, name, content).listed()).toMatchObject({ servers: [], problem })
})

test.for([
  ['a.json', '{"servers":{"s":{"command":"x"}}}'],
  ['a.json', '{"s":{"command":"x"}}'],
  ['a.json', '{"mcpServers":{"s":{"command":"hidden"}},"mcpServers":{"s":1,"s":{"command":"x"}}}'],
  ['config', '# mine\nmcp_servers = { s = { command = "x" } }'],
  ['.claude.json', '{"projects":{"/a.b":{"mcpServers":{"s":{"command":"x"}}}}}'],
])('%s is understood: %s', async ([name, text], { box }) => {
  const config = configAt(box, name, text)
  await config.wrap()
  expect((await config.listed()).servers).toMatchObject([{ name: 's', target: 'x', wrapped: true }])
  await config.unwrap()
  expect(config.text()).toBe(text)
})

test('a preview has the changed lines, their context and their place', async ({ box }) => {
  const config = configAt(box, CURSOR, '// note\r\n'.repeat(20) + TEXT)
  const [{ oldStart, lines }] = (await config.wrap('files')).edits[0].hunks
  expect([oldStart, lines[0], lines.at(-1)]).toEqual([21, ' {', ' \t\t\t]'])
  expect(lines.map((line) => line[0]).join('')).toBe('   -+ ++++   ')
})

test('a preview has no secrets, and warns of a project file', async ({ box }) => {
  const mcpServers = {
    a: { command: 'x', args: ['--api-key', 'hush1'], env: { GITHUB_PAT: 'hush2' } },
    c: { command: 'npx', args: ['mcp-remote', `https://example.com/s/hush8${'k'.repeat(20)}/mcp?k=hush9`] },
    b: {
      type: 'http',
      url: `https://me:hush3@example.com/hush4${'k'.repeat(20)}?k=hush5`,
      headers: {
        'X-Key': '$hush6',
        'X-Signature': `hush7${'f'.repeat(20)}`,
        Authorization: 'Bearer ${TOKEN}',
      },
    },
  }
  const config = configAt(box, 'shop/.mcp.json', JSON.stringify({ mcpServers }, null, 2))
  const { edits } = await config.wrap()
  const shown = JSON.stringify([edits, await config.listed()])
  expect(shown).not.toContain('hush')
  expect(shown).toContain('Bearer ${TOKEN}')
  expect(edits[0].warnings[0]).toContain('usually committed')
  expect(JSON.parse(config.text()).mcpServers.b.args.join()).not.toMatch(/hush|\$/)
})

test('unwrapping all reaches a file that was named only once', async ({ box }) => {
  const config = configAt(box, 'elsewhere/servers.json', TEXT)
  await config.wrap()
  const later = new Configs({ home: box.home, machine: machineOf(box), prepareLauncher: async () => {} })
  const change = { action: 'unwrap', entries: 'all' }
  const [{ file, stamp }] = (await later.plan(change)).edits
  await later.apply(change, { [file]: stamp })
  expect([config.text(), later.records.allWrapped()]).toEqual([TEXT, []])
})

test('a record of format 1 gives back the bytes, and a newer one is refused', async ({ box }) => {
  const fixture = join(ROOT, 'e2e/fixtures/formats/clients-1')
  const config = configAt(box, 'config.toml', readFileSync(join(fixture, 'wrapped.toml')))
  const record = `home/clients/wrapped/${digest(config.file)}.json`
  put(box, record, '{"format":2}')
  await expect(config.unwrap()).rejects.toThrow('Upgrade')
  put(box, record, readFileSync(join(fixture, 'record.json')))
  cpSync(join(fixture, 'known.json'), join(box.home, 'clients/known.json'))
  expect(config.configs.records.known().places).toEqual(['/projects/shop'])
  await config.unwrap()
  expect(config.text()).toBe(readFileSync(join(fixture, 'original.toml'), 'utf8'))
})
