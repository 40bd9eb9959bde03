// Runs Lua scripts on the real worker, against tools that the test answers.
import { join } from 'node:path'
import { expect } from 'vitest'
import { createScriptRunner } from '../../src/main/gateway/lua/runner.ts'
import type { ScriptCall, ScriptRunner } from '../../src/main/gateway/lua/script.ts'
import { DEFAULT_LIMITS, type ScriptLimits } from '../../src/shared/gateway-config.ts'

export const WORKER = join(import.meta.dirname, '../../src/main/lua-worker.ts')
/** Never closed: it keeps no process alive, and the test files share its warm threads. */
const shared = createScriptRunner(WORKER)

export const structured = (json: string) => `{"content":[],"structuredContent":${json}}`
export const texts = (...items: string[]) =>
  JSON.stringify({ content: items.map((text) => ({ type: 'text', text })) })

interface Options {
  runner?: ScriptRunner
  limits?: Partial<ScriptLimits>
  signal?: AbortSignal
  /** What `files.get` gives. */
  given?: string
}

/** `echo` gives its arguments, `refuse` and `unknown` fail, and any other tool is answered by the test. */
export function start(source: string, { runner = shared, limits, signal, given = '' }: Options = {}) {
  const calls: (ScriptCall & { answer(result: string): void })[] = []
  const result = runner.run({
    source,
    servers: ['files', 'data_server'],
    limits: { ...DEFAULT_LIMITS, ...limits },
    signal: signal ?? new AbortController().signal,
    call: (call) =>
      new Promise((answer, reject) => {
        calls.push({ ...call, answer })
        if (call.tool === 'echo') answer(structured(call.arguments))
        if (call.tool === 'get') answer(given)
        if (call.tool === 'refuse') answer('{"content":[{"type":"text","text":"read only"}],"isError":true}')
        if (call.tool === 'unknown') reject(new Error('no such tool'))
      }),
  })
  const outcome = async () => {
    const { content, isError = false } = JSON.parse(await result) as {
      content: { text: string }[]
      isError?: true
    }
    return { text: content.map((block) => block.text).join('\n'), isError }
  }
  const called = (count: number) => expect.poll(() => calls.length, { interval: 2 }).toBe(count)
  return { calls, result, outcome, called }
}

export async function textOf(source: string, options?: Options): Promise<string> {
  const { text, isError } = await start(source, options).outcome()
  expect(isError, text).toBe(false)
  return text
}

export async function errorOf(source: string, options?: Options): Promise<string> {
  const { text, isError } = await start(source, options).outcome()
  expect(isError, text).toBe(true)
  return text
}
