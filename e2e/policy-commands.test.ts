import { once } from 'node:events'
import { existsSync, readFileSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { join } from 'node:path'
import { toNodeHandler } from '@modelcontextprotocol/node'
import { createMcpHandler } from '@modelcontextprotocol/server'
import { describe, expect } from 'vitest'
import { parse } from 'yaml'
import { modernServer } from './fixtures/modern-server.js'
import { fixture, official, ROOT, script } from './support/sandbox.ts'
import { eventually, isRunning, isWindows, test } from './support/test.ts'

const toolsOf = (text) => Object.keys(parse(text).tools)
const MODERN_TOOLS = ['add', 'count', 'deploy', 'echo', 'grow', 'muse']

describe('validate', () => {
  test('accepts a good file, also as UTF-16', async ({ box }) => {
    writeFileSync(
      join(box.folder, 'p.yaml'),
      `\uFEFF${readFileSync(join(ROOT, 'e2e/fixtures/policy.yaml'), 'utf8')}`,
      'utf16le',
    )
    expect(await box.run('validate', '-c', 'p.yaml')).toEqual({
      code: 0,
      stdout: 'Policy file is valid.\n',
      stderr: '',
    })
  })

  test('gives every error, or says that there is no file', async ({ box }) => {
    writeFileSync(join(box.folder, 'p.yaml'), 'version: 2\nhid: [a]\n')
    expect(await box.run('validate', '-c', 'p.yaml')).toEqual({
      code: 1,
      stdout: '',
      stderr:
        'p.yaml:2:1: unknown key "hid"; did you mean "hide"?\np.yaml:1:10: version must be "1", got "2"\n',
    })
    expect(await box.run('validate', '-c', 'none.yaml')).toMatchObject({
      code: 1,
      stderr: 'sluice: There is no file none.yaml.\n',
    })
  })
})

describe('scan', () => {
  test('writes all pages in order, with comments, and spares a policy that has rules', async ({ box }) => {
    const file = join(box.folder, 'new/p.yaml')
    const scan = (...flags) =>
      box.run('scan', '-o', file, ...flags, '--', ...fixture('listing-server.js', 'noisy'))
    expect(await scan()).toMatchObject({ code: 0, stdout: '' })
    const text = readFileSync(file, 'utf8')
    expect(toolsOf(text)).toEqual(['add', 'Move', 'zip'])
    expect(text).toContain(`
  # Packs files. default: deny
  # args.path (string, required): What to pack
  # args.options (object)
  # args.options.level (one of [1,9])
  zip:
    rules: []
`)
    expect((await box.run('validate', '-c', file)).code).toBe(0)

    writeFileSync(file, text.replace('[]', '[{ action: deny }]'))
    expect(await scan()).toMatchObject({ code: 1, stderr: expect.stringContaining('--force') })
    await scan('--force')
    expect(readFileSync(file, 'utf8')).toBe(text)
  })

  test("catalogues a real server, without the command's secrets", async ({ box }) => {
    const { stdout } = await box.run(
      'scan',
      '--format',
      'json',
      '--',
      ...official('everything', 'stdio', '--api-key', 'hunter2'),
    )
    const catalogue = JSON.parse(stdout)
    expect(catalogue).toMatchObject({
      transport: 'stdio',
      command: official('everything', 'stdio', '--api-key', '[REDACTED]'),
      server_info: { name: expect.stringContaining('everything') },
      tools: expect.arrayContaining([
        expect.objectContaining({ name: 'echo', inputSchema: expect.any(Object) }),
      ]),
      metadata: {
        hash: expect.stringMatching(/^sha256:[\da-f]{64}$/),
        scanned_at: expect.stringMatching(/Z$/),
      },
    })
    expect(Math.min(catalogue.resources.length, catalogue.prompts.length)).toBeGreaterThan(0)
  })

  test('reaches a command that speaks only 2026-07-28', async ({ box }) => {
    const server = `import { serveStdio } from '@modelcontextprotocol/server/stdio'
      import { modernServer } from './e2e/fixtures/modern-server.js'
      serveStdio(modernServer, { legacy: 'reject' })`
    const peer = box.start(
      ['scan', '--format', 'json', '--', process.execPath, '--input-type=module', '-e', server],
      { cwd: ROOT },
    )
    expect(await peer.end(), peer.stderr).toBe(0)
    const { tools, metadata, server_info: info } = JSON.parse(peer.stdout)
    expect([tools.map(({ name }) => name), metadata.protocol_version, info.name]).toEqual([
      MODERN_TOOLS,
      '2026-07-28',
      'modern',
    ])
  })

  test.for([undefined, 'reject'])('reaches a URL with its headers (legacy: %s)', async (legacy, { box }) => {
    const handle = toNodeHandler(createMcpHandler(modernServer, { legacy }))
    const server = createServer((request, response) =>
      request.headers['x-team'] === 'blue' ? void handle(request, response) : response.writeHead(403).end(),
    ).listen(0, '127.0.0.1')
    box.defer(() => server.close().closeAllConnections())
    await once(server, 'listening')
    const url = `http://127.0.0.1:${server.address().port}/mcp`
    const { stdout, stderr } = await box.run('scan', '--upstream', url, '--header', 'X-Team: blue')
    expect(stderr).toBe('')
    expect(toolsOf(stdout)).toEqual(MODERN_TOOLS)
    expect(await box.run('scan', '--upstream', url)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('403'),
    })
  })

  test.for([
    [['--', ...fixture('listing-server.js', 'dies')], 1, /exited with code 3.*\n.*\n {2}out of memory/],
    [['--', ...fixture('listing-server.js', 'loops')], 1, /same page again/],
    [['--', 'no-such-command-anywhere'], 1, /command not found/],
    [
      ['--timeout', '200ms', '--', ...script('setInterval(() => {}, 1000)')],
      1,
      /did not finish answering within 200 ms/,
    ],
    [[], 2, /Give the server's command/],
  ])('says why it failed: %#', async ([args, code, cause], { box }) => {
    expect(await box.run('scan', '-o', 'p.yaml', ...args)).toEqual({
      code,
      stdout: '',
      stderr: expect.stringMatching(cause),
    })
    expect(existsSync(join(box.folder, 'p.yaml'))).toBe(false)
  })

  test.skipIf(isWindows)('leaves nothing of a server that hangs and ignores signals', async ({ box }) => {
    const stubborn = "process.on('SIGTERM', () => {}); setInterval(() => {}, 1000);"
    const child = `${stubborn} fs.writeFileSync('pids', JSON.stringify([process.pid, process.ppid]))`
    const peer = box.start([
      'scan',
      '--',
      ...script(`${stubborn} child_process.spawn(process.execPath, ['-e', ${JSON.stringify(child)}])`),
    ])
    const file = join(box.folder, 'pids')
    const pids = JSON.parse(await eventually(() => existsSync(file) && readFileSync(file, 'utf8')))
    peer.child.kill('SIGINT')
    expect(await peer.end()).toBe(1)
    await expect.poll(() => pids.filter(isRunning)).toEqual([])
  })
})
