// Inputs past a limit, and those that once broke a parser: target, input, and the words that it must get.
import { gzipSync } from 'node:zlib'
import { serialize } from 'pg-protocol'
import { framed as grpcFrame } from '../../src/main/outgoing/http/content.ts'
import { linesIn, sample } from './input.ts'
import { MYSQL_LOGIN, POSTGRES_LOGIN } from './outgoing-targets.ts'
import { nested, said, times } from './shapes.ts'
import { journalOf } from './store-targets.ts'
import { line } from './traffic-targets.ts'

const NO_WORDS = /^$/
const ODD = '{"toString":1,"valueOf":1}'
const HELLO = '{"format":1,"token":"t","session":"s"}\n'
const RECORDING = linesIn(sample('formats/recording-1/shop.sluice'))[0]
const ALIASES = times(9, (i) => `k${i + 1}: &a${i + 1} [${`*a${i},`.repeat(9)}]\n`).join('')
const megabytes = (count, fill = 'a') => Buffer.alloc(count * 1e6 + 1, fill)
const compressed = (bytes) => grpcFrame(gzipSync(bytes)).fill(1, 0, 1)
const journalWith = (from, to) =>
  journalOf([]).map((part) => ({ ...part, bytes: Buffer.from(String(part.bytes).replace(from, to)) }))

const JSON_FILES = ['JSON client configs', 'gateway configs', 'settings', 'routes', 'saved filters']
const YAML_FILES = ['policies', 'MCP mocks', 'outgoing mocks']

export const CASES = [
  ['settings', `{"theme":${nested(199)}}`, /"theme" must be/],
  ...JSON_FILES.flatMap((target) =>
    [nested(201), `// lenient\n${nested(20_000)}`].map((text) => [target, text, /nested more than 200 deep/]),
  ),
  ['TOML client configs', `a${'.a'.repeat(200)} = 1`, /nested more than 200 deep/],
  ['TOML client configs', `a = ${'['.repeat(20_000)}${']'.repeat(20_000)}`, /nested more than 200 deep/],
  ...YAML_FILES.flatMap((target) => [
    [target, nested(41), /nested more than 40 deep/],
    [target, '['.repeat(5000), /nested more than 40 deep/],
    [target, `k: &a0 a\n${ALIASES}`, /over 100000 values/],
  ]),
  ['MCP mocks', 'format: 1\nkind: mcp\ncalls: [{ method: m, delay: 25h, result: {} }]', /up to 1d/],
  ['filters', 'a'.repeat(2001), /2000 characters at most/],
  ['filters', `${'('.repeat(33)}a${')'.repeat(33)}`, /32 deep at most/],
  ['diff paths', 'a' + '.**'.repeat(200), /200 steps at most/],
  ['routes', JSON.stringify({ routes: [{ name: 'a'.repeat(101) }] }), /100 characters at most/],
  ['Redis, recorded', [said('server', megabytes(1, '+'))], /too long \(over 1\b.*MB\)/],
  ['Redis, recorded', [said('server', '*1\r\n'.repeat(10_001))], /over 10000 levels/],
  ['PostgreSQL, recorded', [...POSTGRES_LOGIN, said('server', 'D\x7f\0\0\0')], /larger than 1 GB/],

  ['gateway configs', `{"version":${ODD},"tools":${ODD},"mcpClients":{}}`, /It must be 1.*It must be "lua"/s],
  ['Intercept settings', `{"format":${ODD}}`, NO_WORDS],
  [
    'JSON client configs',
    `{"mcpServers":{"a":{"url":${ODD}},"b":{"command":"b","env":{"A":${ODD}}}}}`,
    NO_WORDS,
  ],
  ['control socket', HELLO.replace('"s"', ODD), /This session has ended/],
  ['recordings', `{"type":"sluice","format":${ODD}}\n`, /Line 1 has a missing or wrong "format"/],
  ['trace logs', `{"type":"response","id":1,"timestamp":1,"method":${ODD}}\n`, NO_WORDS],
  ['tool schemas', '{"$ref":"#/%"}', NO_WORDS],
  [
    'tool schemas',
    `{"required":[[${ODD}]],"properties":{"a":{"const":${ODD},"format":${ODD}},"b":{"type":"string","minLength":${ODD}}}}`,
    NO_WORDS,
  ],
  [
    'scanned catalogues',
    `{"command":[${ODD}],"tools":[],"resource_templates":[{"uriTemplate":"${'{a}'.repeat(20)}!"}]}`,
    NO_WORDS,
  ],
  [
    'journals',
    journalOf([{ type: 'transport' }, line('server', '"method":"m"')]),
    /record in the journal was damaged/,
  ],
  ['journals', journalWith('"ending"', '"endinf"'), /record in the journal was damaged/],
  ['journals', journalWith('"path"', '"pati"'), NO_WORDS],
]

/** These take much memory or time to make, so the tests leave them out. */
export const hugeCases = function* () {
  for (const target of YAML_FILES) yield [target, [megabytes(128)], /may have 128 MB at most/]
  yield ['JSON client configs', [megabytes(256)], /too large for a config file \(over 256 MB\)/]
  const escapes = `"${'\\n'.repeat(8e6)}"`
  yield ['secret finder', `["hunter2",${escapes}]`, NO_WORDS]
  yield ['JSON client configs', `// lenient\n{"a":${escapes},}`, NO_WORDS]
  yield ['recordings', [RECORDING, megabytes(128)], /is longer than 128 MB/]
  yield ['gRPC and protobuf', [compressed(megabytes(200))], /^cut$/]
  yield ['gRPC and protobuf', [Buffer.alloc(5 * 200_001)], /^cut$/]
  yield ['HTTP bodies', ['text/plain', megabytes(16)], /^cut\ncut\ncut$/]
  yield ['PostgreSQL, mocked', [POSTGRES_LOGIN[0], serialize.query(String(megabytes(16)))], /over 16\b.*MB/]
  const part = said('server', Buffer.alloc(4 + 0xff_ffff, 0xff))
  yield ['MySQL, recorded', [...MYSQL_LOGIN, ...times(65, () => part)], /larger than 1 GB/]
}
