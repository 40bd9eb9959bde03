// Nothing is lost, and nothing is in the way, whatever is killed, stopped or full.
import { writeFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { expect } from 'vitest'
import { connectApi } from './support/api.ts'
import { fixture, SLUICE } from './support/sandbox.ts'
import { isWindows, test } from './support/test.ts'

const SERVER = fixture('raw-server.js')

/** Keeps 32 calls in flight until `calls` are sent or the wrapper is gone. */
function burst(box, name, calls = 100_000) {
  const peer = box.start(['--name', name, '--', ...SERVER])
  let sent = 0
  const topUp = () => {
    while (sent < calls && sent - peer.lines.length < 32)
      peer.send({
        id: ++sent,
        method: 'tools/call',
        params: { name: 'echo', arguments: { text: `${name} ${sent}` } },
      })
  }
  peer.child.stdout.on('data', topUp)
  topUp()
  return Object.assign(peer, { reaches: (count) => peer.until(() => peer.lines.length >= count) })
}

async function expectEachReplyOnce(box, peer, session = 'last') {
  const frames = await box.json('frames', '--session', session, '--reveal')
  const replies = frames.filter(({ from }) => from === 'server').map(({ text }) => text)
  expect(replies.slice(0, peer.lines.length).join('\n') === peer.lines.join('\n')).toBe(true)
  expect(new Set(replies).size).toBe(replies.length)
}

test('after kill -9 of the wrapper in mid-burst, each reply that the client got is stored once', async ({
  box,
}) => {
  await box.ui()
  const peer = burst(box, 'killed')
  peer.send({ id: 'open', method: 'tools/call', params: { name: 'hang' } })
  await peer.reaches(3000)
  await peer.kill()
  await peer.exited
  await expectEachReplyOnce(box, peer)
  expect(await box.json('sessions')).toMatchObject([
    { ending: { reason: 'lost' }, endedAt: expect.any(String), gaps: 0 },
  ])
  expect(await box.json('calls', '--filter', 'tool:hang OR status:pending')).toMatchObject([
    { status: 'unanswered' },
  ])
})

test('after kill -9 of the app in mid-burst, three times, each reply is stored once', async ({ box }) => {
  const peer = box.start(['--', ...SERVER])
  let isBursting = true
  const traffic = (async () => {
    for (let round = 0; isBursting && round < 20_000; round++, await sleep(15))
      await Promise.all(
        Array.from({ length: 8 }, (_, lane) => peer.call('echo', { text: `${round} ${lane}` })),
      )
  })()
  for (const delay of [50, 170, 290]) {
    const app = await box.ui()
    await connectApi(box, app.url).then((api) => api.call('sessions.list'))
    await sleep(delay)
    await app.peer.kill()
  }
  isBursting = false
  await traffic
  await peer.end()
  await expectEachReplyOnce(box, peer)
  expect((await box.run('calls', '--count', '--filter', 'status:ok')).stdout).toBe(`${peer.lines.length}\n`)
})

test('twenty wrappers at once, read by two apps and the command line, lose nothing', async ({ box }) => {
  await Promise.all([box.ui(), box.ui()])
  const peers = Array.from({ length: 20 }, (_, index) => burst(box, `s${index}`, 300))
  await Promise.all([
    box.run('calls', '--count'),
    ...peers.map((peer) => peer.reaches(300).then(() => peer.end())),
  ])
  const sessions = await box.json('sessions')
  expect(sessions.map(({ calls, gaps, exitCode }) => [calls, gaps, exitCode])).toEqual(
    Array.from(peers, () => [300, 0, 0]),
  )
  const calls = await box.json('calls', '--filter', 'status:ok')
  expect(new Set(calls.map(({ summary }) => summary)).size).toBe(6000)
  expect(calls.filter(({ server, summary }) => !summary.includes(`"${server} `))).toEqual([])
})

test.skipIf(isWindows)('a hung app holds nothing up', async ({ box }) => {
  const app = await box.ui()
  const peer = burst(box, 'busy', 3000)
  await peer.reaches(500)
  app.peer.child.kill('SIGSTOP')
  await peer.reaches(3000)
  expect(await peer.end()).toBe(0)
  app.peer.child.kill('SIGCONT')
  await expectEachReplyOnce(box, peer)
})

test('with a data folder that cannot be written, traffic flows and stderr says so once', async ({ box }) => {
  writeFileSync(box.home, 'a file in the way')
  const peer = box.start(['--', ...SERVER])
  expect((await peer.call('sleep', { ms: 1200 })).result).toBeDefined()
  expect((await peer.call('echo', { text: 'still here' })).result.content[0].text).toBe('still here')
  expect(await peer.end()).toBe(0)
  expect(peer.stderr).toMatch(/^sluice: cannot record to .*journal .*Traffic still flows, unrecorded\.\n$/)
  expect(await box.run('--log-level', 'error', '--', ...SERVER)).toEqual({ code: 0, stdout: '', stderr: '' })
  expect(await box.run('sessions')).toMatchObject({ code: 1, stderr: expect.stringContaining('SLUICE_HOME') })
})

test.skipIf(isWindows)(
  'when the disk takes no more, traffic flows and the session shows a gap',
  async ({ box }) => {
    // A limit on file size fails a write just as a full disk does.
    const peer = box.spawn([
      'sh',
      '-c',
      'ulimit -f 64; exec "$@"',
      'sh',
      process.execPath,
      SLUICE,
      '--',
      ...SERVER,
    ])
    await peer.call('before')
    expect((await peer.call('blob', { bytes: 200_000 })).result.content[0].text).toHaveLength(200_000)
    await peer.call('sleep', { ms: 1200 })
    await peer.call('after')
    expect(await peer.end()).toBe(0)
    expect(peer.stderr.match(/cannot record/g)).toHaveLength(1)
    expect(await box.json('calls', '--filter', 'status:ok')).toMatchObject([
      { name: 'before' },
      { name: 'after' },
    ])
    const frames = await box.json('frames', '--session', 'last')
    expect(frames.filter(({ kind }) => kind === 'gap')).toMatchObject([
      { text: expect.stringContaining('disk was full') },
    ])
  },
)
