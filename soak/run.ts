// Runs each scenario in a process of its own, and prints a line of figures for each.
//
// A scenario's file exports `run(box, { scale, seed })`, which gives its figures or throws. It may also export
// `prepare()`, which gives `{ skip: reason }` or `{ under: command }`, the command to start its process with.
import { spawn } from 'node:child_process'
import { once } from 'node:events'
import { parseArgs } from 'node:util'
import { inSandbox } from '../bench/measure.ts'

const SCENARIOS = [
  'silence',
  'full-disk',
  'read-only',
  'deleted',
  'clock',
  'two-apps',
  'redis',
  'fuzz',
  'growth',
  'secrets',
  'terminal',
  'markup',
  'tokens',
  'crashes',
]
/** It only waits, so it runs beside the others. */
const IDLE = 'silence'
const LONGEST_MINUTES = 40

function usage(message) {
  console.error(message)
  process.exit(2)
}

function readArguments() {
  const options = {
    scale: { type: 'string', default: '1' },
    seed: { type: 'string', default: '1' },
    here: { type: 'boolean' },
  }
  try {
    return parseArgs({ allowPositionals: true, options })
  } catch (error) {
    return usage(error.message)
  }
}

const { values, positionals } = readArguments()
const [scale, seed] = [Number(values.scale), Number(values.seed)]
const chosen = positionals.length > 0 ? positionals : SCENARIOS
if (!chosen.every((name) => SCENARIOS.includes(name))) usage(`The scenarios are ${SCENARIOS.join(', ')}.`)
if (!(scale >= 0.01 && scale <= 1)) usage('--scale takes a share of the full size, from 0.01 to 1.')
if (!Number.isSafeInteger(seed)) usage('--seed takes a whole number.')

const report = (verdict, name, text) => console.log(`${verdict.padEnd(7)} ${name.padEnd(9)} ${text}`)

async function runHere(name) {
  const { run } = await import(`./${name}.ts`)
  // Whatever ends the scenario, its processes and its folder must go.
  const broken = new Promise((_, reject) => {
    setTimeout(() => reject(new Error(`No end after ${LONGEST_MINUTES} minutes.`)), LONGEST_MINUTES * 60_000)
    process.on('uncaughtException', reject)
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => reject(new Error('Interrupted.')))
  })
  try {
    const figures = await inSandbox((box) => Promise.race([run(box, { scale, seed }), broken]))
    report('ok', name, `${figures.join('; ')} (${Math.round(process.uptime())} s)`)
    process.exit(0)
  } catch (error) {
    console.error(error)
    process.exit(1)
  }
}

async function runApart(name) {
  const { skip, under = [] } = (await import(`./${name}.ts`)).prepare?.() ?? {}
  if (skip) return report('skipped', name, skip)
  const node = [process.execPath, '--disable-warning=ExperimentalWarning']
  const flags = ['--here', `--scale=${scale}`, `--seed=${seed}`]
  const [file, ...args] = [...under, ...node, import.meta.filename, name, ...flags]
  const [code] = await once(spawn(file, args, { stdio: 'inherit' }), 'exit')
  if (code === 0) return
  report('FAILED', name, `Repeat it with: npm run soak -- ${name} --scale ${scale} --seed ${seed}`)
  process.exitCode = 1
}

if (values.here) await runHere(chosen[0])
const waiting = chosen.includes(IDLE) && runApart(IDLE)
for (const name of chosen) if (name !== IDLE) await runApart(name)
await waiting
