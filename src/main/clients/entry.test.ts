import { expect, test } from 'vitest'
import { CLIENTS } from './catalog.ts'
import { callOf, describe, unwrapped, wrapped } from './entry.ts'

const POSIX = { file: '/data/bin/sluice', platform: 'linux' }
const WINDOWS = { file: 'C:\\Users\\a b\\.sluice\\bin\\sluice.cmd', platform: 'win32' }
const url = 'https://example.com/mcp'
const entryOf = (client, value) => ({
  path: [],
  name: 's',
  value,
  dialect: CLIENTS.find(({ id }) => id === client).dialect,
})
const unwrap = (entry) => unwrapped(entry, callOf(entry))

test.for([
  ['cursor', { command: 'x' }, ['--', 'x']],
  ['zed', { command: 'x', args: [] }, ['--', 'x']],
  ['vscode', { type: 'sse', url }, ['--upstream', url, '--upstream-sse']],
  ['claude-code', { type: 'http', url: '${BASE}/mcp' }, ['--upstream-env', 'SLUICE_UPSTREAM']],
  ['cursor', { url: 'https://me:pw@example.com' }, ['--upstream-env', 'SLUICE_UPSTREAM']],
  ['cursor', { url: `${url}/k3y${'a'.repeat(30)}` }, ['--upstream-env', 'SLUICE_UPSTREAM']],
  [
    'windsurf',
    { serverUrl: url, headers: { 'A-b': '1', A_b: '2' } },
    ['--upstream', url, '--header-env', 'A-b=SLUICE_HEADER_A_B', '--header-env', 'A_b=SLUICE_HEADER_A_B_2'],
  ],
  ['cline', { type: 'streamableHttp', url }, ['--upstream', url]],
  [
    'codex',
    { url, bearer_token_env_var: 'T', env_http_headers: { X: 'V' } },
    ['--upstream', url, '--header-env', 'X=V?', '--bearer-env', 'T'],
  ],
])('%s: %j is wrapped, and comes back from the entry alone', ([client, value, flags]) => {
  const result = wrapped(entryOf(client, value), POSIX)
  expect(result).toMatchObject({ command: POSIX.file, args: ['--name', 's', ...flags] })
  expect(unwrap(entryOf(client, result))).toEqual(value)
})

test.for([
  ['cline', { url }, 'sse'],
  ['cline', { url, transportType: 'http' }, 'streamableHttp'],
  ['gemini', { url }, 'http'],
  ['gemini', { httpUrl: url, url: 'https://example.com/sse', type: 'sse' }, 'http'],
])('%s: %j keeps its transport', ([client, value, type]) => {
  expect(unwrap(entryOf(client, wrapped(entryOf(client, value), POSIX)))).toEqual({ url, type })
})

test('nested shapes are wrapped where they are', () => {
  const args = ['--name', 's', '--', 'x', 'y']
  expect(wrapped(entryOf('zed', { command: { path: 'x', args: ['y'] } }), POSIX)).toEqual({
    command: { path: POSIX.file, args },
  })
  expect(
    wrapped(entryOf('cline', { transport: { type: 'stdio', command: 'x', args: ['y'] } }), POSIX),
  ).toEqual({ transport: { type: 'stdio', command: POSIX.file, args } })
})

test.for([
  ['claude-desktop', { url }, 'ignores a URL'],
  ['vscode', { type: 'http', url: 'unix:///tmp/s' }, 'not http'],
  ['vscode', { command: 'x', sandboxEnabled: true }, 'sandbox'],
  ['claude-code', { type: 'ws', url }, 'Its type'],
  ['cursor', { url, auth: { CLIENT_ID: 'a' } }, '"auth"'],
  ['cursor', { url, headers: { A: 1 } }, 'strings'],
  ['cursor', { url, headers: { 'a b': '' } }, "header's name"],
  ['cursor', { command: 'npx -y server' }, 'arguments in it'],
  ['cursor', { command: '/venv/bin/python /src/server.py' }, 'arguments in it'],
  ['cursor', { command: '${userHome}/bin/python ${userHome}/server.py' }, 'arguments in it'],
  ['cursor', { command: `${process.execPath} server.js` }, 'arguments in it'],
  ['cursor', { command: 'x', args: 'y' }, 'list of strings'],
  ['codex', { command: 'x', url }, 'both'],
  ['zed', { settings: {} }, 'extension'],
  ['zed', { command: 'x', remote: true }, 'remote machine'],
  ['claude-desktop', { command: 'sluice', args: ['--upstream', url] }, 'without the bridge'],
  ['cursor', { command: 'sluice', args: ['--upstream', url, '--header-env', 'A=B'] }, 'reads B'],
])('%s: %j has an obstacle', ([client, value, words]) => {
  expect(describe(entryOf(client, value), POSIX).obstacle).toContain(words)
})

test.for([
  ['sluice', '--', 'x'],
  ['/moved/away/sluice', '--redact', '--name=a', '--', 'x'],
  ['sluice', '--outgoing', '--tcp', 'redis:16379:localhost:6379', '--', 'x'],
  ['npx', '-y', 'sluice-mcp@latest', '--', 'x'],
  ['/usr/bin/node', '/src/sluice/bin/sluice.js', '-c', 'p.yaml', '--', 'x'],
])('an entry wrapped by hand with %s is unwrapped', ([command, ...args]) => {
  expect(unwrap(entryOf('cursor', { command, args }))).toEqual({ command: 'x' })
})

test.for(['/Applications/My Tool.app/Contents/MacOS/My Tool', 'C:\\Program Files\\nodejs\\node.exe'])(
  '%s is one program',
  (command) => expect(describe(entryOf('cursor', { command }), POSIX).obstacle).toBeNull(),
)

test('on Windows quotes must come in pairs', () => {
  const obstacleOf = (word) => describe(entryOf('cursor', { command: 'x', args: [word] }), WINDOWS).obstacle
  expect(['{"a":1}', '5"'].map(obstacleOf)).toEqual([null, expect.stringContaining('cmd.exe')])
})

test('a server that only mentions sluice is not wrapped', () => {
  expect(
    callOf(entryOf('cursor', { command: 'uv', args: ['--directory', '/src/sluice', '--', 'x'] })),
  ).toBeUndefined()
})

test('on Windows a client that starts no .cmd file goes through cmd.exe', () => {
  const value = { command: 'x', args: ['a b'] }
  expect(wrapped(entryOf('cursor', value), WINDOWS).command).toBe(WINDOWS.file)
  const result = wrapped(entryOf('claude-code', value), WINDOWS)
  expect(result).toEqual({
    command: 'cmd',
    args: ['/d', '/c', 'call', WINDOWS.file, '--name', 's', '--', 'x', 'a b'],
  })
  expect(unwrap(entryOf('claude-code', result))).toEqual(value)
  expect(describe(entryOf('claude-code', { command: 'x', args: ['a&b'] }), WINDOWS).obstacle).toContain(
    'cmd.exe',
  )
})
