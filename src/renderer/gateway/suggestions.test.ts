import { expect, test } from 'vitest'
import { placeAfter } from './lua-place.ts'
import { starterFor } from './starter.ts'
import { suggest } from './suggestions.ts'

const toolOf = (name, properties, required, readOnlyHint) => ({
  name,
  luaName: name,
  definition: JSON.stringify({
    name,
    inputSchema: { type: 'object', properties, required },
    annotations: { readOnlyHint },
  }),
})
const properties = { path: { type: 'string' }, end: { type: 'integer' }, 'a"$': { type: 'boolean' } }
const tools = [
  toolOf('read', properties, ['path', 'end'], true),
  toolOf('get_env', {}, [], true),
  toolOf('list_and_purge', {}, [], false),
  toolOf('list', {}, [], true),
]
const servers = [{ name: 'my-files', luaName: 'my_files', state: 'ready', tools }]

function offered(before, after = '') {
  const place = placeAfter(before)
  return place ? suggest(servers, place, after).map(({ snippet }) => snippet) : []
}

test('offers what fits the place in a script', () => {
  expect(offered('local a = ')[0]).toBe('my_files.')
  expect(offered('my_files.')[0]).toBe('read({ path = "$1", ["end"] = ${2:0} }):await()')
  expect(offered('my_files.', '({})')[0]).toBe('read')
  expect(offered('my_files.read({ path = f("}", { x = 1 }), -- end =\n')).toEqual([
    '["end"] = ${1:0}',
    '["a\\\\u{22\\}\\$"] = ${1:false}',
  ])
  expect(offered('my_files.list({}):')).toEqual(['await()'])
  for (const before of ['-- my_files.', '"my_files.', '[[\nmy_files.', 'other.my_files.', 'local '])
    expect(offered(before), before).toEqual([])
})

test('the starter calls only what is read-only, needs no arguments and is not private', () => {
  expect(starterFor(servers).match(/my_files\.\w+/g)).toEqual(['my_files.list'])
})
