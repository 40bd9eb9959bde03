import { spawnSync } from 'node:child_process'
import { readdirSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { expect } from 'vitest'
import { snippetOf } from '../src/main/share/snippet.ts'
import { idsOfCalls } from '../src/main/store/calls.ts'
import { ExchangeLog } from '../src/main/journal/exchange-log.ts'
import { openStore, record } from './support/recording.ts'
import { ROOT } from './support/sandbox.ts'
import { isWindows, test } from './support/test.ts'

test('a file is converted without touching the store, and imported once', async ({ box }) => {
  const file = join(ROOT, 'e2e/fixtures/formats/recording-1/shop.sluice')
  const scratch = join(box.folder, 'tmp')
  mkdirSync(scratch)
  Object.assign(box.env, { TMPDIR: scratch, TEMP: scratch })
  const [written] = await box.json('export', file, '--filter', 'status:error', '-o', 'errors.har')
  expect(written).toMatchObject({ format: 'har', calls: 1 })
  expect([readdirSync(scratch), readdirSync(box.folder).toSorted()]).toEqual([[], ['errors.har', 'tmp']])
  expect(await box.json('import', file)).toMatchObject([{ outcome: 'imported', calls: 3 }])
  expect(await box.run('import', file)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('already here'),
  })
})

test.skipIf(isWindows)(
  'a shell hands curl the recorded body and headers, and credentials from variables',
  ({ box }) => {
    const { id, recorder, say, end } = record(box, 'remote', undefined, {
      command: null,
      upstream: 'http://127.0.0.1:1/mcp',
    })
    const _meta = { 'io.modelcontextprotocol/protocolVersion': '2026-07-28' }
    const request = {
      id: 1,
      method: 'tools/call',
      params: { name: 'say', arguments: { text: `it's "$HOME" \\ \`é\`` }, _meta },
    }
    say('client', request)
    new ExchangeLog({ recorder, ids: ['1'] }, 'POST', 'http://127.0.0.1:1/mcp', {
      authorization: 'Bearer abc',
    }).end()
    end()
    const { read } = openStore(box)
    const script = read(snippetOf, read(idsOfCalls, { session: id, filter: '' })[0], 'curl', false)
    const { stdout } = spawnSync('sh', ['-c', `curl() { printf '%s\\n' "$@"; }\n${script}`], {
      env: { ...box.env, MCP_AUTHORIZATION: 'Bearer mine' },
    })
    const words = stdout.toString().trim().split('\n')
    expect(words.at(-1)).toBe(JSON.stringify({ jsonrpc: '2.0', ...request }))
    expect(words.filter((word) => /^(authorization|mcp-)/.test(word))).toEqual([
      'authorization: Bearer mine',
      'mcp-protocol-version: 2026-07-28',
      'mcp-method: tools/call',
      'mcp-name: say',
    ])
  },
)
