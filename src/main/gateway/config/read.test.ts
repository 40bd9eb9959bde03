import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { machineOf, put } from '../../../../e2e/support/configs.ts'
import { ROOT } from '../../../../e2e/support/sandbox.ts'
import { test } from '../../../../e2e/support/test.ts'
import { readGatewayConfig } from './read.ts'

const SAMPLE = readFileSync(join(ROOT, 'e2e/fixtures/formats/gateway-1/gateway.json'), 'utf8')
const env = { GATEWAY_TOKEN: 'open', NOTES: '/notes', FAR_TOKEN: 'far' }

function read(box, content) {
  const bytes = typeof content === 'string' || Buffer.isBuffer(content) ? content : JSON.stringify(content)
  return readGatewayConfig(put(box, 'g.json', bytes), { ...machineOf(box), env })
}

function mistakes(box, content) {
  try {
    read(box, content)
  } catch (error) {
    return error.message.split('\n  ').slice(1)
  }
  return []
}

test('format 1 is read, however it was saved', ({ box }) => {
  const commented = `// mine\n${SAMPLE.replace('"ca.pem"', '"ca.pem", /* ours */')}`.replaceAll('\n', '\r\n')
  for (const content of [SAMPLE, `\uFEFF${commented}`, Buffer.from(`\uFEFF${SAMPLE}`, 'utf16le')])
    expect(read(box, content)).toEqual({
      warnings: [],
      config: {
        transport: 'http',
        host: 'localhost',
        port: 8123,
        token: 'open',
        tools: 'direct',
        limits: { seconds: 1.5, calls: 20, memoryMegabytes: 128, outputMegabytes: 4 },
        servers: [
          {
            name: 'files',
            allowedTools: ['read_file'],
            server: {
              kind: 'command',
              command: ['npx', '-y', 'files', '/notes/żółw', '${LITERAL}'],
              env: { LEVEL: 'info', RETRIES: '3' },
              cwd: join(box.folder, 'work'),
            },
          },
          {
            name: 'far',
            allowedTools: null,
            server: {
              kind: 'remote',
              url: 'https://example.com/mcp',
              headers: { Authorization: 'Bearer far' },
              caFile: join(box.folder, 'ca.pem'),
            },
          },
        ],
      },
    })
})

test('every mistake is reported at once, at its place and without its value', ({ box }) => {
  const text = `{
  "prot": 1, "port": 70000, "limits": { "second": 1 },
  "mcpClients": {
    "files": { "command": "x", "args": ["a", 7, "\${NOPE}"], "allowed_tools": [] },
    "far": { "url": "ftp://me:hunter2@x", "headers": { "X-Key: hunter2hunter2": "" } },
    "both": { "command": "x", "url": "http://x", "allowedTools": "a" },
    "twice": 1,
    "twice": { "command": "x", "excludeTools": ["a"] }
  }
}`
  expect(mistakes(box, text)).toEqual([
    'prot (line 2, column 3): Unknown key. Did you mean "port"?',
    'port (line 2, column 14): It must be a whole number from 0 to 65535.',
    'limits.second (line 2, column 41): Unknown key. Did you mean "seconds"?',
    'mcpClients.files.args[1] (line 4, column 46): It must be text, in quotes.',
    'mcpClients.files.args[2] (line 4, column 49): The variable NOPE is not set.',
    'mcpClients.files.allowed_tools (line 4, column 61): Unknown key. Did you mean "allowedTools"?',
    expect.stringContaining('mcpClients.far.url (line 5, column 14): The URL must start'),
    expect.stringContaining('mcpClients.far.headers["X-Key:…"] (line 5, column 56): A header\'s name'),
    'mcpClients.both (line 6, column 5): It has both a "command" and a "url". Keep one.',
    'mcpClients.both.allowedTools (line 6, column 50): It must be a list, in square brackets.',
    'mcpClients.twice (line 8, column 5): This key is also at line 7. Keep one.',
    expect.stringContaining('mcpClients.twice.excludeTools (line 8, column 32): The gateway would offer'),
  ])
})

test('a file that cannot be a config says why', ({ box }) => {
  for (const [content, cause] of [
    ['{\n"a": 1 "b"', 'not valid JSON at line 2, column 8'],
    ['```json\n{}\n```', 'line 1, column 1: a Markdown code fence'],
    ['{ “port”: 1 }', 'column 3: text needs straight double quotes'],
    ['{\n\u00a0 "port": 1 }', 'line 2, column 1: a no-break space'],
    ['[]', 'must hold an object'],
    ['', 'no server'],
    [{ version: 2, later: true }, 'Upgrade Sluice'],
    [{ mcpServer: { a: { command: 'x' } } }, 'Did you mean "mcpServers"?'],
    [{ mcpServers: { a: { command: 'x', alowedTool: [] } } }, 'Did you mean "allowedTools"?'],
    [{ mcpServers: { a: { command: 'x', allowedTools: ['a*'] } } }, 'takes no patterns'],
    [{ servers: { a: { command: '${input:key}' } } }, 'Only its client can fill in ${input:key}'],
    [{ token: '${NONE:-}', mcpClients: { a: { command: 'x' } } }, 'It is empty'],
  ])
    expect(mistakes(box, content)).toEqual([expect.stringContaining(cause)])
  expect(() => readGatewayConfig(join(box.folder, 'none.json'))).toThrow('There is no gateway config at')
})

test("a variable without braces is expanded in Gemini CLI's file, and elsewhere is warned of", ({ box }) => {
  const content = { mcpServers: { a: { command: 'x', env: { KEY: '$FAR_TOKEN' } } } }
  const file = put(box, '.gemini/settings.json', JSON.stringify(content))
  expect(readGatewayConfig(file, { ...machineOf(box), env }).config.servers[0].server.env).toEqual({
    KEY: 'far',
  })
  expect(read(box, content).warnings).toEqual([expect.stringMatching(/a\.env\.KEY .* needs braces/)])
})

test('a no-break space in a header is warned of', ({ box }) => {
  const far = { url: 'http://a/mcp', headers: { Authorization: 'Bearer\u00a0${FAR_TOKEN}' } }
  expect(read(box, { mcpClients: { far } }).warnings).toEqual([
    expect.stringMatching(/far\.headers\.Authorization .* no-break space/),
  ])
})

test("a client's file is taken as it is, without wrappers and without the gateway itself", ({ box }) => {
  const guarded = ['--config', '/p.yaml', '--', 'x']
  const { config, warnings } = read(box, {
    theme: 'dark',
    tools: { sandbox: true },
    mcpServers: {
      gemini: { httpUrl: 'http://a/mcp', timeout: 5, includeTools: ['a', 'b'], excludeTools: ['b'] },
      cline: { transport: { type: 'streamableHttp', url: 'http://b/mcp' } },
      windsurf: { serverUrl: 'http://c/mcp' },
      own: { command: 'remote', args: ['Key:${KEY}'], env: { KEY: 'k' } },
      wrapped: { command: '/bin/sluice', args: ['--name', 'wrapped', '--verbose', '--', 'x', 'y'] },
      bridged: {
        command: 'sluice',
        args: ['--name', 'old', '--upstream', 'http://d/', '--header-env', 'K=V'],
        env: { V: '${FAR_TOKEN}' },
      },
      guarded: { command: 'sluice', args: guarded },
      itself: { command: 'npx', args: ['-y', 'sluice-mcp', 'gateway', '--config', 'g.json'] },
      loop: { url: 'http://localhost:7480/mcp' },
    },
  })
  expect(config.servers).toMatchObject([
    { server: { url: 'http://a/mcp' }, allowedTools: ['a'] },
    { server: { url: 'http://b/mcp' } },
    { server: { url: 'http://c/mcp' } },
    { server: { command: ['remote', 'Key:${KEY}'] } },
    { server: { command: ['x', 'y'] } },
    { server: { url: 'http://d/', headers: { K: 'far' } } },
    { server: { command: ['sluice', ...guarded] } },
  ])
  expect(warnings).toEqual(
    [
      /wrapped .* loses --verbose/,
      /bridged .* calls it "old"/,
      /guarded .* policy file of its own/,
      /itself .* skipped/,
      /loop .* skipped/,
    ].map((pattern) => expect.stringMatching(pattern)),
  )
})
