import { chmodSync, existsSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs'
import { userInfo } from 'node:os'
import { join } from 'node:path'
import { afterAll, beforeAll, describe, expect } from 'vitest'
import { interceptFile, policyFile } from '../src/main/policy/files.ts'
import { readIntercept } from '../src/main/policy/intercept-file.ts'
import { Holds } from '../src/main/state/holds.ts'
import { MASK } from '../src/shared/secrets.ts'
import { connectApi } from './support/api.ts'
import { hasRedis, startRedis } from './support/redis.ts'
import { official, Sandbox } from './support/sandbox.ts'
import { newHold, stateIn } from './support/state.ts'
import { isWindows, test } from './support/test.ts'

const POLICY = `# Ours.\nversion: "1"\ntools:\n  "*":\n    rules:\n      - name: large refunds # Keep.\n        action: require_approval\n`

async function openApp(box, ...flags) {
  const { peer, url } = await box.ui(...flags)
  const { call, events } = await connectApi(box, url)
  const last = (name) => events.findLast(({ event }) => event === name)?.data
  return {
    peer,
    call,
    last,
    seen: (id) => last('holds')?.find((hold) => hold.id === id),
    decide: ({ id }, decision) => call('holds.decide', { id, decision }),
  }
}

describe('one app', () => {
  let shared, app, holds
  beforeAll(async () => {
    shared = new Sandbox()
    app = await openApp(shared)
    holds = new Holds(stateIn(shared))
  })
  afterAll(() => shared.close())
  const create = (fields) => holds.create(newHold(fields))

  test('announces holds, masked, and notices decisions and expiry', async () => {
    expect(await app.call('holds.list')).toEqual([])
    const hold = await create({ arguments: '{"password":"hunter2"}' })
    const brief = await create({ expiresAt: Date.now() + 500 })
    await expect.poll(() => app.seen(brief.id)?.status).toBe('expired')
    expect(app.last('holds')[0]).toMatchObject({
      id: hold.id,
      arguments: `{"password":"${MASK}"}`,
      secrets: 1,
    })
    expect((await app.call('holds.get', { id: hold.id, reveal: true })).arguments).toBe(hold.arguments)
    await expect(app.decide(brief, { verdict: 'allow' })).rejects.toThrow('has expired')
    await app.decide(hold, { verdict: 'deny', reason: 'No.' })
    expect(await holds.get(hold.id)).toMatchObject({
      status: 'denied',
      reason: 'No.',
      actor: userInfo().username,
    })
    expect(app.seen(hold.id).status).toBe('denied')
    await expect(app.decide(hold, { verdict: 'allow' })).rejects.toThrow('already denied')
    await expect(app.call('holds.get', { id: 'nothing' })).rejects.toMatchObject({ code: 'not-found' })
  })

  test('fills in what the proxy did not read, and tells it which tools only read', async () => {
    const peer = shared.start(['--name', 'files', '--', ...official('filesystem', shared.folder)])
    await peer.initialize('Editor')
    await expect.poll(() => app.call('sessions.list')).toHaveLength(1)
    const [{ id: session }] = await app.call('sessions.list')
    const hold = await create({ session, server: 'files', tool: 'write_file' })
    await peer.request('tools/list', {})
    await expect
      .poll(() => app.seen(hold.id))
      .toMatchObject({ client: 'Editor', description: expect.stringContaining('file') })
    await expect(app.decide(hold, { verdict: 'allow', edited: '{"path":"a"}' })).rejects.toThrow(
      "required property 'content'",
    )
    const edited = '{"path":"a","content":"b"}'
    expect(await app.decide(hold, { verdict: 'allow', edited })).toMatchObject({ status: 'approved', edited })

    await app.call('intercept.update', { ask: 'writes' })
    expect(readIntercept(shared.home).readOnly.files).toContain('read_text_file')
    expect(readIntercept(shared.home).readOnly.files).not.toContain('write_file')
    await app.call('intercept.update', { ask: 'off' })
    expect(existsSync(interceptFile(shared.home))).toBe(false)
  })

  test('"always allow" edits the file of the rule, and nothing else about it', async () => {
    const [file, link] = ['kept.yaml', 'link.yaml'].map((name) => join(shared.folder, name))
    const asSaved = (text) => '\uFEFF' + text.replaceAll('\n', '\r\n')
    writeFileSync(file, asSaved(POLICY))
    chmodSync(file, 0o664)
    if (!isWindows) symlinkSync(file, link)
    const ruleFile = isWindows ? file : link
    const { mode } = statSync(file)
    await app.decide(await create({ ruleFile }), { verdict: 'allow', scope: 'always' })
    const text = readFileSync(file, 'utf8')
    expect(text.startsWith(asSaved(POLICY))).toBe(true)
    expect(text).toMatch(/except:[^]*refund/)
    expect(text).not.toMatch(/[^\r]\n/)
    expect([statSync(file).mode, lstatSync(ruleFile).isSymbolicLink()]).toEqual([mode, !isWindows])
  })

  test('"always" finds the file that the proxy reads', async () => {
    const [common, given] = [policyFile(shared.home, null), join(shared.folder, 'given.yaml')]
    writeFileSync(common, POLICY)
    writeFileSync(given, '\uFEFF' + POLICY, 'utf16le')
    for (const fields of [{ ruleFile: common }, { config: given }])
      await app.decide(await create(fields), { verdict: 'deny', scope: 'always', reason: 'Never.' })
    expect(readFileSync(common, 'utf8')).toBe(POLICY)
    expect(readFileSync(policyFile(shared.home, 'shop'), 'utf8')).toMatch(/refund:[^]*deny[^]*Never\./)
    expect(readFileSync(given, 'utf16le')).toMatch(/^\uFEFF# Ours[^]*refund:[^]*Never\./)
    await app.decide(await create({ server: 'constructor' }), { verdict: 'allow', scope: 'always' })
    expect(app.last('intercept').except).toEqual({ constructor: ['refund'] })
  })

  test('decides nothing where the rule cannot be written, or the decision does not fit', async () => {
    const broken = join(shared.folder, 'broken.yaml')
    writeFileSync(broken, 'tools: [')
    const always = { verdict: 'allow', scope: 'always' }
    for (const [fields, decision, cause] of [
      [{ ruleFile: broken }, always, 'has errors'],
      [{ ruleFile: join(shared.folder, 'gone.yaml') }, always, 'it is gone'],
      [{ host: 'a colleague' }, always, 'waits on a colleague'],
      [{ price: 5 }, always, 'its price'],
      [{ kind: 'breakpoint' }, { verdict: 'allow', scope: 'session' }, 'that message only'],
      [{}, { verdict: 'answer', result: '{}' }, 'at a breakpoint'],
    ]) {
      const hold = await create(fields)
      await expect(app.decide(hold, decision)).rejects.toThrow(cause)
      expect((await holds.get(hold.id)).status).toBe('pending')
    }
    expect(readFileSync(broken, 'utf8')).toBe('tools: [')
  })
})

test('breakpoints belong to the app that runs', async ({ box }) => {
  const owner = () => readIntercept(box.home).owner?.pid
  const breakpoints = [{ filter: 'tool:refund', on: 'request', enabled: true }]
  const first = await openApp(box)
  await expect(
    first.call('intercept.update', { breakpoints: [{ ...breakpoints[0], filter: 'size:big' }] }),
  ).rejects.toThrow('size:big')
  await first.call('intercept.update', { breakpoints })
  const second = await openApp(box)
  expect(owner()).toBe(first.peer.child.pid)
  await first.call('intercept.update', { ask: 'all' })
  await expect.poll(() => second.last('intercept')).toEqual({ ask: 'all', except: {}, breakpoints })
  await first.peer.kill()
  const third = await openApp(box)
  expect(owner()).toBe(third.peer.child.pid)
  // Windows has no gentle signal.
  if (isWindows) return
  await third.peer.kill('SIGTERM')
  expect(readIntercept(box.home)).toMatchObject({ owner: null, breakpoints })
})

test.skipIf(!hasRedis)("the app watches a team's Redis beside its own state", async ({ box }) => {
  const redis = await startRedis(box)
  const [team, own] = [{ dsn: redis.dsn, prefix: 'team:' }, {}].map(
    (options) => new Holds(stateIn(box, options)),
  )
  const [app, flagged] = await Promise.all([
    openApp(box),
    openApp(box, '--state-dsn', redis.dsn, '--state-prefix', 'team:'),
  ])
  const hold = await team.create(newHold())
  await expect.poll(() => flagged.call('holds.list')).toMatchObject([{ id: hold.id }])
  expect(await app.call('holds.list')).toEqual([])
  await app.call('settings.update', { stateDsn: redis.dsn, statePrefix: 'team:' })
  await expect.poll(() => app.seen(hold.id)?.status).toBe('pending')
  await app.decide(hold, { verdict: 'allow' })
  expect((await team.get(hold.id)).status).toBe('approved')

  await redis.stop()
  await expect.poll(() => app.last('notices')).toMatchObject([{ code: 'state-unreachable' }])
  expect((await app.call('app.info')).notices).toMatchObject([{ code: 'state-unreachable' }])
  expect((await app.decide(await own.create(newHold()), { verdict: 'allow' })).status).toBe('approved')
  await redis.restart()
  const next = await team.create(newHold())
  await expect.poll(() => [app.seen(next.id)?.status, app.last('notices')]).toEqual(['pending', []])
})
