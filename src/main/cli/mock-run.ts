// What `mock record` and `mock test` do. Without `--json` they leave stdout to the command, which may speak MCP on it.
import { servicesFrom } from '../outgoing/intercept.ts'
import type { Program } from '../outgoing/mocks/program.ts'
import { recordMock } from '../outgoing/mocks/record.ts'
import { runAgainstMock } from '../outgoing/mocks/trial.ts'
import { flushed } from '../proxy/own-stdio.ts'
import { dataFolder } from '../system/home.ts'
import { printJson, tell } from './output.ts'
import { signalled } from './signalled.ts'

interface Flags {
  tcp?: string[]
  json?: boolean
}
export interface RecordFlags extends Flags {
  path?: string
  duration?: number
  reveal?: boolean
}
export interface TestFlags extends Flags {
  fallbackOnMiss?: boolean
}

const programOf = (command: string[], { json }: Flags): Program => ({
  command,
  home: dataFolder(),
  output: json ? 'stderr' : 'inherit',
  interrupted: signalled(),
  warn: tell,
})

/** Gives the exit code. */
async function conclude(report: { success: boolean; message: string }, { json }: Flags): Promise<number> {
  if (json) await printJson([report])
  else tell(report.message)
  await Promise.all([flushed(process.stdout), flushed(process.stderr)])
  return report.success ? 0 : 1
}

export async function record(command: string[], flags: RecordFlags): Promise<number> {
  const { tcp = [], path, duration, reveal } = flags
  const program = { ...programOf(command, flags), durationMs: duration }
  return conclude((await recordMock(program, { services: servicesFrom(tcp), path, reveal })).report, flags)
}

export async function test(file: string, command: string[], flags: TestFlags): Promise<number> {
  const { tcp = [], fallbackOnMiss: fallsBack = false, json } = flags
  const report = await runAgainstMock(programOf(command, flags), {
    file,
    services: servicesFrom(tcp),
    fallsBack,
  })
  for (const { protocol, call, times, reason, nearest } of json ? [] : report.misses) {
    tell(`missed${times > 1 ? ` ${times} times` : ''} (${protocol}): ${call}`)
    if (reason) tell(`  ${reason}`)
    if (nearest) tell(`  nearest (line ${nearest.line}): ${nearest.difference ?? nearest.call}`)
  }
  return conclude(report, flags)
}
