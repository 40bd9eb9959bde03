import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parseDefinition } from './parse.ts'
import { scaffold } from './scaffold.ts'

test("nothing that a server says escapes its comment or its tool's name", () => {
  const text = fc.oneof(
    fc.string({ unit: 'binary' }),
    fc.constantFrom(
      'a\ndefault: deny',
      'a\rhide: [x]',
      'a\u2028b\u0085c',
      '\u001b[2J',
      '<<',
      '*',
      '007',
      'true',
      '__proto__',
      'word '.repeat(400),
    ),
  )
  fc.assert(
    fc.property(text, fc.array(fc.tuple(text, text)), (server, pairs) => {
      const tools = pairs.map(([name, description]) => ({
        name,
        description,
        inputSchema: JSON.stringify({
          properties: { [description]: { description, type: name, enum: [name] } },
        }),
        readOnly: false,
      }))
      const written = scaffold(server, tools)
      const { definition, problems } = parseDefinition(written)
      expect(problems).toEqual([])
      expect(definition).toMatchObject({ deniesUnlisted: false, hidden: new Set() })
      expect(new Set(definition.tools.keys())).toEqual(
        new Set(tools.map(({ name }) => name).filter((name) => name !== '*' && name.length < 1000)),
      )
      expect(written).not.toMatch(/(?!\n)[\p{Cc}\u2028\u2029]/u)
    }),
  )
})

test('the limit at the end works once its comment marks are removed', () => {
  const text = scaffold('s', []).replaceAll(/# (?="\*"| )/g, '')
  expect(parseDefinition(text).definition.tools.get('*')[0].counter).toMatchObject({
    limit: 60,
    window: 'minute',
  })
})
