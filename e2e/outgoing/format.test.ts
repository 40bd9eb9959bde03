import { join } from 'node:path'
import { expect } from 'vitest'
import { mockTest } from '../support/outgoing.ts'
import { freePort } from '../support/ports.ts'
import { fixture, ROOT } from '../support/sandbox.ts'
import { test } from '../support/test.ts'
import { NO_PROXIES } from '../support/web-services.ts'

test('outgoing-mock-1 opens whole: each of its entries answers the program that it was recorded from', async ({
  box,
}) => {
  const [urls, flags] = [['http://127.0.0.1:36663', 'http://127.0.0.1:32933'], []]
  for (const protocol of ['redis', 'postgres', 'mysql']) {
    const port = await freePort()
    urls.push(`${protocol}://app@127.0.0.1:${port}`)
    flags.push('--tcp', `${protocol}:${port}:127.0.0.1:${port}`)
  }
  const file = join(ROOT, 'e2e/fixtures/formats/outgoing-mock-1/five.yaml')
  const report = await mockTest(box, file, fixture('outgoing/five-client.js', ...urls), flags, NO_PROXIES)
  expect(report, report.stderr).toMatchObject({ success: true, mocksReplayed: 11, mocksMissed: 0 })
  expect(
    report.stderr
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
  ).toEqual([
    [201, '{"id":7}'],
    ['4 letters', ['apple', 'fig']],
    [2, 1],
    [{ name: 'Ada', code: '007' }, null],
    [[{ n: '9007199254740993', word: 'no', nothing: null, yes: true }], '42601'],
    [[{ name: 'Zoë', price: '1.50', bytes: { type: 'Buffer', data: [0, 255] } }], 'ER_PARSE_ERROR'],
  ])
})
