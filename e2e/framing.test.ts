// The wrapper passes on, and records, exactly the bytes that it gets.
import { createHash } from 'node:crypto'
import { closeSync, openSync, readFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'
import { fixture, script } from './support/sandbox.ts'
import { test } from './support/test.ts'

const REPLY = '{"jsonrpc":"2.0","id":1,"result":{}}'
const CAT = script('process.stdin.pipe(process.stdout)')
const digest = (bytes) => createHash('sha256').update(bytes).digest('hex')

/** A server that answers its first input with these writes, a little apart. */
const writing = (...pieces) =>
  script(`process.stdin.once('data', async () => {
    for (const piece of ${JSON.stringify(pieces.map((piece) => Buffer.from(piece).toString('hex')))}) {
      process.stdout.write(Buffer.from(piece, 'hex'))
      await new Promise((resolve) => setTimeout(resolve, 3))
    }
  })`)

async function ping(box, server, ...flags) {
  const peer = box.start([...flags, '--', ...server])
  await peer.end('{"jsonrpc":"2.0","id":1,"method":"ping"}\n')
  const frames = await box.json('frames', '--session', 'last', '--reveal')
  const [call] = await box.json('calls')
  return { peer, call, frames: frames.filter(({ from }) => from === 'server') }
}

test('noise on stdout reaches the client, and is recorded as noise', async ({ box }) => {
  const { peer, frames, call } = await ping(box, writing('warming up\n', '42\n', `${REPLY}\n`))
  expect(peer.lines).toEqual(['warming up', '42', REPLY])
  expect(frames.map(({ kind }) => kind)).toEqual(['noise', 'noise', 'response'])
  expect(call.status).toBe('ok')
})

test('--filter-stdout sends the noise to stderr, and still records it', async ({ box }) => {
  const { peer, frames } = await ping(box, writing('warming up\n', '42\n', `${REPLY}\n`), '--filter-stdout')
  expect(peer.lines).toEqual([REPLY])
  expect(peer.stderr).toBe('warming up\n42\n')
  expect(frames.map(({ text }) => text)).toEqual(['warming up', '42', REPLY])
})

test('CRLF in separate writes', async ({ box }) => {
  const { peer, frames, call } = await ping(box, writing(REPLY, '\r', '\n'))
  expect(peer.stdout.toString()).toBe(`${REPLY}\r\n`)
  expect(frames).toMatchObject([{ text: REPLY, lineEnding: '\r\n' }])
  expect(call.status).toBe('ok')
})

test('characters written one byte at a time', async ({ box }) => {
  const reply = '{"jsonrpc":"2.0","id":1,"result":{"t":"ż€𝄞"}}'
  const { peer, frames } = await ping(
    box,
    writing(...Array.from(Buffer.from(reply + '\n'), (byte) => [byte])),
  )
  expect(peer.lines).toEqual([reply])
  expect(frames).toMatchObject([{ text: reply, flags: [] }])
})

test('Content-Length framing passes as it is, and is recorded as odd', async ({ box }) => {
  const { peer, frames, call } = await ping(box, writing(`Content-Length: 36\r\n\r\n${REPLY}`))
  expect(peer.stdout.toString()).toBe(`Content-Length: 36\r\n\r\n${REPLY}`)
  expect(frames[0]).toMatchObject({ kind: 'noise', text: 'Content-Length: 36' })
  expect(call.flags).toEqual(['unterminated'])
})

test('bytes that are not UTF-8 pass, and can be read back', async ({ box }) => {
  const bytes = Buffer.from([0xff, 0x00, 0xc3, 0x0a])
  const { peer, frames } = await ping(box, writing(bytes))
  expect(peer.stdout).toEqual(bytes)
  expect(frames).toMatchObject([{ flags: ['invalid-utf8'], base64: bytes.toString('base64') }])
})

test('numbers keep their text, on the wire and in the store', async ({ box }) => {
  const peer = box.start(['--', ...fixture('raw-server.js')])
  const input = '{"n":9223372036854775805,"price":1.10,"huge":1e400}'
  const request = `{"jsonrpc":"2.0","id":9223372036854775805, "method":"tools/call","params":{"name":"mirror","arguments":${input}}}`
  await peer.end(request + '\n')
  expect(peer.lines[0]).toContain('"id":9223372036854775805,')
  expect(JSON.parse(peer.lines[0]).result.content[0].text).toBe(request)
  expect(await box.json('calls')).toMatchObject([{ status: 'ok', summary: input }])
  expect((await box.json('frames', '--session', 'last')).map(({ text }) => text)).toEqual([
    request,
    peer.lines[0],
  ])
})

test('a 30 MiB result, then a ping', async ({ box }) => {
  const bytes = 30 * 2 ** 20
  const peer = box.start(['--', ...fixture('raw-server.js')])
  expect((await peer.call('blob', { bytes })).result.content[0].text).toHaveLength(bytes)
  expect((await peer.request('ping')).result).toEqual({})
  await peer.end()
  const frames = await box.json('frames', '--session', 'last', '--reveal')
  expect(digest(frames[1].text)).toBe(digest(peer.lines[0]))
  expect((await box.json('calls')).map(({ status }) => status)).toEqual(['ok', 'ok'])
})

test('a frame beyond the size that is read passes, is stored in parts, and the next is read again', async ({
  box,
}) => {
  const flood = script(`process.stdin.once('data', () => {
    process.stdout.write(Buffer.alloc(260e6, 'x'))
    process.stdout.write('\\n${REPLY}\\n')
  })`)
  const peer = box.start(['--', ...flood], { stdio: ['pipe', 'ignore', 'pipe'] })
  expect(await peer.end('{"jsonrpc":"2.0","id":1,"method":"ping"}\n')).toBe(0)
  expect(await box.json('calls')).toMatchObject([{ status: 'ok' }])
  expect(await box.json('sessions')).toMatchObject([{ noise: 2, bytes: 41 + 260e6 + 1 + 37 }])
})

test('a client that does not read holds the sender back, and then gets everything', async ({ box }) => {
  const bytes = Buffer.alloc(40e6, 'ż€\n𝄞\r')
  const peer = box.start(['--', ...CAT])
  peer.write('ready\n')
  await peer.nextLine()
  peer.child.stdout.removeAllListeners('data').pause()
  let hasLeft = false
  peer.child.stdin.end(bytes, () => (hasLeft = true))
  await sleep(1000)
  expect(hasLeft).toBe(false)
  const received = createHash('sha256')
  peer.child.stdout.on('data', (chunk) => received.update(chunk)).resume()
  expect(await peer.exited).toBe(0)
  expect(received.digest('hex')).toBe(digest(bytes))
})

test('stdin and stdout may be files', async ({ box }) => {
  const [input, output] = [join(box.folder, 'in'), join(box.folder, 'out')]
  writeFileSync(input, 'one\ntwo')
  const stdio = [openSync(input, 'r'), openSync(output, 'w'), 'pipe']
  expect(await box.start(['--', ...CAT], { stdio }).exited).toBe(0)
  for (const fd of stdio.slice(0, 2)) closeSync(fd)
  expect(readFileSync(output, 'utf8')).toBe('one\ntwo')
})

test('stderr that the client never reads stalls nothing, and is all recorded', async ({ box }) => {
  const peer = box.start(['--', ...fixture('raw-server.js')])
  peer.child.stderr.pause()
  for (let count = 0; count < 10; count++) await peer.call('print', { stderr: 'e'.repeat(999_999) + '\n' })
  peer.child.stderr.resume()
  await peer.end()
  const frames = await box.json('frames', '--session', 'last')
  expect(frames.filter(({ from }) => from === 'stderr').map(({ bytes }) => bytes)).toEqual(
    Array(10).fill(1e6),
  )
})
