// The parsers of files that people write.
import { mkdirSync, writeFileSync } from 'node:fs'
import { dirname, join } from 'node:path'
import { AcceptedFile } from '../../src/main/catalogue/accepted-file.ts'
import { readConfig } from '../../src/main/clients/config.ts'
import { describe, wrapped } from '../../src/main/clients/entry.ts'
import { recipeOf } from '../../src/main/clients/recipe.ts'
import { compareCatalogues, offeredByFile } from '../../src/main/diff/catalogues.ts'
import { examine } from '../../src/main/gateway/config/read.ts'
import { mockOfScan } from '../../src/main/mock/from-catalogue.ts'
import { generatedAnswer } from '../../src/main/mock/generate.ts'
import { Matcher } from '../../src/main/mock/match.ts'
import { parseMock } from '../../src/main/mock/read.ts'
import { mockText } from '../../src/main/mock/write.ts'
import { Book } from '../../src/main/outgoing/mocks/book.ts'
import { checkOutgoingMock } from '../../src/main/outgoing/mocks/check.ts'
import { parseOutgoingMock } from '../../src/main/outgoing/mocks/file.ts'
import { readSwitch } from '../../src/main/outgoing/switches.ts'
import { withToolDenied } from '../../src/main/policy/edit.ts'
import { readIntercept } from '../../src/main/policy/intercept-file.ts'
import { parsePolicy } from '../../src/main/policy/parse.ts'
import { readRoutes } from '../../src/main/routes/routes-file.ts'
import { listFilters } from '../../src/main/store/saved-filters.ts'
import { readSettings } from '../../src/main/system/settings-file.ts'
import { DEFAULT_SETTINGS } from '../../src/shared/settings.ts'
import { bytesOf, isPlainError, linesIn, refusalOf, sample, textOf, wordsOf } from './input.ts'

const LAUNCHER = { file: '/bin/sluice', platform: 'linux' }
const machineAt = (home) => ({
  platform: 'linux',
  home,
  env: { GATEWAY_TOKEN: 't', NOTES: 'n', FAR_TOKEN: 'f' },
})

export function saved(file, parts) {
  mkdirSync(dirname(file), { recursive: true })
  writeFileSync(file, bytesOf(parts))
  return file
}

const clientConfig = (name, samples) => ({
  samples,
  async read(parts, { home }) {
    const source = { path: saved(join(home, name), parts), clients: [], scope: 'named' }
    const { config, content } = await readConfig(source)
    if (!content) return config.problem.message
    const changes = config.entries.flatMap((entry) => {
      const { obstacle, wrapped: isWrapped } = describe(entry, LAUNCHER)
      if (obstacle || isWrapped) return []
      recipeOf(source, entry, machineAt(home), null)
      return { path: entry.path, value: wrapped(entry, LAUNCHER) }
    })
    return refusalOf(
      () => void content.format.read(content.format.change(content.text, changes).text),
      isPlainError,
    )
  },
})

const ownFile = (name, content, read) => ({
  samples: [JSON.stringify(content, null, 1), `// A comment\n${JSON.stringify(content)}`],
  read(parts, { home }) {
    saved(join(home, 'own', name), parts)
    return refusalOf(() => read(join(home, 'own')))
  },
})

const CLIENTS = ['claude-code', 'claude-desktop', 'cline', 'cursor', 'gemini', 'vscode', 'windsurf', 'zed']
const SCAN =
  '{"command":["npx","shop"],"url":null,"server_info":{"name":"shop"},"instructions":"Hi","capabilities":{},"tools":[{"name":"a","inputSchema":{"type":"object"}}],"prompts":[{"name":"a","arguments":[{"name":"n","required":true}]}],"resource_templates":[{"name":"r","uriTemplate":"{a}"}]}'
const ROUTES = [
  { name: 'a', port: 1, server: { kind: 'remote', url: 'http://localhost', headers: { a: 'b' } } },
  { name: 'b', running: false, server: { kind: 'command', command: ['x'], env: { A: 'b' } } },
]

export const FILE_TARGETS = {
  policies: {
    samples: [linesIn(sample('policy.yaml'))],
    isSlow: true,
    read(parts) {
      const { policy, problems } = parsePolicy(textOf(parts))
      if (!policy) return wordsOf(problems)
      policy.judge({ tool: 'refund', arguments: '{"amount":1,"currency":"usd"}' }, () => 0)
      policy.judgePrice('search', 1)
      return refusalOf(() => void withToolDenied(textOf(parts), 'search'))
    },
  },
  'MCP mocks': {
    samples: [linesIn(sample('formats/mock-1/notes.yaml'))],
    isSlow: true,
    read(parts) {
      const { mock, problems } = parseMock(textOf(parts))
      if (!mock) return wordsOf(problems)
      const matcher = new Matcher(mock.entries)
      matcher.find('tools/call', '{"name":"read","arguments":{"id":8}}')
      matcher.explainMiss('tools/call', '{"name":"read","arguments":{"id":8}}')
      mockText(mock)
    },
  },
  'outgoing mocks': {
    samples: [linesIn(sample('formats/outgoing-mock-1/five.yaml'))],
    isSlow: true,
    read(parts) {
      const { entries, problems } = checkOutgoingMock(textOf(parts))
      if (!entries) return wordsOf(problems)
      const { mock, lines } = parseOutgoingMock(textOf(parts))
      const book = new Book(mock, lines, false)
      for (const call of mock.calls) book.take(call)
    },
  },
  'scanned catalogues': {
    isSlow: true,
    samples: [SCAN],
    read(parts) {
      const offered = offeredByFile(textOf(parts))
      if (offered) compareCatalogues(offeredByFile(SCAN), offered, [])
      return refusalOf(() => {
        const mock = mockOfScan(textOf(parts))
        const params = `{"name":"a","arguments":{"n":1},"uri":"${'a'.repeat(40)}"}`
        for (const method of mock ? ['tools/call', 'prompts/get', 'resources/read'] : [])
          generatedAnswer(mock, method, params)
      })
    },
  },
  'JSON client configs': clientConfig(
    'client.json',
    CLIENTS.map((client) => sample(`clients/${client}.json`)),
  ),
  'TOML client configs': clientConfig('client.toml', [
    linesIn(sample('clients/codex.toml')),
    linesIn(sample('formats/clients-1/wrapped.toml')),
  ]),
  'gateway configs': {
    samples: [sample('formats/gateway-1/gateway.json'), sample('clients/claude-desktop.json')],
    read(parts, { home }) {
      // A damaged variable must not name a file.
      const text = textOf(parts).replaceAll('file:', '')
      return wordsOf(examine(text, { file: join(home, 'gateway.json'), machine: machineAt(home) }).problems)
    },
  },
  settings: ownFile('settings.json', DEFAULT_SETTINGS, (home) => readSettings(home).problem),
  routes: ownFile('routes.json', { format: 1, routes: ROUTES }, (home) => void readRoutes(home)),
  'saved filters': ownFile('filters.json', { slow: 'duration:>1s' }, (home) => void listFilters(home)),
  'outgoing switches': ownFile(
    'outgoing.json',
    { format: 1, servers: { shop: { enabled: true, tcp: ['redis:1:localhost:2'] } } },
    (home) => void readSwitch(home, 'shop'),
  ),
  'Intercept settings': ownFile(
    'intercept.json',
    { format: 1, ask: 'all', except: {}, breakpoints: [], overrides: [{ effect: {} }], readOnly: {} },
    (home) => refusalOf(() => void readIntercept(home), isPlainError),
  ),
  'accepted tools': ownFile(
    'accepted/shop-8d9001d3.json',
    JSON.parse(sample('formats/accepted-1/accepted/shop-8d9001d3.json')),
    (home) => void new AcceptedFile(home, 'shop').read(),
  ),
}
