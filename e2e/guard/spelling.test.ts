// No spelling of a frame gets a denied call to the server, whichever way the server's parser leans.
import fc from 'fast-check'
import { parseTree } from 'jsonc-parser'
import { expect } from 'vitest'
import { Guard } from '../../src/main/guard/guard.ts'
import { Relay } from '../../src/main/proxy/relay.ts'
import { createLog } from '../../src/main/system/log.ts'
import { chunkings } from '../support/chunks.ts'
import { policyFlags, rules } from '../support/guarded.ts'
import { test } from '../support/test.ts'

const escaped = (word) => `\\u${word.charCodeAt(0).toString(16).padStart(4, '0')}${word.slice(1)}`
const rarely = (usual, ...odd) =>
  fc.oneof({ weight: 6, arbitrary: fc.constant(usual) }, fc.constantFrom(...odd))
const spelt = (word) =>
  rarely(word, escaped(word), word.toUpperCase(), word.replace('s', 'ſ')).map((text) => `"${text}"`)
const member = (key, value) =>
  fc.tuple(spelt(key), rarely(':', ' : ', ':\r', ':/**/'), value).map((parts) => parts.join(''))
const object = (...members) =>
  fc
    .tuple(...members)
    .chain((all) => fc.shuffledSubarray(all.filter(Boolean), { minLength: all.filter(Boolean).length }))
    .chain((all) => rarely('', ',').map((comma) => `{${all.join()}${comma}}`))
const sometimes = (arbitrary) => fc.oneof({ weight: 4, arbitrary: fc.constant('') }, arbitrary)

const tool = fc.constantFrom('"read"', '"wipe"', '"pay"', `"${escaped('wipe')}"`, '["wipe"]', '"wipe\\u0000"')
const amount = member('amount', fc.constantFrom('1', '999', '9.99e2', '"999"', '100.00000000000000001'))
const params = object(
  member('name', tool),
  sometimes(member('name', tool)),
  member('arguments', object(amount, sometimes(amount))),
)
const method = member('method', rarely('"tools/call"', '"tools\\/call"', '"ping"', '["tools/call"]'))
const message = object(
  rarely('"jsonrpc":"2.0"', '', '"jsonrpc":"1.0"'),
  rarely('"id":1', '', '"id":null'),
  method,
  sometimes(method),
  member('params', params),
  sometimes(member('params', params)),
  rarely('', '"result":{}'),
)
const WRAPPINGS = [
  '[$]',
  '[[$]]',
  '[1,$]',
  '\uFEFF$',
  'x$',
  '$$',
  '$\r',
  `{"id":1,"result":"${'x'.repeat(260_000)}"} $`,
  '{"jsonrpc":"2.0","method":"ping","params":\r$\r}',
  'Content-Length: 9\r\n\r\n$',
]
const frame = fc
  .tuple(message, rarely('$', ...WRAPPINGS), rarely('\n', ''))
  .map(([text, wrapping, end]) => wrapping.split('$').join(text) + end)

/** Every value that some parser might take for a key: any of its repeats, in any case. */
const readings = (node, key) =>
  node?.type === 'object'
    ? node.children
        .filter(({ children }) => children[0].value.toUpperCase() === key.toUpperCase())
        .map(({ children }) => children[1])
        .filter(Boolean)
    : []
const coerced = (node) => String(node.type === 'array' ? node.children[0]?.value : node.value).split('\0')[0]

function isForbidden(node) {
  if (node?.type === 'array') return node.children.some(isForbidden)
  const isCall = readings(node, 'method').some((each) => coerced(each) === 'tools/call')
  const isTooMuch = (each) =>
    readings(each, 'arguments')
      .flatMap((input) => readings(input, 'amount'))
      .some(({ length }) => length > 1)
  return (
    isCall &&
    readings(node, 'params').some((each) =>
      readings(each, 'name')
        .map(coerced)
        .some((name) => name === 'wipe' || (name === 'pay' && isTooMuch(each))),
    )
  )
}

test('no spelling of a frame gets a denied call to the server', async ({ box }) => {
  const tools = {
    wipe: rules({ action: 'deny' }),
    pay: rules({ conditions: [{ path: 'args.amount', op: 'lte', value: 100 }] }),
  }
  const config = policyFlags(box, { tools }).at(-1)
  const guard = new Guard({
    home: box.home,
    server: 'shop',
    config,
    state: { dir: box.home },
    log: createLog('error', () => {}),
  })
  await guard.start()
  box.defer(() => guard.close())
  const seen = { forbidden: 0, forwarded: 0 }
  const treesIn = (text) =>
    [...text.split('\n'), ...text.split(/[\r\n]|(?<=x"\}) /)].map((line) =>
      parseTree(line.replace(/^[^[{]*/, ''), [], { allowTrailingComma: true }),
    )
  await fc.assert(
    fc.asyncProperty(
      frame.chain((text) => chunkings(Buffer.from(text))),
      async (chunks) => {
        const [stages, received] = [[], []]
        guard.addStages(stages, 'session')
        const outputs = {
          client() {},
          stderr() {},
          server: ({ bytes }) => received.push(bytes),
          unread: (_from, bytes) => received.push(bytes),
        }
        const relay = new Relay({ chunk() {}, message() {}, event() {} }, stages, outputs)
        for (const chunk of chunks) relay.receive('client', chunk)
        relay.finish('client')
        await relay.close()
        const got = Buffer.concat(received).toString()
        expect(treesIn(got).filter(isForbidden), got).toEqual([])
        seen.forbidden += Number(treesIn(Buffer.concat(chunks).toString()).some(isForbidden))
        seen.forwarded += Number(got.includes('tools'))
      },
    ),
    { numRuns: 3000 },
  )
  expect(seen.forbidden).toBeGreaterThan(500)
  expect(seen.forwarded).toBeGreaterThan(20)
})
