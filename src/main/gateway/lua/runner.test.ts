import { execFile } from 'node:child_process'
import { join } from 'node:path'
import { promisify } from 'node:util'
import { describe, expect, onTestFinished, test, vi } from 'vitest'
import { errorOf, start, textOf, texts, WORKER } from '../../../../e2e/support/lua.ts'
import { DEFAULT_LIMITS } from '../../../shared/gateway-config.ts'
import { Pool, POOL_SIZE, type PoolSize, type Thread } from './pool.ts'
import { createScriptRunner } from './runner.ts'
import type { ScriptRunner } from './script.ts'

function ownRunner(size: Partial<PoolSize>, file = WORKER): ScriptRunner {
  const runner = createScriptRunner(file, { ...POOL_SIZE, ...size })
  onTestFinished(() => runner.close())
  return runner
}

/** The script's clock then moves only when the test says. */
function stopTime() {
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout', 'performance'] })
  onTestFinished(() => void vi.useRealTimers())
}

async function until(isSo: () => boolean) {
  while (!isSo()) await new Promise((resolve) => setImmediate(resolve))
}

describe('limits', () => {
  const limits = { memoryMegabytes: 4, calls: 3, outputMegabytes: 0.01 }

  test.for([
    [
      't = { t, ("x"):rep(100) }',
      'at line 2: it needed more than the memory limit of 4 MB (limits.memoryMegabytes)',
    ],
    ['local s = ("x"):rep(1e9)', 'limits.memoryMegabytes'],
    ['files.echo()', 'at line 2: it made more calls than the limit of 3 (limits.calls)'],
    ['t = { t, t } result(t)', 'its result is larger than the limit of 0.01 MB (limits.outputMegabytes)'],
    ['files.echo{ text = ("é"):rep(6000) }', "a call's arguments are larger than the limit"],
    [`--[[${'x'.repeat(11_000)}]]`, 'its source is larger than the limit'],
  ] as const)('are not caught by pcall: %#', async ([body, message]) => {
    expect(
      await errorOf(`local t = {}\nwhile true do pcall(function() ${body} end) end`, { limits }),
    ).toContain(message)
  })

  test('garbage does not count as memory', async () => {
    const source = `local kept = {} for i = 1, 30 do kept[i] = ("x"):rep(1e5) end
      for i = 1, 100 do local s = ("y"):rep(2e5) end return #kept`
    expect(await textOf(source, { limits })).toBe('30')
  })

  test('time ends loops and slow patterns, while other scripts go on', async () => {
    stopTime()
    const spinners = [
      'while true do pcall(function() while true do end end) end',
      'local x <close> = setmetatable({}, { __close = function() while true do end end }) error("x")',
      'string.find(("a"):rep(1e5), "a-a-a-a-a-b")',
    ].map((source) => start(`files.held() ${source}`))
    await until(() => spinners.every(({ calls }) => calls.length > 0))
    // A held call stops the clock only for a script that waits for it.
    for (const { calls } of spinners) calls[0]?.onWaiting(true)
    expect(await textOf('return files.echo{ v = "on" }:await().v')).toBe('on')
    vi.advanceTimersByTime(60_000)
    for (const { outcome, calls } of spinners) {
      const { text, isError } = await outcome()
      expect(text).toContain('near line 1: it ran past the time limit of 60 s (limits.seconds)')
      expect(text).toContain('may or may not have taken effect:\n- files.held (line 1)')
      expect([isError, calls[0]?.signal.aborted]).toEqual([true, true])
    }
  })

  test('a slow pattern is found on its own line, long after lines were last followed', async () => {
    const pool = new Pool(WORKER, POOL_SIZE)
    onTestFinished(() => pool.close())
    const source = 'local s = ("a"):rep(1e5)\nfor i = 1, 1e4 do end\nreturn s:find("a-a-a-a-a-b")'
    const thread = await new Promise<Thread>((begin) => pool.admit({ begin, onReport() {}, onLoss() {} }))
    thread.run({ source, servers: [], limits: DEFAULT_LIMITS })
    await expect.poll(() => thread.line).toBe(3)
  })

  test('waiting for a person takes neither time nor a turn', async () => {
    const runner = ownRunner({ running: 1, parked: 1 })
    stopTime()
    const held = start('files.held():await()', { runner })
    await until(() => held.calls.length > 0)
    vi.advanceTimersByTime(40_000)
    held.calls[0]?.onWaiting(true)
    // With one turn, this runs only once the first is parked.
    const surplus = start('files.held():await()', { runner })
    await until(() => surplus.calls.length > 0)
    surplus.calls[0]?.onWaiting(true)
    expect((await surplus.outcome()).text).toContain('the most that may wait for a person at once is 1')

    vi.advanceTimersByTime(3_600_000)
    held.calls[0]?.onWaiting(false)
    vi.advanceTimersByTime(19_999)
    expect(held.calls[0]?.signal.aborted).toBe(false)
    vi.advanceTimersByTime(1)
    expect((await held.outcome()).text).toContain('limits.seconds')
  })
})

describe('the pool', () => {
  test('cancels a script with its calls, or before its turn, and ends the rest when closed', async () => {
    const runner = ownRunner({ running: 1 })
    const [first, second] = [new AbortController(), new AbortController()]
    const spinning = start('files.slow() while true do end', { runner, signal: first.signal })
    const queued = start('files.slow()', { runner, signal: second.signal })
    const last = start('files.slow()', { runner })
    await spinning.called(1)
    second.abort(new Error('second'))
    first.abort(new Error('first'))
    await Promise.all([
      expect(queued.result).rejects.toThrow('second'),
      expect(spinning.result).rejects.toThrow('first'),
    ])
    expect([spinning.calls[0]?.signal.aborted, queued.calls]).toEqual([true, []])

    await last.called(1)
    await runner.close()
    expect((await last.outcome()).text).toContain('the gateway is closing')
    expect(last.calls[0]?.signal.aborted).toBe(true)
    expect(await errorOf('return 1', { runner })).toContain('the gateway is closing')
  })

  test('says why Lua cannot start', async () => {
    const runner = ownRunner({}, join(import.meta.dirname, 'missing.js'))
    expect(await errorOf('return 1', { runner })).toMatch(/Lua could not start \(.*missing\.js/)
  })

  test('keeps a process alive for a script, and no longer', async () => {
    const program = `import('${new URL('runner.ts', import.meta.url).href}').then(({ createScriptRunner }) =>
      createScriptRunner(process.argv[1]).run({ source: 'return 7', servers: [], signal: new AbortController().signal,
        limits: ${JSON.stringify(DEFAULT_LIMITS)} })).then(console.log)`
    const { stdout } = await promisify(execFile)(process.execPath, ['-e', program, WORKER])
    expect(stdout.trim()).toBe(texts('7'))
  })
})
