import fc from 'fast-check'
import { expect, test } from 'vitest'
import { maskSecrets } from './secrets.ts'

// Built from parts, so that no scanner takes this file for a leak.
const GITHUB = 'ghp_' + 'a1B2'.repeat(9)
const JWT = ['eyJ' + 'hbGciOiJIUzI1NiJ9', 'eyJ' + 'zdWIiOiIxMjM0In0', 'c2lnbmF0dXJl'].join('.')
const KEY = ['-----BEGIN RSA PRIVATE', 'KEY-----\nMIIEow+/AB\n-----END RSA PRIVATE', 'KEY-----'].join(' ')

test.each([
  ['{"password":"two words"}', '{"password":"*"}'],
  ['{"apiKey": "a\\"b\\\\", "next":"x"}', '{"apiKey": "*", "next":"x"}'],
  ['{"headers":{"Authorization":"Bearer abc"}}', '{"headers":{"Authorization":"*"}}'],
  [
    String.raw`{"text":"{\"access_token\":\"a\\\"b\",\"n\":1}"}`,
    String.raw`{"text":"{\"access_token\":\"*\",\"n\":1}"}`,
  ],
  [`{"note":"use ${GITHUB} now"}`, '{"note":"use * now"}'],
  [`{"note":"line\\n${GITHUB}"}`, '{"note":"line\\n*"}'],
  [`session ${JWT}`, 'session *'],
  [JSON.stringify({ file: KEY }), '{"file":"*"}'],
  ['[info] password="a b" ok', '[info] password="*" ok'],
  ['Cookie: a=b123; sid=c\r\n', 'Cookie: *\r\n'],
  ['{"Authorization":["abc"]}', '{"Authorization":["*"]}'],
  ['DB_PASSWORD=hunter2 started', 'DB_PASSWORD=* started'],
  ['GET /x?page=2&api_key=abc&y=1', 'GET /x?page=2&api_key=*&y=1'],
  ['Authorization: Bearer abc123def456', 'Authorization: *'],
  ['postgres://app:s3cret@db/main', 'postgres://app:*@db/main'],
  ["{'client_secret': 'abc'}", "{'client_secret': '*'}"],
])('masks %s', (text, masked) => {
  expect(maskSecrets(text, '*')).toBe(masked)
})

test.each([
  'commit 9fceb02d0ae598e95dc970b74767f19372d61af8',
  '123e4567-e89b-12d3-a456-426614174000',
  JSON.stringify({
    type: 'image',
    data: Buffer.from(Array.from({ length: 3000 }, (_, i) => (i * i) % 251)).toString('base64'),
  }),
  '{"_meta":{"progressToken":"abc-123"},"nextPageToken":"xyz789","maxTokens":100}',
  '{"properties":{"password":{"type":"string"}},"required":["token"]}',
  '{"message":"Enter your password:","next":"step"}',
  'Invalid token: expired',
  'task-management-for-small-teams and sk-learn-is-a-python-library',
  'Bearer resource_metadata="https://example.com/meta"',
  'Basic understanding of the Bearer certificates',
])('leaves %s alone', (text) => {
  expect(maskSecrets(text)).toBe(text)
})

test('valid JSON stays valid, however the secret words fall', () => {
  const piece = fc.constantFrom(
    'password',
    'token',
    ':',
    '=',
    '"',
    "'",
    '\\',
    ' ',
    ',',
    '[',
    'cookie',
    '}',
    'abc123',
    '\n',
    GITHUB,
    '://u:',
    '@',
  )
  const words = fc.array(piece).map((pieces) => pieces.join(''))
  const value = fc.dictionary(
    words,
    fc.oneof(words, fc.integer(), fc.array(words), fc.dictionary(words, words).map(JSON.stringify)),
  )
  fc.assert(
    fc.property(value, (object) => {
      const masked = maskSecrets(JSON.stringify(object))
      expect(() => JSON.parse(masked), masked).not.toThrow()
    }),
    { numRuns: 2000 },
  )
})
