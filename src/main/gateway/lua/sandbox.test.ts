import fc from 'fast-check'
import { describe, expect, test } from 'vitest'
import { errorOf, start, structured, textOf, texts } from '../../../../e2e/support/lua.ts'
import { canonical, textAt } from '../../../shared/json-text.ts'
import { SCRIPT_GLOBALS } from '../../../shared/lua-names.ts'

describe('calls', () => {
  test('run at the same time until one is awaited', async () => {
    const { calls, called, outcome } = start(
      'local a = files.a()\nlocal b = data_server.b{ n = 1 }\nresult(a:await() .. b:await() .. a:await())',
    )
    await called(2)
    expect(calls).toMatchObject([
      { server: 'files', tool: 'a', arguments: '{}', line: 1 },
      { server: 'data_server', tool: 'b', arguments: '{"n":1}', line: 2 },
    ])
    calls[1]?.answer(texts('"B"'))
    calls[0]?.answer(texts('"A"'))
    expect(await outcome()).toEqual({ text: 'ABA', isError: false })
  })

  test.for([
    'return select(2, pcall(get))',
    'return coroutine.wrap(function() coroutine.yield(get()) end)()',
    'return (("x"):gsub(".", get))',
    'return setmetatable({}, { __index = get }).any',
  ])('can be awaited anywhere: %s', async (source) => {
    expect(await textOf(`local function get() return files.echo{ v = "ok" }:await().v end ${source}`)).toBe(
      'ok',
    )
  })

  test.for([
    ['{"content":[{"type":"text","text":"1"}],"structuredContent":{"a":2}}', '{"a":2}'],
    [texts(' [1, {"a": null}] '), '[1,{"a":null}]'],
    [texts('plain'), '{"content":[{"text":"plain","type":"text"}]}'],
    [texts('1', '2'), '{"content":[{"text":"1","type":"text"},{"text":"2","type":"text"}]}'],
  ] as const)('give structured content, else JSON text, else the result: %s', async ([given, seen]) => {
    expect(await textOf('result(json.encode(files.get():await()))', { given })).toBe(seen)
  })

  test('fail with a string that pcall catches', async () => {
    const caught = (tool: string) => textOf(`local p = files.${tool}()\nreturn select(2, pcall(p.await, p))`)
    expect(await caught('refuse')).toBe('script:2: files.refuse failed: read only')
    expect(await caught('unknown')).toBe('script:2: files.unknown failed: no such tool')
  })

  test.for(['result("done")', 'error("oops")'])(
    'never awaited still end, and are told of: %s',
    async (end) => {
      const { calls, called, outcome } = start(`files.write()\nfiles.refuse()\n${end}`)
      await called(2)
      await textOf('return 1')
      expect(calls[0]?.signal.aborted).toBe(false)
      calls[0]?.answer('{"content":[{"type":"text","text":"disk full"}],"isError":true}')
      expect((await outcome()).text).toContain(
        'never awaited, and failed:\n- files.write (line 1): disk full\n- files.refuse (line 2): read only',
      )
    },
  )
})

describe('result', () => {
  const table = (json: string) => ({ ...JSON.parse(texts(json)), structuredContent: JSON.parse(json) })

  test.for([
    ['result("é")', JSON.parse(texts('é'))],
    ['result(("é"):sub(1, 1))', JSON.parse(texts('\ufffd'))],
    ['result(1) result(2.5)', JSON.parse(texts('2.5'))],
    ['result(false) return 1', JSON.parse(texts('false'))],
    ['result(nil)', JSON.parse(texts('null'))],
    ['return { b = {}, a = json.array() }', table('{"a":[],"b":{}}')],
    ['result({ 1, null })', table('[1,null]')],
    ['result({ content = { { type = "post" } } })', table('{"content":[{"type":"post"}]}')],
    ['result({ content = { { type = "text", text = "x" } } })', JSON.parse(texts('x'))],
    ['print(1, nil)', JSON.parse(texts('The script ended without calling result(…).\n\nPrinted:\n1\tnil'))],
  ] as [string, unknown][])('%s', async ([source, expected]) => {
    expect(JSON.parse(await start(source).result)).toEqual(expected)
  })

  test('passes a tool result through', async () => {
    const given =
      '{"_meta":{"n":9007199254740993},"content":[{"data":"AA==","mimeType":"image/png","type":"image"}],"x":[]}'
    expect(await start('result(files.get():await())', { given }).result).toBe(given)
  })
})

describe('values', () => {
  async function passedOn(json: string): Promise<string> {
    const { calls, result } = start('files.echo{ v = files.get():await().v }', {
      given: structured(`{"v":${json}}`),
    })
    expect(await result).not.toContain('isError')
    return textAt(calls[1]?.arguments ?? '', ['v']) ?? ''
  }

  test.for([
    '[null,[],{},[[]],{"":null,"1":[null]}]',
    '["😀\\u0000é","\\ud800","a\\udfff\\ud83d","\ufeff\ufffd"]',
    '[9223372036854775807,-9223372036854775808,9007199254740993,9223372036854775808]',
    '[18446744073709551615,18446744073709551614,100000000000000000000,1e999,1e-999]',
    '[1.0,-0.0,0.1,1e+21,5e-324,0.12345678901234567890123]',
    `${'['.repeat(990)}${']'.repeat(990)}`,
  ])('keep their spelling from a result to an argument: %#', async (json) => {
    expect(await passedOn(json)).toBe(json)
  })

  test('keep their meaning, whatever they are', async () => {
    const unit = fc.oneof(
      fc.string({ unit: 'binary', maxLength: 2 }),
      fc.constantFrom('\0', '"', '\\', '\ud800', '\udc00', 'x'.repeat(300), 'é'.repeat(22_000)),
    )
    const string = fc.string({ unit, maxLength: 3 })
    const { json } = fc.letrec<{ json: string }>((tie) => ({
      json: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom('null', 'true', 'false'),
        string.map((text) => JSON.stringify(text)),
        fc.bigInt({ min: -(2n ** 66n), max: 2n ** 66n }).map(String),
        fc.double({ noNaN: true, noDefaultInfinity: true }).map(String),
        fc.array(tie('json'), { maxLength: 4 }).map((items) => `[ ${items.join(' , ')} ]`),
        fc
          .uniqueArray(fc.tuple(string, tie('json')), { maxLength: 4, selector: ([key]) => key })
          .map((fields) => `{${fields.map(([key, value]) => `${JSON.stringify(key)} :\n${value}`).join()}}`),
      ),
    }))
    await fc.assert(
      fc.asyncProperty(json, async (text) => {
        expect(canonical(await passedOn(text))).toBe(canonical(text))
      }),
    )
  })

  test('a huge number prints, compares and adds', async () => {
    const source = `local a, b, c = table.unpack(json.decode("[18446744073709551615,18446744073709551615,18446744073709551614]"))
      return { "id " .. a, a == b, a == c, a > 1, a / 2^64 }`
    expect(await textOf(source)).toBe('["id 18446744073709551615",true,false,true,1.0]')
  })

  test.for([
    ['local t = {} t.a = { t } result(t)', 'result.a[1] is a table that contains itself'],
    ['files.echo{ ["a b"] = print }', 'files.echo: arguments["a b"] is a function'],
    ['result{ a = "\\xff" }', 'result.a is not valid UTF-8'],
    ['result{ ["\\xff"] = 1 }', 'result has a key that is not valid UTF-8'],
    ['result{ 0/0 }', 'result[1] is NaN'],
    ['json.encode{ a = math.huge }', 'json.encode: value.a is infinite'],
    ['result{ a = { 1, nil, 3 } }', 'result.a is an array with no item 2'],
    ['result{ [0] = 1 }', 'arrays start at 1'],
    ['result{ 1, n = 1 }', 'result mixes array items with named keys such as "n"'],
    ['result{ [true] = 1 }', 'neither a string nor an integer'],
    ['local t = {} for i = 1, 2000 do t = { t } end result(t)', '…[1][1][1] is nested more than 1000 levels'],
    ['json.decode(("["):rep(2000) .. ("]"):rep(2000))', 'nested more than 1000 levels'],
    ['json.decode("{")', 'json.decode: '],
  ] as const)('that JSON cannot hold are named: %s', async ([source, message]) => {
    expect(await errorOf(source)).toContain(message)
  })
})

describe('errors', () => {
  test('give the line, its source and what was printed', async () => {
    expect(await errorOf('print("so far", 1)\r\nlocal t = {}\r\n  return t.a.b')).toBe(
      "The script failed at line 3: attempt to index a nil value (field 'a')\n  3 | return t.a.b\n\nPrinted:\nso far\t1",
    )
    const flood = await errorOf('for i = 1, 1e4 do print("line", i) end error(("x"):rep(1e6))')
    expect(flood).toContain('the rest was dropped')
    expect(flood.length).toBeLessThan(17_000)
  })

  test.for([
    ['return p.text', 'add :await()'],
    ['for _ in pairs(p) do end', 'add :await()'],
    ['for _ in ipairs(p) do end', 'add :await()'],
    ['return "a" .. p', 'add :await()'],
    ['return #p', 'add :await()'],
    ['return p + 1', 'add :await()'],
    ['return p > 1', 'add :await()'],
    ['string.upper(p)', 'add :await()'],
    ['table.concat{ p }', 'add :await()'],
    ['return result(p)', 'result is a promise; add :await()'],
    ['files.echo(p)', 'add :await()'],
    ['files.echo{ a = { p } }', 'arguments.a[1] is a promise; add :await()'],
    ['json.decode(p)', 'add :await()'],
    ['p.await()', 'with a colon'],
    ['p:await():await()', 'awaited already'],
    ['files:echo{}', 'write files.echo(…) with a dot, not a colon'],
    [
      'return files.echo("a.txt")',
      'one table of named arguments, as in files.echo({ key = value }), not a string',
    ],
    ['files.echo{ "a.txt" }', 'not an array'],
    ['local result = p:await() result(result)', 'hides the function result'],
    ['result = p:await() result(result)', 'hides the function result'],
    ['return files.echo()', 'add :await()'],
    ['local r = await files.echo{} result(r)', 'await follows the call'],
    ['files.echo:await()', 'Call the tool first'],
    ['result.x = 1', 'result is a function'],
    ['local files = p:await() files.echo()', 'hides the server files'],
    ['return files.read-file{}', 'has _ in place of each hyphen'],
    ['files.echo({ "a": 1 })', 'Lua writes an object as'],
    ['files.echo{ a = [1] }', 'an array as { 1, 2 }'],
    ['if 1 != 2 then end', 'Lua writes ~='],
    ['return "a" .. p:await()', 'content[1].text'],
    ['string.find(nil, "a")', "bad argument #1 to 'find'"],
    ['dataserver.x()', 'did you mean the server data_server?'],
    ['github.x()', 'The servers are files, data_server.'],
    ['os.time()', 'A script has no os'],
    ['return json.decode("null").a', 'test it with == null'],
    ['error({ code = 7 })', '{"code":7}'],
    ['error("bare", 0)', 'bare'],
    ['if then', 'unexpected symbol'],
    ['local function f() return (("x"):gsub(".", f)) end f()', 'stack overflow'],
  ] as const)('explain %s', async ([source, message]) => {
    const text = await errorOf(`local p = files.echo()\n${source}`)
    expect(text).toContain(message)
    expect(text).toMatch(/^The script failed at line 2: /)
  })

  test('explain a result that is only assigned to', async () => {
    expect(await errorOf('result = 1')).toContain('write result(value), not result = value')
    expect(await textOf('local result = 1')).toContain('hides the function result')
  })
})

describe('the sandbox', () => {
  test('has the globals that no server may be named after, less those withheld', async () => {
    const names = await textOf(
      'local t = {} for name in pairs(_G) do t[#t + 1] = name end return table.concat(t, " ")',
    )
    const absent = '_ENV os io require package debug dofile loadfile'
    expect(`${names} ${absent}`.split(' ').toSorted()).toEqual(
      [...SCRIPT_GLOBALS, 'files', 'data_server'].toSorted(),
    )
  })

  test('has no bytecode and no finalizers', async () => {
    expect(await textOf('return { string.dump == nil, load("return x", "c", "b", { x = 1 })() }')).toBe(
      '[true,1]',
    )
    expect(await errorOf('assert(load("\\27Lua", "c", "b"))')).toContain('attempt to load a binary chunk')
    expect(await errorOf('\x1bLua')).toContain('attempt to load a binary chunk')
    expect(await errorOf('setmetatable({}, { __gc = print })')).toContain('__gc is not available')
    const metatables =
      'return { getmetatable(json.array()) == nil, getmetatable(files.get():await()) == nil }'
    expect(await textOf(metatables, { given: texts('plain') })).toBe('[true,true]')
  })

  test('keeps nothing for the next script', async () => {
    const source = `local seen = { left == nil, ("").left == nil, json.left == nil }
      left, getmetatable("").__index, json.left = 1, { left = 1 }, 1
      return seen`
    for (let run = 0; run < 3; run++) expect(await textOf(source)).toBe('[true,true,true]')
    expect(await textOf('return math.random(0)')).not.toBe(await textOf('return math.random(0)'))
  })
})
