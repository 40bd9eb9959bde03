// The hook's side of its thread: loads the module, keeps its output off the protocol stream, and calls it.
import fs from 'node:fs'
import { syncBuiltinESMExports } from 'node:module'
import { basename } from 'node:path'
import { pathToFileURL } from 'node:url'
import { inspect } from 'node:util'
import type { MessagePort } from 'node:worker_threads'
import { HOOK_FUNCTIONS, invoke, type HookFunction, type Invocation, type Verdict } from './invoke.ts'

/** One without an invocation only asks whether the thread still runs. */
export interface Order {
  number: number
  invocation?: Invocation
}

export type Word =
  | { type: 'loaded'; names: HookFunction[] }
  | { type: 'unloadable' | 'stray-error'; problem: string }
  | { type: 'printed'; text: string; isStdout: boolean }
  | { type: 'begun'; number: number }
  | { type: 'done'; number: number; verdict: Verdict }

/** A hook that prints in an endless loop must not fill the proxy's memory. */
const PRINTS_A_SECOND = 1000
const LONGEST_PRINT = 20_000

/** With the line of the hook's own file, where the stack has one. */
function describe(error: unknown, file: string): string {
  if (!(error instanceof Error)) return inspect(error)
  const at = (error.stack ?? '')
    .split('\n')
    .find((line) => line.includes(file) || line.includes(pathToFileURL(file).href))
  const line = /:(\d+)(?::\d+)?\)?$/.exec(at ?? '')?.[1]
  return `${error.name}: ${error.message}${line ? ` (${basename(file)}:${line})` : ''}`
}

function captureOutput(say: (word: Word) => void): void {
  let [second, prints] = [0, 0]
  for (const stream of [process.stdout, process.stderr])
    stream.write = (chunk: string | Uint8Array, ...rest: unknown[]) => {
      const now = Math.floor(Date.now() / 1000)
      prints = now === second ? prints + 1 : 1
      second = now
      const text = Buffer.from(chunk).toString('utf8', 0, LONGEST_PRINT)
      if (prints <= PRINTS_A_SECOND) say({ type: 'printed', text, isStdout: stream === process.stdout })
      const done = rest.at(-1)
      if (typeof done === 'function') process.nextTick(done)
      return true
    }
  // Threads share their descriptors, and some loggers write to 1 directly.
  for (const name of ['write', 'writeSync', 'writev', 'writevSync', 'writeFile', 'writeFileSync'] as const)
    Reflect.set(
      fs,
      name,
      new Proxy(fs[name], {
        apply: (write, self, [to, ...rest]: unknown[]): unknown =>
          Reflect.apply(write, self, [to === 1 || to === '/dev/stdout' ? 2 : to, ...rest]),
      }),
    )
  syncBuiltinESMExports()
}

type Module = Record<HookFunction, (message: unknown, context: unknown) => unknown>

async function load(file: string): Promise<Module> {
  const exported = (await import(pathToFileURL(file).href)) as Partial<Module> & { default?: Partial<Module> }
  // Node finds only some of a CommonJS module's names, and `default` has them all.
  const hook = [exported.default, exported].find((each) => HOOK_FUNCTIONS.some((name) => each?.[name]))
  if (!hook) throw new Error('it exports neither onRequest nor onResponse')
  for (const name of HOOK_FUNCTIONS)
    if (hook[name] && typeof hook[name] !== 'function') throw new Error(`its ${name} is not a function`)
  return hook as Module
}

export async function hostHook(port: MessagePort, file: string): Promise<void> {
  const say = (word: Word) => port.postMessage(word)
  captureOutput(say)
  // So that a hook can log any message with JSON.stringify.
  Reflect.set(BigInt.prototype, 'toJSON', function (this: bigint) {
    return (JSON as { rawJSON?(text: string): unknown }).rawJSON?.(String(this)) ?? String(this)
  })
  let hook: Module
  try {
    hook = await load(file)
  } catch (error) {
    return say({ type: 'unloadable', problem: describe(error, file).replace(/^Error: /, '') })
  }
  process.on('uncaughtException', (error) => say({ type: 'stray-error', problem: describe(error, file) }))
  port.on('message', ({ number, invocation }: Order) => {
    say({ type: 'begun', number })
    if (!invocation) return say({ type: 'done', number, verdict: { kind: 'untouched' } })
    void invoke((message, context) => hook[invocation.name](message, context), invocation)
      .catch((error: unknown): Verdict => ({ kind: 'failed', problem: `threw ${describe(error, file)}` }))
      .then((verdict) => say({ type: 'done', number, verdict }))
  })
  say({ type: 'loaded', names: HOOK_FUNCTIONS.filter((name) => hook[name]) })
}
