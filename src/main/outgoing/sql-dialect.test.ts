import fc from 'fast-check'
import { expect, test } from 'vitest'
import { sqlDialect, withoutPasswords } from './sql-dialect.ts'
import { passwordsIn, REACH } from './sql-secrets.ts'
import { codeNear, codeOf, type Flavour } from './sql-tokens.ts'

const call = (protocol: Flavour, sql: string, parameters?: string[], response?: object) =>
  ({ protocol, target: 'db:1', request: { sql, parameters }, response }) as Parameters<
    typeof sqlDialect.keyOf
  >[0]
const hidden = (text: string) => text.replaceAll('hunter2', '[REDACTED]')

test.each<[Flavour, string]>([
  ['postgres', "CREATE ROLE a LOGIN PASSWORD 'hunter2' VALID UNTIL '2030-01-01'"],
  ['postgres', "alter user a encrypted password /* new */ E'hunter2'; select 'kept'"],
  ['postgres', 'ALTER ROLE a PASSWORD $x$hunter2$x$'],
  ['postgres', "DO $$ BEGIN CREATE ROLE a PASSWORD 'hunter2'; END $$"],
  ['postgres', "DO 'BEGIN CREATE ROLE a PASSWORD ''hunter2''; END'"],
  ['postgres', "CREATE USER MAPPING FOR a SERVER s OPTIONS (user 'a', password 'hunter2')"],
  ['postgres', "SELECT dblink_connect('host=h password=hunter2 user=a'), 'postgres://a:hunter2@h/db'"],
  ['postgres', "UPDATE users SET password = 'kept for the file to remove'"],
  ['mysql', `CREATE USER 'a'@'%' IDENTIFIED BY 'hunter2', b IDENTIFIED WITH sha256_password BY "hunter2"`],
  ['mysql', "ALTER USER a IDENTIFIED BY 'hunter2' REPLACE 'hunter2'"],
  ['mysql', "GRANT ALL ON *.* TO a IDENTIFIED VIA ed25519 USING PASSWORD('hunter2')"],
  ['mysql', "SELECT 1; SET PASSWORD FOR 'a'@'%' = 'hunter2'"],
  ['mysql', "/*!50000 CHANGE MASTER TO MASTER_HOST='h', MASTER_PASSWORD='hunter2' */"],
])('no witness hears the password in %s: %s', (protocol, sql) => {
  expect(withoutPasswords(call(protocol, sql)).request.sql).toBe(hidden(sql))
})

test('a search near its hints finds what one of all the code would, and makes few tokens', () => {
  const pieces = ['password', 'set', 'identified by', "'a'", "'password'", '?', '=', ';', '/* password */']
  const texts = fc.array(fc.constantFrom(...pieces, 'x '.repeat(11), "'b' ".repeat(30)), { size: 'medium' })
  const near = (sql: string) => codeNear(sql, 'mysql', /password|identified/gi, REACH + 1)
  fc.assert(
    fc.property(texts, (parts) => {
      const sql = parts.join(' ')
      expect(passwordsIn(near(sql))).toEqual(passwordsIn(codeOf(sql, 'mysql')))
    }),
  )
  expect(near(`INSERT INTO u (password) VALUES ${"('a'), ".repeat(1000)}('b')`).length).toBeLessThan(40)
})

test('a connection string loses its password in a parameter too', () => {
  const values = ['host=h password=hunter2', 'mysql://a:hunter2@h/db', 'forgot password']
  const { request } = withoutPasswords(call('postgres', 'SELECT f($1, $2, $3)', values))
  expect(request.parameters).toEqual(values.map(hidden))
})

test('a password is gone from parameters, and from an error that quotes part of it', () => {
  const error = { code: '1064', message: "Bad syntax near 'BY 'it\\'s hun' at line 1" }
  const sql = "CREATE USER ? IDENTIFIED BY ?, b IDENTIFIED BY 'it\\'s hunter2'"
  expect(withoutPasswords(call('mysql', sql, ['a', 'hunter2'], { error }))).toMatchObject({
    request: {
      sql: "CREATE USER ? IDENTIFIED BY ?, b IDENTIFIED BY '[REDACTED]'",
      parameters: ['a', '[REDACTED]'],
    },
    response: { error: { message: "Bad syntax near '[REDACTED]' at line 1" } },
  })
})

test.each<[Flavour, string, string[]]>([
  ['postgres', 'SELECT 1 FROM u WHERE key = $2 AND u."apiKey" = $1 AND token = u.token', ['hunter2', 'a']],
  [
    'postgres',
    "UPDATE u SET password_hash = crypt($1, salt), name = 'a' WHERE $2 = u.token",
    ['hunter2', 'hunter2'],
  ],
  [
    'postgres',
    "INSERT INTO u (a, secret) VALUES ((SELECT f(1, $1)), $2), ('b', 'hunter2')",
    ['a', 'hunter2'],
  ],
  [
    'mysql',
    'INSERT INTO u (`password`, b) VALUES (?, ?) ON DUPLICATE KEY UPDATE pwd = ?',
    ['hunter2', 'b', 'hunter2'],
  ],
  [
    'mysql',
    `SELECT '?' FROM u WHERE token IN (?, 'hunter2') AND page_token = ?`,
    ['hunter2', '{"secret":"hunter2"}'],
  ],
])(
  'a file has no value of a secret column, and the call still matches, in %s: %s',
  (protocol, sql, values) => {
    const clean = sqlDialect.withoutSecrets(call(protocol, sql, values))
    expect(clean.request).toEqual({ sql: hidden(sql), parameters: values.map(hidden) })
    expect(sqlDialect.withoutSecrets(clean)).toEqual(clean)
  },
)

test('secret columns keep their types, and ordinary ones their values', () => {
  const types = { password: 'text', token: 'uuid', secret: 'int4', credentials: 'jsonb', sort_key: 'text' }
  const columns = Object.entries(types).map(([name, type]) => ({ name, type }))
  const rows = [['hunter2', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11', '7', '{"a": "hunter2"}', 'k'], [null]]
  const { response } = sqlDialect.withoutSecrets(
    call('postgres', 'TABLE u', [], { results: [{ columns, rows }] }),
  )
  expect(response?.results?.[0]?.rows).toEqual([
    ['[REDACTED]', '00000000-0000-0000-0000-000000000000', '7', '{"a": "[REDACTED]"}', 'k'],
    [null],
  ])
})

test('layout and comments are no part of a key, but values are', () => {
  const key = (sql: string, parameters?: string[]) => sqlDialect.keyOf(call('postgres', sql, parameters))
  expect(key("SELECT\n  'a  b' /* trace /* 1 */ */ -- x\n;", [])).toBe("SELECT 'a  b'")
  expect(key('SELECT $1', ['1'])).not.toBe(key('SELECT $1', ['2']))
})

test('any text is cleaned once and for all', () => {
  const pieces = 'password|token|identified by|values|select|\'|"|$$|$1|?|(|)|,|=| |\\|/*|--|\n|abcd'.split(
    '|',
  )
  const texts = fc.array(fc.constantFrom(...pieces), { size: 'medium' }).map((parts) => parts.join(' '))
  fc.assert(
    fc.property(fc.constantFrom<Flavour>('postgres', 'mysql'), texts, (protocol, sql) => {
      const clean = sqlDialect.withoutSecrets(call(protocol, sql, ['abcd']))
      expect(sqlDialect.withoutSecrets(clean)).toEqual(clean)
    }),
  )
})
