// Each kind of file that people edit reads the same however it was saved.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { readConfig } from '../src/main/clients/config.ts'
import { readGatewayConfig } from '../src/main/gateway/config/read.ts'
import { loadMock } from '../src/main/mock/load.ts'
import { loadOutgoingMock } from '../src/main/outgoing/mocks/file.ts'
import { readSwitch } from '../src/main/outgoing/switches.ts'
import { parseDefinition } from '../src/main/policy/parse.ts'
import { readPolicyText } from '../src/main/policy/policy-files.ts'
import { readRoutes } from '../src/main/routes/routes-file.ts'
import { importFile } from '../src/main/share/import.ts'
import { runSteps } from '../src/main/share/steps.ts'
import { decodeText } from '../src/main/system/files.ts'
import { readSettings } from '../src/main/system/settings-file.ts'
import { machineOf, put } from './support/configs.ts'
import { errorOf, textOf } from './support/lua.ts'
import { openStore } from './support/recording.ts'
import { ROOT } from './support/sandbox.ts'
import { test } from './support/test.ts'

const crlf = (text) => text.replaceAll('\n', '\r\n')
const SAVED = {
  'a byte order mark': (text) => `\uFEFF${text}`,
  CRLF: crlf,
  "PowerShell's UTF-16": (text) => Buffer.from(`\uFEFF${crlf(text)}`, 'utf16le'),
  'big-endian UTF-16': (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
  'trailing blanks': (text) => `${text.replaceAll('\n', '  \n')}\n \n`,
  'no last line break': (text) => text.trimEnd(),
}

const json = (value) => `${JSON.stringify(value, null, 2)}\n`
const SERVERS = json({ mcpServers: { shop: { command: 'node', args: ['José.js'] } } })
const RECORDING = readFileSync(join(ROOT, 'e2e/fixtures/formats/recording-1/shop.sluice'), 'utf8')

function sound({ problem, ...rest }) {
  if (problem) throw new Error(problem.message ?? problem)
  return rest
}
const clientConfig = async (path) =>
  sound((await readConfig({ path, clients: [], scope: 'user' })).config).entries

async function recording(file, box) {
  const { read } = openStore({
    home: join(box.folder, crypto.randomUUID()),
    defer: (work) => box.defer(work),
  })
  const { problems } = await read((db) => runSteps(importFile(db, file), () => {}))
  sound({ problem: problems[0] })
  return read((db) =>
    db.all('SELECT name, CAST(body AS TEXT) AS text FROM frames JOIN sessions ON session = key'),
  )
}

test.for([
  [
    'policy.yaml',
    'version: "1"\nhide:\n  - José\n',
    (file) => [...parseDefinition(readPolicyText(file)).definition.hidden],
  ],
  ['settings.json', json({ statePrefix: 'José' }), (_, box) => sound(readSettings(box.home))],
  [
    'routes.json',
    json({ routes: [{ name: 'José', server: { kind: 'command', command: ['node'] } }] }),
    (_, box) => readRoutes(box.home),
  ],
  ['gateway.json', SERVERS, (file, box) => readGatewayConfig(file, machineOf(box))],
  ['mcp.json', SERVERS, clientConfig],
  ['config.toml', '[mcp_servers.shop]\ncommand = "José"\n', clientConfig],
  [
    'mock.yaml',
    'format: 1\nkind: mcp\nname: José\ncalls:\n  - method: a/b\n    result: { n: 1 }\n',
    loadMock,
  ],
  [
    'outgoing.yaml',
    'format: 1\nkind: outgoing\ncalls:\n  - protocol: http\n    target: a.test:80\n    request: { method: GET, url: "http://a.test/" }\n    response:\n      status: 200\n      body: José\n',
    loadOutgoingMock,
  ],
  ['shop.sluice', RECORDING.replaceAll(/[^ -~\n]/g, '').replace(/"name":"\w+"/, '"name":"José"'), recording],
])(
  '%s reads the same however it was saved, and an older encoding is named',
  async ([name, clean, read], { box }) => {
    mkdirSync(box.home)
    const file = join(box.home, name)
    const readingOf = async (content) => {
      writeFileSync(file, content)
      return read(file, box)
    }
    const expected = await readingOf(clean)
    expect(JSON.stringify(expected)).toContain('José')
    for (const [how, save] of Object.entries(SAVED))
      expect(await readingOf(save(clean)), how).toEqual(expected)
    await expect(readingOf(Buffer.from(clean, 'latin1'))).rejects.toThrow(/(?:neither|not) UTF-8/)
  },
)

test('a policy with an older encoding in its comments alone is read', ({ box }) => {
  const file = join(box.folder, 'policy.yaml')
  writeFileSync(file, '# Für "alle"\nversion: "1"\nhide: [drop] # gefährlich\n', 'latin1')
  expect([...parseDefinition(readPolicyText(file)).definition.hidden]).toEqual(['drop'])
  writeFileSync(file, '# Für alle\nversion: "1"\nhide: ["a # é"]\n', 'latin1')
  expect(() => readPolicyText(file)).toThrow('line 3 is neither UTF-8')
})

test('so is a hook or a JSON file with one in a block comment', () => {
  const decoded = (text) => decodeText(Buffer.from(text, 'latin1'))
  expect(decoded('/*\n * © José\n */\n{ "a": 1 /* é */ }')).toContain('"a": 1')
  for (const text of ['/* é */ "José"', 'hide: [/*, José, */]'])
    expect(() => decoded(text)).toThrow('line 1 is neither UTF-8')
})

const LINES = RECORDING.trim().split('\n')
const ONE_A_LINE = 'one JSON object on each line'

test.for([
  ['fenced.toml', '```toml\n[mcp_servers.shop]\n```\n', clientConfig, 'a Markdown code fence'],
  ['pasted.toml', '[mcp_servers.shop]\ncommand =\u00a0"node"\n', clientConfig, 'a no-break space'],
  ['scan.json', '{\n  "tools": [\n    { "name": "a" },\n  ]\n}\n', loadMock, 'line 4 is not valid JSON'],
  ['home/outgoing.json', '{ "format": "1" }', (_, box) => readSwitch(box.home, 'shop'), 'the number 1'],
  ['array.sluice', `[${LINES.join()}]`, recording, ONE_A_LINE],
  ['indented.sluice', LINES.map((line) => json(JSON.parse(line))).join(''), recording, ONE_A_LINE],
  ['cr.sluice', LINES.join('\r'), recording, ONE_A_LINE],
])('%s is refused with its cause', async ([name, content, read, cause], { box }) => {
  const file = put(box, name, content)
  await expect(async () => read(file, box)).rejects.toThrow(cause)
})

test('an envFile may have a value of several lines, and quotes in a comment', ({ box }) => {
  put(box, '.env', crlf('KEY="one\nTWO=2"\nNAME="José" # or "Joe"\nJSON="{"a":1}"\nOPEN="a\nLAST="b"\n'))
  const file = put(box, 'gateway.json', json({ mcpServers: { shop: { command: 'node', envFile: '.env' } } }))
  expect(readGatewayConfig(file, machineOf(box)).config.servers[0].server.env).toEqual({
    KEY: 'one\nTWO=2',
    NAME: 'José',
    JSON: '{"a":1}',
    OPEN: '"a',
    LAST: 'b',
  })
})

test('a Lua script may come from a file, and what pasting did to it is named', async () => {
  expect(await textOf('\uFEFF-- Greets\r\nreturn "José"\r\n')).toBe('José')
  expect(await errorOf('```lua\nreturn 1\n```')).toContain('Markdown code fence')
  for (const pasted of ['return “a”', 'return\u00a01'])
    expect(await errorOf(pasted)).toContain('straight quotes')
})
