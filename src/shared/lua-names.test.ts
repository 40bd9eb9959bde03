import fc from 'fast-check'
import { expect, test } from 'vitest'
import { luaNames, SCRIPT_GLOBALS } from './lua-names.ts'

test('a name becomes one that Lua can say', () => {
  const names = ['data-server', '1x', 'while', 'string', 'naïve', '', 'a-b', 'a.b', 'a_b', 'a_b_2']
  expect(Object.fromEntries(luaNames(names, SCRIPT_GLOBALS))).toEqual({
    'data-server': 'data_server',
    '1x': '_1x',
    while: '_while',
    string: '_string',
    naïve: 'na_ve',
    '': '_',
    a_b: 'a_b',
    a_b_2: 'a_b_2',
    'a-b': 'a_b_3',
    'a.b': 'a_b_4',
  })
})

test('no two names share a Lua name, whatever their order', () => {
  const name = fc.string({ unit: fc.constantFrom('a', '_', '-', '2', 'G', 'é'), maxLength: 4 })
  fc.assert(
    fc.property(fc.uniqueArray(name), (names) => {
      const given = luaNames(names, SCRIPT_GLOBALS)
      expect(new Set([...given.values(), ...SCRIPT_GLOBALS]).size).toBe(names.length + SCRIPT_GLOBALS.length)
      for (const luaName of given.values()) expect(luaName).toMatch(/^[a-z_]\w*$/i)
      expect(luaNames(names.toReversed(), SCRIPT_GLOBALS)).toEqual(given)
    }),
  )
})
