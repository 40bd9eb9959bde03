// Awkward inputs of any size, by target. Each takes a count, and gives a text or a list of parts.
import { serialize } from 'pg-protocol'
import { framed as grpcFrame } from '../../src/main/outgoing/http/content.ts'
import { framed } from '../../src/main/outgoing/mysql/wire.ts'
import { message, text } from '../../src/main/outgoing/postgres/wire.ts'
import { query } from '../support/mysql-wire.ts'
import { linesIn, piecesOf, sample } from './input.ts'
import { MYSQL_LOGIN, MYSQL_OK, POSTGRES_LOGIN } from './outgoing-targets.ts'
import { journalOf } from './store-targets.ts'
import { line } from './traffic-targets.ts'

export const times = (n, make) => Array.from({ length: n }, (_, index) => make(index))
const listed = (n, make, gap = ',') => times(n, make).join(gap)
const keys = (n, value = 1) => `{${listed(n, (i) => `"k${i}":${value}`)}}`
export const nested = (n, inner = '1') => '{"a":'.repeat(n) + inner + '}'.repeat(n)
const tiny = (whole, side) => [...piecesOf(Buffer.from(whole), 3)].map((bytes) => ({ side, bytes }))
export const said = (side, bytes) => ({ side, bytes: Buffer.from(bytes) })
const repeats = (units, around = (run) => run) =>
  Object.fromEntries(units.map((unit) => [`${JSON.stringify(unit)} repeated`, (n) => around(unit.repeat(n))]))

const call = (id, input = '{}', more = '') =>
  line('client', `"id":${id},"method":"tools/call","params":{${more}"name":"t","arguments":${input}}`)
const result = (id, value = '{}') => line('server', `"id":${id},"result":${value}`)
const toolList = (tools) => [
  line('client', '"id":1,"method":"tools/list"'),
  result(1, `{"tools":[${tools}]}`),
]

const JSON_SHAPES = {
  'many keys': (n) => keys(n),
  'deep nesting': (n) => nested(n),
  'many escapes': (n) => `{"a":"${'\\"\\\\'.repeat(n)}"}`,
  'a long number': (n) => `{"amount":1${'0'.repeat(n)}1}`,
}

const TRAFFIC = {
  'many calls': (n) => times(n, (i) => [call(i), result(i)]).flat(),
  'all calls open at once': (n) => [...times(n, (i) => call(i)), ...times(n, (i) => result(n - 1 - i))],
  'one id for all calls': (n) => [...times(n, () => call(1)), ...times(n, () => result(1))],
  'one id, all cancelled': (n) =>
    times(n, () => [
      call(1),
      line('client', '"method":"notifications/cancelled","params":{"requestId":1}'),
    ]).flat(),
  'one progress token': (n) => [
    ...times(n, (i) => call(i, '{}', '"_meta":{"progressToken":1},')),
    ...times(n, (i) => result(n - 1 - i)),
  ],
  'a question in each open call': (n) =>
    times(n, (i) => [call(i), line('server', `"id":${i},"method":"roots/list"`)]).flat(),
  'many calls between rounds': (n) => [
    ...times(n, (i) => [
      call(i, `{"i":${i}}`),
      result(i, `{"resultType":"input_required","requestState":"${i}"}`),
    ]).flat(),
    ...times(n, (i) => call(n + i, `{"i":${n - 1 - i}}`, `"requestState":"${n - 1 - i}",`)),
  ],
  'one large batch': (n) => [said('client', `[${listed(n, (i) => String(call(i).bytes).trim())}]\n`)],
  'many tools': (n) => toolList(listed(n, (i) => `{"name":"t${i}","inputSchema":{"type":"object"}}`)),
  'a deep schema': (n) =>
    toolList(`{"name":"t","inputSchema":${'{"properties":{"a":'.repeat(n)}{}${'}}'.repeat(n)}}`),
  'many mirrored arguments': (n) => [
    ...toolList(
      `{"name":"t","inputSchema":{"properties":{${listed(n, (i) => `"k${i}":{"type":"integer","x-mcp-header":"h${i}"}`)}}}}`,
    ),
    call(2, keys(n)),
  ],
  'many keys': (n) => [call(1, keys(n)), result(1, keys(n))],
  'noise that nearly is a message': (n) => [said('server', `x${'{"jsonrpc" '.repeat(n)}\n`)],
}

const MOCK = 'format: 1\nkind: mcp\ncalls:\n'
const OUTGOING = 'format: 1\nkind: outgoing\ncalls:\n'
const POLICY = 'version: "1"\ntools:\n'
const RECORDING = linesIn(sample('formats/recording-1/shop.sluice'))
const logLine = (type, rest = '') => `{"type":"${type}","timestamp":1,"method":"call_tool"${rest}}\n`
const servers = (n, entry) => `{"mcpServers":{${listed(n, (i) => `"s${i}":${entry}`, ',\n')}}}`
const READY = message('Z', Buffer.from('I'))
const pipelined = (n, login, asked, answered) => [
  ...login,
  said('client', Buffer.concat(times(n, () => asked))),
  said('server', Buffer.concat(times(n, () => answered))),
]

export const SHAPES = {
  'line framing': { 'one line in tiny chunks': (n) => tiny('a'.repeat(n)), ...repeats(['\n']) },
  'server-sent events': {
    'one line in tiny chunks': (n) => tiny(`data: ${'a'.repeat(n)}\n\n`),
    ...repeats(['data: a\n', ':\r', 'data: a\r\n\r\n'], (run) => `${run}\n`),
  },
  'messages and pairing': TRAFFIC,
  'JSON as text': { ...JSON_SHAPES, ...repeats(['[', '"\\', ' ']) },
  'tool schemas': { 'many choices': (n) => `{"enum":[${listed(n, String)}]}` },
  'policy conditions': {
    ...JSON_SHAPES,
    'a pattern nearly matched': (n) => `{"query":"${'passwor'.repeat(n)}"}`,
    'a long list': (n) => `{"amount":1,"currency":[${listed(n, String)}]}`,
  },
  'secret finder': {
    ...JSON_SHAPES,
    ...repeats([
      'sk-',
      'eyJaaaaaaaaa.',
      'token=',
      'token:',
      'password:"',
      'Bearer ',
      '://a:',
      '/home/',
      'cookie: ',
      '\\',
    ]),
    ...repeats(['-----BEGIN PRIVATE KEY-----'], (run) => `${run}\n-----END `),
    'many secrets': (n) => `[${listed(n, (i) => `{"token":"secret-${i}-value"}`)}]`,
    'many escaped secrets': (n) => `[${listed(n, (i) => `{"a":"\\u0074oken=secret-${i}"}`)}]`,
  },
  diff: {
    'many keys, all changed': (n) => [keys(n), keys(n, 2)],
    'a list reversed': (n) => [`[${listed(n, String)}]`, `[${listed(n, (i) => n - i)}]`],
    'a list of two values': (n) => [`[${listed(n, (i) => i % 2)}]`, `[${listed(n, (i) => +(i % 3 === 0))}]`],
    'deep nesting': (n) => [nested(n), nested(n, '2')],
    'a long text': (n) => ['b', 'c'].map((end) => `"${'a '.repeat(n)}${end}"`),
    'many long texts of one length': (n) =>
      [0, 1].map((shift) => `[${listed(n, (i) => `"${'a '.repeat(8500)}${1e6 + i + shift}"`)}]`),
  },
  'diff paths': repeats(['.a', '.**']),
  'command lines': repeats(['a ', 'a', 'a\\ ', '=c:\\"', 'http://a:', 'a/', '"a b" ']),
  'control socket': {
    'many keys': (n) => [
      '{"format":1,"token":"t","session":"s"}\n',
      `${JSON.stringify({ type: 'inject', request: `{"method":"m","params":{"_meta":${keys(n)}}}` })}\n`,
    ],
  },
  policies: {
    'many tools': (n) => POLICY + listed(n, (i) => `  t${i}:\n    rules:\n      - rate_limit: 1/hour\n`, ''),
    'many rules': (n) =>
      `${POLICY}  refund:\n    rules:\n${listed(n, (i) => `      - { name: r${i}, rate_limit: 1/hour }\n`, '')}`,
    'many mistakes on one line': (n) => keys(n),
    'a long number': (n) => `version: ${'1'.repeat(n)}`,
    ...repeats([' ', '\t '], (run) => `a: [\n${run}`),
  },
  'MCP mocks': {
    'many entries': (n) =>
      MOCK +
      listed(
        n,
        (i) => `- { method: tools/call, params: { name: t${i}, a: <any> }, result: { content: [] } }\n`,
        '',
      ),
    'many keys': (n) => `${MOCK}- { method: m, result: ${keys(n)} }`,
    'many aliases': (n) =>
      `${MOCK}- &a { method: m, result: {} }\n${'- { method: m, result: {} }\n- *a\n'.repeat(n)}`,
    'a long text': (n) => `${MOCK}- method: m\n  result:\n    a: |\n${'      a \n'.repeat(n)}`,
  },
  'outgoing mocks': {
    'many calls': (n) =>
      OUTGOING +
      listed(
        n,
        (i) => `- { protocol: redis, target: a, request: { command: [GET, k${i}] }, response: { reply: 1 } }`,
        '\n',
      ),
    'many calls on one line': (n) =>
      `${OUTGOING} [${listed(n, () => '{ protocol: redis, target: a, request: { command: [A] }, failure: f }')}]`,
  },
  'scanned catalogues': {
    'many tools': (n) => `{"tools":[${listed(n, (i) => `{"name":"t${i}"}`)}]}`,
    'many tools of one name': (n) => `{"tools":[${listed(n, (i) => `{"name":"a","title":"${i}"}`)}]}`,
    'many variables in a template': (n) =>
      `{"tools":[],"resource_templates":[{"name":"a","uriTemplate":"${'{a}'.repeat(n)}!"}]}`,
  },
  'JSON client configs': {
    'many servers': (n) => servers(n, '{"command":"a"}'),
    'many arguments': (n) => servers(1, `{"command":"a","args":[${listed(n, (i) => `"${i}"`)}]}`),
    'one key repeated': (n) => servers(1, `{"command":"a",${listed(n, () => '"a":1')}}`),
    'many comments': (n) => '/* " */'.repeat(n) + servers(1, '{"command":"a"}'),
  },
  'TOML client configs': {
    'many projects': (n) =>
      `[mcp_servers.a]\ncommand = "a"\n${listed(n, (i) => `[projects.p${i}]\na = 1\n`, '')}`,
    'many keys': (n) => listed(n, (i) => `k${i} = 1\n`, ''),
  },
  'gateway configs': {
    'many servers': (n) => servers(n, '{"command":"a"}'),
    'many mistakes': (n) => servers(n, '{"command":1}'),
    ...repeats(['${a:-'], (run) => servers(1, `{"command":"${run}"}`)),
  },
  settings: { 'many mistakes': (n) => keys(n) },
  routes: {
    'many routes': (n) =>
      `{"routes":[${listed(n, (i) => `{"name":"r${i}","server":{"kind":"command","command":["a"]}}`)}]}`,
  },
  journals: {
    ...Object.fromEntries(Object.entries(TRAFFIC).map(([name, make]) => [name, (n) => journalOf(make(n))])),
    'one line in tiny chunks': (n) => journalOf(tiny(`${'a'.repeat(n)}\n`, 'server')),
    'a long line on stderr': (n) => journalOf([said('stderr', `${'Error: a '.repeat(n)}\n`)]),
    'many lines on stderr': (n) =>
      journalOf([
        said(
          'stderr',
          listed(n, (i) => `Error: ${i}\n`, ''),
        ),
      ]),
    'many answers held': (n) =>
      journalOf(
        times(n, (i) => [
          call(i),
          result(i),
          { type: 'intervention', id: `${i}`, kind: 'hooked', isAnswered: true },
        ]).flat(),
      ),
  },
  recordings: {
    'many frames': (n) =>
      RECORDING[0] +
      listed(
        n,
        (i) => `{"type":"frame","id":${i},"seq":${i},"at":1,"from":"server","kind":"noise","text":"a"}\n`,
        '',
      ),
    'many bad lines': (n) => RECORDING[0] + '{}\n'.repeat(n),
  },
  'trace logs': {
    'all calls open at once': (n) => logLine('request').repeat(n) + logLine('response').repeat(n),
    'a cut line with NaN': (n) => logLine('request') + `NaN "${'\\"'.repeat(n)}\n`,
  },
  'PostgreSQL, recorded': {
    'many queries ahead': (n) =>
      pipelined(n, POSTGRES_LOGIN, serialize.query('a'), Buffer.concat([message('C', text('A')), READY])),
    'one query in tiny chunks': (n) => [...POSTGRES_LOGIN, ...tiny(serialize.query('a'.repeat(n)), 'client')],
  },
  'PostgreSQL, mocked': {
    'many queries': (n) => [POSTGRES_LOGIN[0], ...times(n, (i) => said('client', serialize.query(`a${i}`)))],
  },
  'MySQL, recorded': {
    'many queries ahead': (n) => pipelined(n, MYSQL_LOGIN, framed([query('a')], 0), framed([MYSQL_OK], 1)),
    'one query in tiny chunks': (n) => [...MYSQL_LOGIN, ...tiny(framed([query('a'.repeat(n))], 0), 'client')],
  },
  'MySQL, mocked': {
    'many queries': (n) => [MYSQL_LOGIN[1], ...times(n, (i) => said('client', framed([query(`a${i}`)], 0)))],
  },
  'Redis, recorded': {
    'many commands ahead': (n) => pipelined(n, [], Buffer.from('GET a\r\n'), Buffer.from(':1\r\n')),
    'a large map': (n) => [
      said('client', 'HGETALL a\r\n'),
      said('server', `%${n}\r\n${listed(n, (i) => `+k${i}\r\n:1\r\n`, '')}`),
    ],
    'one value in tiny chunks': (n) => [
      said('client', 'GET a\r\n'),
      ...tiny(`$${n}\r\n${'a'.repeat(n)}\r\n`, 'server'),
    ],
  },
  'Redis, mocked': repeats(['GET a\r\n'], (run) => `MULTI\r\n${run}EXEC\r\n`),
  SQL: {
    ...repeats(['(', '/*', '$a$ $b', "password = 'a' ", 'values (', 'set a;', "'a' ", 'a, ']),
    'many secret rows': (n) => `INSERT INTO t (password) VALUES ${listed(n, (i) => `('p${i}')`)}`,
  },
  'gRPC and protobuf': {
    'many fields': (n) => [grpcFrame(Buffer.alloc(2 * n, Buffer.of(8, 1)))],
    'many messages': (n) => times(n, () => grpcFrame(Buffer.of(8, 1))),
  },
  'HTTP bodies': {
    ...repeats(['a=b&', '%', 'token='], (run) => ['application/x-www-form-urlencoded', run]),
    ...repeats(['--b\r\nname="token"', '\r\n'], (run) => ['multipart/form-data; boundary=b', run]),
    'many keys': (n) => ['application/json', keys(n)],
  },
}
